package spool

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/core/delivery"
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

// Call has the courier run an op for the agent whose spool is dir.
func (op Op[In, Out]) Call(ctx context.Context, dir, scope string, in In) (out Out, err error) {
	r := request{Op: op.Name, Scope: scope}
	_, r.Session = delivery.SessionIn(os.Environ())
	if r.In, err = json.Marshal(in); err != nil {
		return out, err
	}
	a, err := exchange(ctx, filepath.Join(dir, mail.NewID()), r)
	switch {
	case err != nil:
		return out, err
	case a.Exit != 0:
		return out, &fault.Error{Exit: a.Exit, Code: a.Code, Hint: a.Hint, Err: errors.New(a.Error)}
	}
	err = json.Unmarshal(a.Out, &out)
	return out, err
}

func exchange(ctx context.Context, name string, r request) (a answer, err error) {
	data, err := json.Marshal(r)
	if err != nil {
		return a, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := watch.On(ctx, filepath.Dir(name))
	if err := files.Write(name+asked, data, 0o600); err != nil {
		return a, fault.Refuse("neither the store nor the spool can be written from here, so nothing was done: %w", err).
			WithHint("add %s to the sandbox's writable roots (Codex: --add-dir, in the mode workspace-write)", filepath.Dir(name))
	}
	for began := time.Now(); ; {
		if data, err := os.ReadFile(name + answered); err == nil {
			_ = os.Remove(name + answered) // the courier sweeps up what stays
			return a, json.Unmarshal(data, &a)
		}
		stopped := changes.Sleep(ctx, time.Second) != nil
		// Only one of this removal and the courier's rename can succeed.
		if (stopped || time.Since(began) > takeTime) && os.Remove(name+asked) == nil {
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
	info, err := os.Stat(name + taken)
	if err != nil {
		return !files.Exists(name + answered)
	}
	return time.Since(info.ModTime()) > 3*takeTime
}
