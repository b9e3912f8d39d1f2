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
func (r *Repo) awaitMergeLock(ctx context.Context, out io.Writer) (*os.File, error) {
	out = cmp.Or(out, r.WaitOutput, io.Discard)
	var told time.Time
	for first := true; ; first = false {
		lock, err := files.TryLock(r.lockFile("merge"))
		if err == nil {
			return lock, nil
		}
		if !errors.Is(err, files.ErrLocked) {
			return r.lock("merge") // It names the cause.
		}
		if first {
			fmt.Fprintln(out, "Waiting for another merge or sync to end.")
		}
		for _, command := range commandsIn(runningDir(r.Home)) {
			if !command.ended && command.ForMerge && command.Repository == Repository(r.Root) && command.Began.After(told) {
				told = command.Began
				fmt.Fprintf(out, "Ahead of this one, %s. To end it now: %s\n", command.Describe(time.Now()), command.EndNow())
			}
		}
		if err := watch.Pause(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
