package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"handoff/internal/client"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// Request is the office as one caller uses it. Every door works through one.
type Request struct {
	*Service
	Caller
	Scope string // empty if there is none
	// RepeatKey names this call where it may be run again, so that it then sends and takes nothing twice.
	RepeatKey string
}

// OpenRequest opens the office, finds out who runs this process, and picks the scope as Desk does.
func OpenRequest(h home.Home, given, dir string, env proc.Env) (d *Request, err error) {
	o, err := Open(h)
	if err != nil {
		return nil, err
	}
	if err := o.FollowMove(context.Background(), dir); err != nil {
		_ = o.DB.Close()
		return nil, err
	}
	caller, err := o.Identify(env)
	caller.Dir = dir
	if err == nil {
		d, err = o.NewRequest(caller, given)
	}
	if err != nil {
		_ = o.DB.Close()
		return nil, err
	}
	return d, nil
}

// NewRequest picks the caller's scope: the given one, else its agent's, HANDOFF_SCOPE, what `use` set, or that of the repository at dir.
func (o *Service) NewRequest(c Caller, given string) (*Request, error) {
	env, dir := c.Env, c.Dir
	d := &Request{Service: o, Caller: c}
	// Some clients' subagents have no session of their own to be told by.
	if delegator, ok := c.Client.(client.Delegator); ok && c.Kind == KindAgent && delegator.Delegating(c.Agent.Session) {
		d.Kind = KindGuest
	}
	if given == "" && c.Agent != nil {
		given = c.Agent.Scope
	}
	var err error
	if given == "" {
		given, err = o.scopeIn(env, c, dir)
	}
	for _, place := range c.ScopeKeys() {
		if given == "" && err == nil {
			given, err = team.RememberedScope(o.DB, place)
		}
	}
	if err != nil {
		return nil, err
	}
	var scope team.Scope
	if given != "" {
		if err = team.CheckName("scope", given); err == nil {
			scope, err = team.GetScope(o.DB, given)
		}
	} else if scope, err = team.ScopeAt(o.DB, dir); err == nil && scope.Name == "" {
		if _, ok := git.Find(dir); ok {
			err = o.DB.Write(func(tx store.Q) (err error) {
				scope, err = team.CreateScope(tx, dir)
				return err
			})
		}
	}
	d.Scope = cmp.Or(scope.Name, given)
	return d, err
}

// scopeIn returns the scope that the caller's environment names. A daemon has the environment of whichever session
// started it, so under one the variable does not count in another team's project.
func (o *Service) scopeIn(env proc.Env, c Caller, dir string) (string, error) {
	named := env.Get("HANDOFF_SCOPE")
	if named == "" || !c.underDaemon(env) {
		return named, nil
	}
	scope, err := team.GetScope(o.DB, named)
	if err != nil {
		return "", fmt.Errorf("look up the scope %s: %w", named, err)
	}
	theirs, _ := git.Find(scope.Root)
	if here, inGit := git.Find(dir); inGit && scope.Root != "" && here.CommonDir != theirs.CommonDir {
		return "", nil
	}
	return named, nil
}

// underDaemon reports whether the caller's session runs under a process that serves other sessions too.
func (c Caller) underDaemon(env proc.Env) bool {
	if c.Client == nil || c.Process.PID == 0 {
		return false
	}
	daemon, ok := c.Client.(client.Daemon)
	return ok && daemon.UnderDaemon(c.Process, env)
}

// RequireScope refuses to go on without a scope.
func (d *Request) RequireScope() error {
	if d.Scope != "" {
		return nil
	}
	return fault.Refuse("no scope: this is not a repository, and HANDOFF_SCOPE is not set").
		WithHint("run `handoff use SCOPE` in this pane, or add --scope SCOPE")
}

// Use remembers a scope for the caller's session and terminal.
func (d *Request) Use(name, dir string) (scope team.Scope, err error) {
	err = d.DB.Write(func(tx store.Q) error {
		scope, err = team.EnsureScope(tx, name, dir)
		for _, place := range d.ScopeKeys() {
			if err == nil {
				err = team.RememberScope(tx, place, scope.Name)
			}
		}
		return err
	})
	return scope, err
}

// ScopeKeys returns the keys under which `use` remembers a scope for this caller: its session, then its terminal.
func (c Caller) ScopeKeys() (places []string) {
	if c.Session != "" {
		places = append(places, "session "+c.Session)
	}
	if c.Process.PID != 0 && c.Process.TTY == 0 {
		return places // a daemon's ancestors are those of whoever happened to start it
	}
	if len(c.Ancestors) == 0 {
		return places
	}
	anchor := c.Ancestors[0]
	if at := slices.IndexFunc(c.Ancestors, func(p proc.Info) bool { return p.TTY != 0 }); at >= 0 {
		if leader, ok := c.Ancestors[at].Leader(); ok {
			anchor = leader
		}
	}
	return append(places, fmt.Sprintf("terminal %d %s", anchor.PID, anchor.Start))
}

// Halt stops the handing over of the scope's mail.
func (d *Request) Halt(_ context.Context, reason string) (string, error) {
	if err := d.RequireScope(); err != nil {
		return "", err
	}
	if d.Agent != nil && !team.Same(d.Agent.Scope, d.Scope) {
		return "", fault.Refuse("an agent can halt only its own scope, %s", d.Agent.Scope).WithHint("tell the person why with `handoff send %s/user TEXT`", d.Scope)
	}
	return d.Scope, d.Home.Halt(d.Scope, reason)
}
