// Package codex holds all that is known of Codex.
package codex

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

// Client is Codex.
type Client struct{}

// Traits implements client.Client.
func (Client) Traits() client.Traits {
	return client.Traits{
		Name: "codex", Program: []string{"codex"}, SessionVar: "CODEX_THREAD_ID", KeepEnv: []string{"CODEX_HOME"},
		NestedEnv: []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX_NETWORK_DISABLED"},
		Threads:   true,
		ShellWait: 8 * time.Second,
		Install:   "npm install -g @openai/codex",

		LateHooks: true, BlockBreaksRewind: true,
	}
}

// Status implements client.Client. Codex has no word of its own.
func (Client) Status(client.Session) (client.Status, bool) { return client.Status{}, false }

// Refusal implements client.Client. Codex has no setting for outside messages.
func (Client) Refusal(client.Session) string { return "" }

// RingMethods puts keys first, since a session without the daemon looks at its queue only every ten seconds.
// The queue names the thread, so it is the only way while a side chat could take the keys.
func (c Client) RingMethods(s client.Session) []client.RingMethod {
	ways := []client.RingMethod{client.TypedRing()}
	if s.ID == "" {
		return ways
	}
	if hasSideChat(s) {
		ways = nil
	}
	program := s.Program
	if len(program) == 0 {
		program = c.Traits().Program
	}
	return append(ways, client.RingMethod{Kind: client.ByQueue, Timeout: 25 * time.Second, IgnoredAfterEsc: true,
		Ring: func(ctx context.Context, line string) error {
			ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
			defer cancel()
			// Flags in a configured command are the session's, and queue would refuse them.
			named, _ := client.Unwrap(program, c.Traits())
			words := max(0, named)
			words += slices.IndexFunc(append(slices.Clone(program[words:]), "--"), func(word string) bool { return strings.HasPrefix(word, "-") })
			out, err := proc.Output(ctx, s.Dir, s.Env, slices.Concat(program[:words], []string{"queue", "--thread", s.ID, "--message", line})...)
			if err != nil {
				return fmt.Errorf("codex queue: %w: %s", err, strings.TrimSpace(out))
			}
			return nil
		}})
}
