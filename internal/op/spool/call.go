package spool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

// Needed returns the caller's spool if it has one and cannot write to the store, and otherwise "".
func Needed(h home.Home, env proc.Env) string {
	if dir := env.Get(home.SpoolVar); dir != "" && !proc.CanWrite(h.Dir) {
		return dir
	}
	return ""
}

// Call has the courier run a request for the agent whose spool is dir, and returns the output.
func Call(ctx context.Context, dir string, r Request) (json.RawMessage, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, fmt.Errorf("encode the request: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := watch.On(ctx, dir) // The watch begins first, so that no answer goes unnoticed.
	base := filepath.Join(dir, mail.NewID())
	if err := files.Write(base+askedExt, data, 0o600); err != nil {
		return nil, fault.Refuse("neither the store nor the spool can be written from here, so nothing was done: %w", err).
			WithHint("add %s to the sandbox's writable roots (Codex: --add-dir, in the mode workspace-write)", dir)
	}
	for began := time.Now(); ; {
		if data, err := os.ReadFile(base + answeredExt); err == nil {
			_ = os.Remove(base + answeredExt) // The courier deletes an answer that stays.
			return decodeAnswer(data)
		}
		interrupted := changes.Sleep(ctx, time.Second) != nil
		if interrupted || time.Since(began) > takeTime {
			if err := giveUp(base, interrupted); err != nil {
				return nil, err
			}
		}
	}
}

func decodeAnswer(data []byte) (json.RawMessage, error) {
	var a answer
	if err := json.Unmarshal(data, &a); err != nil {
		return nil, fmt.Errorf("decode the courier's answer: %w", err)
	}
	if a.Exit != 0 {
		return nil, &fault.Error{Exit: a.Exit, Code: a.Code, Hint: a.Hint, Err: errors.New(a.Error)}
	}
	return a.Out, nil
}

// giveUp ends the wait for an overdue or interrupted request, and says whether it may have been done.
// It returns nil while the courier is still at work on a request that was not interrupted.
func giveUp(base string, interrupted bool) error {
	// Only one of this removal and the courier's rename can succeed.
	if os.Remove(base+askedExt) == nil {
		return fault.Refuse("the courier is not running, and a sandbox cannot start it; nothing was done").
			WithHint("run the same command again: your client's next hook starts the courier")
	}
	if interrupted || isAbandoned(base) {
		return fault.Refuse("the courier took the request and has not answered").Exits(fault.WaitEnded).
			WithHint("see whether it was done with `handoff log`")
	}
	return nil
}

// isAbandoned reports whether the courier has stopped touching a request that it took.
func isAbandoned(base string) bool {
	info, err := os.Stat(base + takenExt)
	if err != nil {
		return !files.Exists(base + answeredExt)
	}
	return time.Since(info.ModTime()) > 3*takeTime
}
