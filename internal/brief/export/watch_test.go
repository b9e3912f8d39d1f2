package export

import (
	"testing"
	"testing/synctest"
	"time"

	"handoff/internal/storage/config"
)

func TestTheWatcherCountsEditsNewFilesAndRevertsButNotItsFirstScan(t *testing.T) {
	var w watchLoop
	if edits := w.countEdits(map[string]string{"same": "1", "edited": "1", "reverted": "1"}); edits != 0 {
		t.Errorf("the first scan found %d edits", edits)
	}
	if edits := w.countEdits(map[string]string{"same": "1", "edited": "2", "new": "1"}); edits != 3 || w.Pending != 3 {
		t.Errorf("the second scan found %d edits, and %d are pending", edits, w.Pending)
	}
}

func TestAFileThatIsStillBeingWrittenIsOneChange(t *testing.T) {
	var w watchLoop
	w.countEdits(map[string]string{})
	for _, scan := range []struct {
		version        string
		edits, pending int
	}{{"empty", 1, 1}, {"half", 1, 1}, {"whole", 1, 1}, {"whole", 0, 1}, {"edited", 1, 2}} {
		if edits := w.countEdits(map[string]string{"a.txt": scan.version}); edits != scan.edits || w.Pending != scan.pending {
			t.Errorf("at %+v there are %d edits, and %d are pending", scan, edits, w.Pending)
		}
	}
}

func TestARewriteWaitsForEnoughChangesAQuietScanAndTheInterval(t *testing.T) {
	now := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		pending, edits int
		scanTime       time.Duration
		lastRewrite    time.Time
		pause          time.Duration
		due            bool
	}{
		"enough, and quiet":      {pending: 3, pause: time.Second, due: true},
		"still being edited":     {pending: 9, edits: 1, pause: time.Second},
		"too few":                {pending: 2, pause: time.Second},
		"too few, in a big tree": {pending: 2, scanTime: time.Second, pause: 5 * time.Second},
		"too soon":               {pending: 3, lastRewrite: now.Add(-4 * time.Second), pause: 6 * time.Second},
		"late enough":            {pending: 3, lastRewrite: now.Add(-10 * time.Second), pause: time.Second, due: true},
	} {
		w := watchLoop{
			Watcher:     Watcher{Pending: c.pending},
			settings:    config.Daemon{DebounceMS: 1000, ChangeThreshold: 3, MaxRegenIntervalMS: 10_000},
			lastRewrite: c.lastRewrite,
		}
		if pause, due := w.plan(c.edits, c.scanTime, now); pause != c.pause || due != c.due {
			t.Errorf("%s: the pause is %v, and due is %v", name, pause, due)
		}
	}
}

func TestAWaitEndsExactlyAtItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		if waitUntil(t.Context(), time.Minute, func() bool { return false }) || time.Since(began) != time.Minute {
			t.Errorf("it ended after %v", time.Since(began))
		}
	})
}
