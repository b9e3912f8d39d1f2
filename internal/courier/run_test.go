package courier

import (
	"context"
	"testing"

	"handoff/internal/core/delivery"
)

func TestAJobThatPanicsIsEndedAndStartedAfresh(t *testing.T) {
	var runs []context.Context
	supervise(t.Context(), nil, func(ctx context.Context, _ *delivery.Service) {
		if runs = append(runs, ctx); len(runs) == 1 {
			panic("a fault")
		}
		if runs[0].Err() == nil {
			t.Error("what the first run started goes on")
		}
	})
	if len(runs) != 2 {
		t.Errorf("%d runs", len(runs))
	}
}
