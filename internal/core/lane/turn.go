package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/platform/watch"
)

// awaitMergeLock waits for the merge or sync that is under way, and tells out, which may be nil, of each command that holds it up.
func (s *Repo) awaitMergeLock(ctx context.Context, out io.Writer) (*os.File, error) {
	out = cmp.Or(out, s.WaitOutput, io.Discard)
	var told time.Time
	for first := true; ; first = false {
		lock, err := files.TryLock(s.lockFile("merge"))
		if err == nil {
			return lock, nil
		}
		if !errors.Is(err, files.ErrLocked) {
			return s.lock("merge") // It names the cause.
		}
		if first {
			fmt.Fprintln(out, "Waiting for another merge or sync to end.")
		}
		for _, r := range commandsIn(runningDir(s.Home)) {
			if !r.ended && r.ForMerge && r.Repository == Repository(s.Root) && r.Began.After(told) {
				told = r.Began
				fmt.Fprintf(out, "Ahead of this one, %s. To end it now: %s\n", r.Describe(time.Now()), r.EndNow())
			}
		}
		if err := watch.Pause(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
