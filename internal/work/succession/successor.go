package succession

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"handoff/internal/client"
	"handoff/internal/client/claude"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/config"
	"handoff/internal/work/workspace"
)

// flagsVar holds more arguments for a successor on Claude Code.
const flagsVar = "CLAUDE_HANDOFF_AUTO_LAUNCH_FLAGS"

// plan refuses a successor that could not be started. It writes nothing.
func (h *Handoff) plan(ctx context.Context, d *delivery.Request, how LaunchOptions) (m workspace.Member, l workspace.Launch, settings *config.Config, err error) {
	scope, err := team.GetScope(d.DB, h.Scope)
	if err == nil {
		settings, err = config.Load(scope.Root)
	}
	if err == nil {
		m, err = h.member(d, how)
	}
	if err == nil {
		l, err = workspace.Check(d.Service, settings, h.Scope, m)
	}
	if err == nil {
		m.Mode, err = h.mode(ctx, clients.Named(l.Client), how)
	}
	return m, l, settings, err
}

// mode returns the permission mode for a successor on the client next: the one that its agent was left in.
// Clients share only the read-only mode, so no other goes from one to another. A mode among the arguments of --client wins.
func (h *Handoff) mode(ctx context.Context, next client.Client, how LaunchOptions) (client.Mode, error) {
	old := h.subject.agent
	keeper, keeps := next.(client.ModeKeeper)
	if old == nil || !keeps {
		return client.Mode{}, nil
	}
	chooses := func(args []string) bool { return !slices.Equal(keeper.WithoutMode(args), args) }
	if how.Client != "" {
		given, err := workspace.ParseMembers([]string{how.Client}, "", false)
		if err != nil || chooses(given[0].Args) {
			return client.Mode{}, err
		}
	}
	left, same := delivery.ModeOf(ctx, old), next.Traits().Name == old.Client
	switch {
	case left.ReadOnly && same:
		return keeper.ReadOnlyMode(left), nil
	case left.ReadOnly:
		return keeper.ReadOnlyMode(client.Mode{}), nil
	case !same:
		return client.Mode{}, nil
	}
	if _, onClaude := next.(claude.Client); onClaude {
		if flags, err := withFlags(nil); err != nil || chooses(flags) {
			return client.Mode{}, err
		}
	}
	return left, nil
}

// member describes the successor. Outside a team it is named after its client, as `handoff run` would name it.
func (h *Handoff) member(d *delivery.Request, how LaunchOptions) (m workspace.Member, err error) {
	old := h.subject.agent
	if old != nil {
		m = workspace.MemberOf(old)
		if past, ok := historian(old.Client); ok {
			m.Args = past.FreshArgs(m.Args)
		}
		// No list of flags tells a first prompt from a flag's value, but the transcript does.
		if n := len(m.Args) - 1; n >= 0 && m.Args[n] != "" && strings.TrimSpace(m.Args[n]) == h.subject.history.Goal {
			m.Args = m.Args[:n]
		}
	}
	if spec := cmp.Or(how.Client, m.Client, h.Client, (claude.Client{}).Traits().Name); spec != m.Client {
		given, err := workspace.ParseMembers([]string{spec}, "", false)
		if err != nil {
			return m, err
		}
		if given[0].Client != m.Client {
			m.Args, m.PreviousEnv = nil, nil // another client would not know them
		}
		m.Name, m.Client, m.Args = cmp.Or(m.Name, h.Agent, given[0].Name), given[0].Client, slices.Concat(m.Args, given[0].Args)
	}
	for base, n := m.Name, 2; old == nil; n++ {
		// A name that has been in use may have mail, which is not this line's.
		if a, err := team.Get(d.DB, h.Scope, m.Name); err != nil {
			return m, err
		} else if a == nil {
			break
		}
		m.Name = fmt.Sprintf("%s-%d", base, n)
	}
	m.Dir, m.Prompt = h.Dir, h.shortPrompt()
	m.Env = workspace.EnvFor(d, old)
	return m, nil
}

// withFlags adds the user's flags, unless an earlier succession has.
func withFlags(args []string) ([]string, error) {
	flags, err := shell.Fields(os.Getenv(flagsVar), os.Getenv)
	if err != nil {
		return nil, fault.Refuse("%s is not a list of arguments: %w", flagsVar, err).WithHint("write it like '--model opus'")
	}
	for i := 0; i+len(flags) <= len(args); i++ {
		if slices.Equal(args[i:i+len(flags)], flags) {
			return args, nil
		}
	}
	return slices.Concat(args, flags), nil
}
