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

func TestARestGathersChangesAndEndsAtASignal(t *testing.T) {
	t.Setenv("HANDOFF_PORTABLE", "1")
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		w := On(ctx, "anywhere")
		restAndSleep := func() time.Duration {
			began := time.Now()
			w.Rest(ctx, time.Second)
			_ = w.Sleep(ctx, time.Hour)
			return time.Since(began)
		}
		if took := restAndSleep(); took != time.Second {
			t.Errorf("with changes during the rest, the next round came after %v", took)
		}
		w.Signal()
		if took := restAndSleep(); took != 0 {
			t.Errorf("after a signal, the next round came after %v", took)
		}
	})
}
