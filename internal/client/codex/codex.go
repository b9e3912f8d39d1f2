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
type Client struct{ client.SharedPermissions }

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

// Status implements client.Client. Codex does not say what it is doing.
func (Client) Status(client.Session) (client.Status, bool) { return client.Status{}, false }

// Refusal implements client.Client. Codex has no setting for outside messages.
func (Client) Refusal(client.Session) string { return "" }

// RingMethods puts keys first, since a session without the daemon looks at its queue only every ten seconds.
// The queue names the thread, so it is the only way while a side chat could take the keys.
func (c Client) RingMethods(s client.Session) []client.RingMethod {
	if s.ID == "" {
		return []client.RingMethod{client.TypedRing()}
	}
	byQueue := client.RingMethod{Kind: client.ByQueue, Timeout: 25 * time.Second, IgnoredAfterEsc: true,
		Ring: func(ctx context.Context, line string) error { return c.queue(ctx, s, line) }}
	if hasSideChat(s) {
		return []client.RingMethod{byQueue}
	}
	return []client.RingMethod{client.TypedRing(), byQueue}
}

// queue gives a line to a session through `codex queue`.
func (c Client) queue(ctx context.Context, s client.Session, line string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	command := slices.Concat(c.bareProgram(s), []string{"queue", "--thread", s.ID, "--message", line})
	out, err := proc.Output(ctx, s.Dir, s.Env, command...)
	if err != nil {
		return fmt.Errorf("codex queue: %w: %s", err, strings.TrimSpace(out))
	}
	return nil
}

// bareProgram returns the session's configured command up to Codex's first flag, since queue would refuse those flags.
func (c Client) bareProgram(s client.Session) []string {
	if len(s.Program) == 0 {
		return c.Traits().Program
	}
	named, _ := client.Unwrap(s.Program, c.Traits())
	for at := max(0, named); at < len(s.Program); at++ {
		if strings.HasPrefix(s.Program[at], "-") {
			return s.Program[:at]
		}
	}
	return s.Program
}
