package spool

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/home"
)

// takeTime is how long a request may lie untouched before the courier is taken to be down.
const takeTime = 10 * time.Second

// Needed returns the caller's spool if it has one and cannot write to the store, else "".
func Needed(h home.Home, env proc.Env) string {
	if dir := env.Get(home.SpoolVar); dir != "" && !proc.CanWrite(h.Dir) {
		return dir
	}
	return ""
}

// Call has the courier run a request for the agent whose spool is dir, and returns the output.
func Call(ctx context.Context, dir string, r Request) (json.RawMessage, error) {
	a, err := exchange(ctx, filepath.Join(dir, mail.NewID()), r)
	if err != nil {
		return nil, err
	}
	if a.Exit != 0 {
		return nil, &fault.Error{Exit: a.Exit, Code: a.Code, Hint: a.Hint, Err: errors.New(a.Error)}
	}
	return a.Out, nil
}

func exchange(ctx context.Context, name string, r Request) (a answer, err error) {
	data, err := json.Marshal(r)
	if err != nil {
		return a, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := watch.On(ctx, filepath.Dir(name))
	if err := files.Write(name+askedExt, data, 0o600); err != nil {
		return a, fault.Refuse("neither the store nor the spool can be written from here, so nothing was done: %w", err).
			WithHint("add %s to the sandbox's writable roots (Codex: --add-dir, in the mode workspace-write)", filepath.Dir(name))
	}
	for began := time.Now(); ; {
		if data, err := os.ReadFile(name + answeredExt); err == nil {
			_ = os.Remove(name + answeredExt) // the courier sweeps up what stays
			return a, json.Unmarshal(data, &a)
		}
		stopped := changes.Sleep(ctx, time.Second) != nil
		// Only one of this removal and the courier's rename can succeed.
		if (stopped || time.Since(began) > takeTime) && os.Remove(name+askedExt) == nil {
			return a, fault.Refuse("the courier is not running, and a sandbox cannot start it; nothing was done").
				WithHint("run the same command again: your client's next hook starts the courier")
		}
		if stopped || time.Since(began) > takeTime && stale(name) {
			return a, fault.Refuse("the courier took the request and has not answered").Exits(fault.WaitEnded).
				WithHint("see whether it was done with `handoff log`")
		}
	}
}

// stale reports whether the courier has stopped touching a request that it took.
func stale(name string) bool {
	info, err := os.Stat(name + takenExt)
	if err != nil {
		return !files.Exists(name + answeredExt)
	}
	return time.Since(info.ModTime()) > 3*takeTime
}
