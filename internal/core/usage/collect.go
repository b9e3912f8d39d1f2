package usage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

const (
	// batch is how many requests one transaction stores, so that no hook waits long for the write lock.
	batch = 500
	// lateFiles is how long after a session's own record of a subagent that subagent's file may appear.
	lateFiles = time.Minute
	// quietTime is how long the files of a session that no agent has any more are still looked at.
	quietTime = 10 * time.Minute
)

// Collect counts what the scope's transcripts have gained, or with no scope all transcripts. Any number of processes
// may do so at once. A file that cannot be read keeps no other from being counted.
func Collect(ctx context.Context, h home.Home, db *store.DB, scope string) error {
	files, err := liveFiles(db, scope)
	if err != nil {
		return err
	}
	subagents := newSubagents(files, time.Now())
	// They are noted first, since reading their parent takes away the reason to look for them.
	if err := addFiles(db, subagents); err != nil {
		return err
	}
	if len(subagents) > 0 {
		if files, err = liveFiles(db, scope); err != nil {
			return err
		}
	}
	var failures []error
	for _, f := range files {
		if err := f.collect(ctx, h, db); err != nil {
			failures = append(failures, fmt.Errorf("count the tokens of %s: %w", f.agent, err))
		}
	}
	return errors.Join(failures...)
}

func addFiles(db *store.DB, files []*file) error {
	if len(files) == 0 {
		return nil
	}
	return db.Write(func(tx store.Q) error {
		for _, f := range files {
			if err := addFile(tx, f); err != nil {
				return err
			}
		}
		return nil
	})
}

// collect reads a file to its end. The requests and the bookmark behind them are stored together.
func (f *file) collect(ctx context.Context, h home.Home, db *store.DB) error {
	meter, ok := f.meter()
	if !ok || !f.hasChanged() {
		return nil
	}
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return err
		}
		reading, err := meter.TranscriptFormat().ReadUsage(f.path, f.bookmark, batch)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := SaveWindows(h, f.client, reading.Info.Windows); err != nil {
			return err
		}
		f.bookmark, more = reading.Next, reading.More
		if !more {
			f.written, f.size = f.info.ModTime().UnixNano(), f.info.Size()
		}
		err = db.Write(func(tx store.Q) error {
			if err := record(tx, f, reading.Requests); err != nil {
				return err
			}
			return saveBookmark(tx, f)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Unread returns at least what Collect would add for the scope, and writes nothing. It may count a request again.
// If there is more than can be read quickly, it reports false.
func Unread(q store.Q, prices Prices, scope string) (Total, bool, error) {
	files, err := liveFiles(q, scope)
	if err != nil {
		return Total{}, false, err
	}
	var total Total
	for _, f := range slices.Concat(files, newSubagents(files, time.Now())) {
		meter, ok := f.meter()
		if !ok || !f.hasChanged() {
			continue
		}
		reading, err := meter.TranscriptFormat().ReadUsage(f.path, f.bookmark, batch)
		if err != nil || reading.More {
			return Total{}, false, nil //nolint:nilerr // Collect reports a file that cannot be read.
		}
		for _, e := range reading.Requests {
			total.add(prices, partOf(e.Usage))
		}
	}
	return total, true, nil
}

// Retire stops looking at the files of sessions that are long over. Follow brings back one that is resumed.
// current has the sessions that agents still have.
func Retire(db *store.DB, now time.Time, current map[string]bool) error {
	files, err := liveFiles(db, "")
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f *file) bool {
		return f.hasChanged() || now.Sub(time.Unix(0, f.written)) < quietTime || current[f.session]
	})
	if len(files) == 0 {
		return nil
	}
	return db.Write(func(tx store.Q) error {
		for _, f := range files {
			if _, err := tx.Exec("UPDATE usage_files SET live = 0 WHERE path = ?", f.path); err != nil {
				return fmt.Errorf("retire a transcript of %s: %w", f.agent, err)
			}
		}
		return nil
	})
}
