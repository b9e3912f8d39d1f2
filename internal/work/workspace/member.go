// Package workspace starts agents and keeps the panes that they live in.
package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/standin"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// Member is an agent to be started.
type Member struct {
	Name        string
	Client      string // a built-in client, one from the settings, the path of a built-in one's program, or a built-in one behind a wrapper
	Args        []string
	Dir         string
	AcceptMail  bool
	Resume      string // the id of a session to go on with
	Prompt      string
	Mode        client.Mode // the permission mode to go on in, if it is not the one that its arguments choose
	Env         proc.Env    // the person's environment; by default our own
	PreviousEnv proc.Env    // what its last session kept of that
}

// ParseMembers reads `[NAME=]CLIENT [ARG...]` words. An agent without a name is named after its client.
func ParseMembers(specs []string, dir string, acceptMail bool) ([]Member, error) {
	var members []Member
	taken := func(name string) bool {
		return slices.ContainsFunc(members, func(m Member) bool { return team.Same(m.Name, name) })
	}
	for _, spec := range specs {
		name, command, named := strings.Cut(spec, "=")
		if !named || strings.ContainsAny(name, " \t") {
			name, command, named = "", spec, false
		}
		words, err := split(command)
		if err != nil {
			return nil, err
		}
		given, args, base, err := splitClient(words)
		if err != nil {
			return nil, err
		}
		if base = team.SanitizeName(base); !named {
			name = base
			for n := 2; taken(name); n++ {
				name = fmt.Sprintf("%s-%d", base, n)
			}
		}
		if err := team.CheckAgentName(name); err != nil {
			return nil, err
		}
		if taken(name) {
			return nil, fault.Refuse("the name %s is given twice", name).WithHint("give each agent a name of its own")
		}
		members = append(members, Member{Name: name, Client: given, Args: args, Dir: dir, AcceptMail: acceptMail})
	}
	return members, nil
}

// MemberOf returns how to start an agent again as it was started before.
func MemberOf(a *team.Agent) Member {
	return Member{Name: a.Name, Client: cmp.Or(a.Session.GivenName, a.Client), Args: a.Session.Args, Dir: a.Session.Dir, AcceptMail: a.Session.AcceptMail, PreviousEnv: a.Session.Env}
}

// split reads a command as a shell would, but runs nothing.
func split(command string) ([]string, error) {
	words, err := shell.Fields(command, os.Getenv)
	if err != nil || len(words) == 0 {
		return nil, fault.Refuse("%q is not a program and its arguments", command).
			WithHint("write it like audit='claude --model opus'; put pipes or `&&` in a script, and name that")
	}
	return words, nil
}

// resolve finds a member's client and its program, which the settings may change.
func resolve(h home.Home, settings *config.Config, m Member) (client.Client, client.Session, error) {
	c, custom := clients.Named(m.Client), settings.Agents[m.Client]
	s := client.Session{GivenName: m.Client, Program: c.Traits().Program, Ready: custom.ReadyPattern, Args: m.Args, Dir: m.Dir, AcceptMail: m.AcceptMail}
	s.StartMode, s.Mode = m.Mode, m.Mode.Name
	// An empty command drops the user's own, and a pattern decides where keys may go.
	err := cmp.Or(settings.MayRun(h, "agents", m.Client, "command"), settings.MayRun(h, "agents", m.Client, "readyPattern"))
	if err != nil {
		return nil, s, err
	}
	if custom.Command != "" {
		if s.Program, err = split(custom.Command); err != nil {
			return nil, s, err
		}
	} else if wrapped := wrappedClient(m.Client); wrapped != nil {
		s.Program = wrapped
	} else if filepath.Base(m.Client) != m.Client {
		s.Program = []string{m.Client}
	}
	if len(s.Program) == 0 {
		return nil, s, unknownClient(settings, m.Client)
	}
	// A new name for a built-in client's program, as for another model, keeps that client's hooks and screen rule.
	if known, _ := clients.StartedBy(s.Program); known != nil && len(c.Traits().Program) == 0 {
		c = known
	} else if known := clients.Named(filepath.Base(s.Program[0])); len(c.Traits().Program) == 0 && len(known.Traits().Program) > 0 {
		c = known
	}
	if _, err := regexp.Compile(s.Ready); err != nil {
		return nil, s, fault.Refuse("agents.%s.readyPattern: %w", m.Client, err).WithHint("make it a regular expression that matches the client's empty prompt")
	}
	return c, s, nil
}

func unknownClient(settings *config.Config, name string) error {
	known := slices.Sorted(maps.Keys(settings.Agents))
	for _, c := range clients.All() {
		if name := c.Traits().Name; name != standin.Name && !slices.Contains(known, name) {
			known = append(known, name)
		}
	}
	return fault.Refuse("unknown client %q; the clients are: %s", name, strings.Join(known, ", ")).Coded("E701").
		WithHint(`add {"agents": {%q: {"command": "PROGRAM"}}} to .handoff/config.json or ~/.handoffrc`, name)
}
