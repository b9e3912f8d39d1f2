package succession

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"handoff/internal/client"
	"handoff/internal/client/claude"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/store"
	"handoff/internal/work/workspace"
)

// flagsVar holds more arguments for a successor on Claude Code.
const flagsVar = "CLAUDE_HANDOFF_AUTO_LAUNCH_FLAGS"

// launchPlan is a successor that could be started.
type launchPlan struct {
	member   workspace.Member
	launch   workspace.Launch
	settings *config.Config
}

func claudeName() string { return claude.Client{}.Traits().Name }

// planLaunch describes the successor, and refuses one that could not be started. It writes nothing.
func (h *Handoff) planLaunch(ctx context.Context, r *delivery.Request, options LaunchOptions) (launchPlan, error) {
	scope, err := team.GetScope(r.DB, h.Scope)
	if err != nil {
		return launchPlan{}, fmt.Errorf("find the scope %s: %w", h.Scope, err)
	}
	settings, err := config.Load(r.Home, scope.Root)
	if err != nil {
		return launchPlan{}, err
	}
	member, err := h.member(r, options)
	if err != nil {
		return launchPlan{}, err
	}
	launch, err := workspace.Check(r.Service, settings, h.Scope, member)
	if err != nil {
		return launchPlan{}, err
	}
	if member.Mode, err = h.mode(ctx, r.Env, clients.Named(launch.Client), options); err != nil {
		return launchPlan{}, err
	}
	return launchPlan{member, launch, settings}, nil
}

// bareCommand returns the command that starts the successor without handoff's hooks, for where they cannot be used.
func (p launchPlan) bareCommand(extraArgs []string) []string {
	session := client.Session{Program: p.launch.Session.Program, Args: p.member.Args, StartMode: p.member.Mode}
	session = client.InMode(clients.Named(p.launch.Client), session)
	return slices.Concat([]string{p.launch.Path}, session.Program[1:], session.Args, extraArgs, []string{"--", p.member.Prompt})
}

// mode returns the permission mode for a successor on the client next: the one that its agent was left in.
// Clients share only the read-only mode, so no other goes from one to another. A mode among the arguments of --client wins.
func (h *Handoff) mode(ctx context.Context, env proc.Env, next client.Client, options LaunchOptions) (client.Mode, error) {
	old := h.predecessor.agent
	keeper, keeps := next.(client.ModeKeeper)
	if old == nil || !keeps {
		return client.Mode{}, nil
	}
	setsMode := func(args []string) bool { return !slices.Equal(keeper.WithoutMode(args), args) }
	if options.Client != "" {
		given, err := workspace.ParseMembers(env, []string{options.Client}, "", false)
		if err != nil {
			return client.Mode{}, err
		}
		if setsMode(given[0].Args) {
			return client.Mode{}, nil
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
		flags, err := withUserFlags(env, nil)
		if err != nil {
			return client.Mode{}, err
		}
		if setsMode(flags) {
			return client.Mode{}, nil
		}
	}
	return left, nil
}

// member describes the successor. Outside a team it is named after its client, as `handoff run` would name it.
func (h *Handoff) member(r *delivery.Request, options LaunchOptions) (workspace.Member, error) {
	var m workspace.Member
	old := h.predecessor.agent
	if old != nil {
		m = workspace.MemberOf(old)
		if past, ok := readerOf(old.Client); ok {
			m.Args = past.FreshArgs(m.Args)
		}
		// No list of flags tells a first prompt from a flag's value, but the transcript does.
		if n := len(m.Args) - 1; n >= 0 && m.Args[n] != "" && strings.TrimSpace(m.Args[n]) == h.predecessor.history.firstPrompt {
			m.Args = m.Args[:n]
		}
	}
	if spec := cmp.Or(options.Client, m.Client, h.Client, claudeName()); spec != m.Client {
		given, err := workspace.ParseMembers(r.Env, []string{spec}, "", false)
		if err != nil {
			return m, err
		}
		if given[0].Client != m.Client {
			m.Args, m.PreviousEnv = nil, nil // Another client would not know them.
		}
		m.Name, m.Client = cmp.Or(m.Name, h.Agent, given[0].Name), given[0].Client
		m.Args = slices.Concat(m.Args, given[0].Args)
	}
	if old == nil {
		name, err := unusedName(r.DB, h.Scope, m.Name)
		if err != nil {
			return m, err
		}
		m.Name = name
	}
	m.Dir, m.Prompt = h.Dir, shortPrompt(h.Record)
	m.Env = workspace.EnvFor(r, old)
	return m, nil
}

// unusedName numbers a name until no agent has had it, since a used name may have mail that is meant for other work.
func unusedName(q store.Q, scope, base string) (string, error) {
	name := base
	for n := 2; ; n++ {
		a, err := team.Get(q, scope, name)
		if err != nil {
			return "", fmt.Errorf("look for the agent %s: %w", name, err)
		}
		if a == nil {
			return name, nil
		}
		name = fmt.Sprintf("%s-%d", base, n)
	}
}

// withUserFlags adds the user's flags, unless an earlier succession has.
func withUserFlags(env proc.Env, args []string) ([]string, error) {
	flags, err := shell.Fields(env.Get(flagsVar), env.Get)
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
