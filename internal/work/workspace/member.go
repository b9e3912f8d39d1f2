package workspace

import (
	"cmp"
	"fmt"
	"maps"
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
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// Member is an agent that is to be started.
type Member struct {
	Name string
	// Client is a built-in client, one from the settings, the path of a built-in one's program, or a built-in one behind a wrapper.
	Client      string
	Args        []string
	Dir         string
	AcceptMail  bool
	Resume      string // the id of a session to go on with
	Prompt      string
	Mode        client.Mode // the permission mode to go on in, if it is not the one that its arguments choose
	Env         proc.Env    // the person's environment, from EnvFor
	PreviousEnv proc.Env    // the variables that were stored for its last session
	Duty        client.Duty // what it is started for, if nobody is to watch it
}

// ParseMembers reads words of the form `[NAME=]CLIENT [ARG...]`, and expands their variables from env.
// An agent without a name is named after its client.
func ParseMembers(env proc.Env, specs []string, dir string, acceptMail bool) ([]Member, error) {
	var members []Member
	for _, spec := range specs {
		name, command, named := cutName(spec)
		words, err := splitCommand(env, command)
		if err != nil {
			return nil, err
		}
		m, err := memberFromWords(words)
		if err != nil {
			return nil, err
		}
		if !named {
			name = firstFreeName(members, team.SanitizeName(m.Name))
		}
		if err := team.CheckAgentName(name); err != nil {
			return nil, err
		}
		if hasMember(members, name) {
			return nil, fault.Refuse("the name %s is given twice", name).WithHint("give each agent a name of its own")
		}
		m.Name, m.Dir, m.AcceptMail = name, dir, acceptMail
		members = append(members, m)
	}
	return members, nil
}

// cutName divides a spec at its first =, unless that belongs to an argument.
func cutName(spec string) (name, command string, named bool) {
	name, command, named = strings.Cut(spec, "=")
	if !named || strings.ContainsAny(name, " \t") {
		return "", spec, false
	}
	return name, command, true
}

func hasMember(members []Member, name string) bool {
	return slices.ContainsFunc(members, func(m Member) bool { return team.Same(m.Name, name) })
}

// firstFreeName returns the first of base, base-2, base-3 and so on that no member has.
func firstFreeName(members []Member, base string) string {
	name := base
	for n := 2; hasMember(members, name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

// MemberOf returns how to start an agent again as it was started before.
func MemberOf(a *team.Agent) Member {
	return Member{
		Name:        a.Name,
		Client:      cmp.Or(a.Session.GivenName, a.Client),
		Args:        a.Session.Args,
		Dir:         a.Session.Dir,
		AcceptMail:  a.Session.AcceptMail,
		PreviousEnv: a.Session.Env,
		Duty:        a.Session.Duty,
	}
}

// splitCommand divides a command into words as a shell would, but runs nothing.
func splitCommand(env proc.Env, command string) ([]string, error) {
	words, err := shell.Fields(command, env.Get)
	if err != nil || len(words) == 0 {
		return nil, fault.Refuse("%q is not a program and its arguments", command).
			WithHint("write it like audit='claude --model opus'; put pipes or `&&` in a script, and name that")
	}
	return words, nil
}

// resolveClient finds a member's client, and the session that it is to start.
func resolveClient(h home.Home, settings *config.Config, m Member) (client.Client, client.Session, error) {
	// Both need trust even when they are empty: an empty command drops the user's own, and a pattern decides where keys may go.
	for _, key := range []string{"command", "readyPattern"} {
		if err := settings.MayRun(h, "agents", m.Client, key); err != nil {
			return nil, client.Session{}, err
		}
	}
	program, err := programOf(settings, m)
	if err != nil {
		return nil, client.Session{}, err
	}
	readyPattern := settings.Agents[m.Client].ReadyPattern
	if _, err := regexp.Compile(readyPattern); err != nil {
		return nil, client.Session{}, fault.Refuse("agents.%s.readyPattern: %w", m.Client, err).
			WithHint("make it a regular expression that matches the client's empty prompt")
	}
	session := client.Session{
		GivenName: m.Client, Program: program, Args: m.Args, Dir: m.Dir,
		Ready: readyPattern, AcceptMail: m.AcceptMail, StartMode: m.Mode, Mode: m.Mode.Name, Duty: m.Duty,
	}
	return clientFor(m.Client, program), session, nil
}

// programOf returns the words that start a member's client. The settings come first.
func programOf(settings *config.Config, m Member) ([]string, error) {
	if command := settings.Agents[m.Client].Command; command != "" {
		return splitCommand(m.Env, command)
	}
	if words := wrappedClient(m.Env, m.Client); words != nil {
		return words, nil
	}
	if isPath := filepath.Base(m.Client) != m.Client; isPath {
		return []string{m.Client}, nil
	}
	if program := clients.Named(m.Client).Traits().Program; len(program) > 0 {
		return program, nil
	}
	return nil, refuseUnknownClient(settings, m.Client)
}

// clientFor returns the client that a name stands for. A new name for a built-in client's program, as for another model,
// keeps that client's hooks and screen rule.
func clientFor(name string, program []string) client.Client {
	isBuiltIn := func(c client.Client) bool { return len(c.Traits().Program) > 0 }
	named := clients.Named(name)
	if isBuiltIn(named) {
		return named
	}
	if wrapped, _ := clients.StartedBy(program); wrapped != nil {
		return wrapped
	}
	if byProgram := clients.Named(filepath.Base(program[0])); isBuiltIn(byProgram) {
		return byProgram
	}
	return named
}

func refuseUnknownClient(settings *config.Config, name string) error {
	known := slices.Sorted(maps.Keys(settings.Agents))
	for _, c := range clients.All() {
		if name := c.Traits().Name; name != standin.Name && !slices.Contains(known, name) {
			known = append(known, name)
		}
	}
	refusal := fault.Refuse("unknown client %q; the clients are: %s", name, strings.Join(known, ", ")).Coded("E701")
	addOwn := fmt.Sprintf(`add {"agents": {%q: {"command": "PROGRAM"}}} to .handoff/config.json or ~/.handoffrc`, name)
	if meant := plain.Nearest(name, known); meant != "" {
		return refusal.WithHint("did you mean %s? For a client of your own, %s", meant, addOwn)
	}
	return refusal.WithHint("use one of those; or for a client of your own, %s", addOwn)
}
