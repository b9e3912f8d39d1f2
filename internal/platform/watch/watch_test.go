package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestAChangeWakesTheSleeper(t *testing.T) {
	dir := t.TempDir()
	w := On(t.Context(), dir)
	if err := os.WriteFile(filepath.Join(dir, "changed"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	select {
	case <-w.C:
	case <-time.After(time.Minute):
		t.Error("no signal came")
	}
}

func TestWithoutWatchesItPollsUntilItsContextEnds(t *testing.T) {
	t.Setenv("HANDOFF_PORTABLE", "1")
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		w, began := On(ctx, "anywhere"), time.Now()
		if err := w.Sleep(ctx, time.Hour); err != nil || time.Since(began) != pollEvery {
			t.Errorf("slept %v: %v", time.Since(began), err)
		}
		cancel()
		if err := w.Sleep(ctx, time.Hour); !errors.Is(err, context.Canceled) {
			t.Errorf("after the end: %v", err)
		}
	})
}
