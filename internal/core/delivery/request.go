package delivery

import (
	"cmp"
	"context"
	"fmt"

	"handoff/internal/client"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// Request is the service as one caller uses it, in one scope. Every operation is given one.
type Request struct {
	*Service
	Caller
	Scope string // empty if there is none
	// RepeatKey names a call that may be run again, so that it then sends and takes nothing twice.
	RepeatKey string
}

// OpenRequest opens the store, finds out who runs this process, and picks the scope as NewRequest does.
// The caller closes the request's DB.
func OpenRequest(h home.Home, scope, dir string, env proc.Env) (*Request, error) {
	s, err := Open(h)
	if err != nil {
		return nil, err
	}
	r, err := s.requestOfProcess(scope, dir, env)
	if err != nil {
		_ = s.DB.Close()
		return nil, err
	}
	return r, nil
}

func (s *Service) requestOfProcess(scope, dir string, env proc.Env) (*Request, error) {
	if err := s.FollowMove(context.Background(), dir); err != nil {
		return nil, err
	}
	caller, err := s.Identify(env)
	if err != nil {
		return nil, err
	}
	caller.Dir = dir
	return s.NewRequest(caller, scope)
}

// NewRequest picks the caller's scope: the given one, else its agent's, HANDOFF_SCOPE, the one that `use` set,
// or that of the repository at the caller's directory.
func (s *Service) NewRequest(c Caller, given string) (*Request, error) {
	// Some clients' subagents have no session of their own to be told by.
	if delegator, ok := c.Client.(client.Delegator); ok && c.Kind == KindAgent && delegator.Delegating(c.Agent.Session) {
		c.Kind = KindGuest
	}
	scope, err := s.pickScope(c, given)
	if err != nil {
		return nil, err
	}
	return &Request{Service: s, Caller: c, Scope: scope}, nil
}

// pickScope returns the scope's name as it is stored, or as it was named if it is not stored yet.
func (s *Service) pickScope(c Caller, given string) (string, error) {
	name, err := s.namedScope(c, given)
	if err != nil {
		return "", err
	}
	if name == "" {
		return s.scopeOfRepository(c.Dir)
	}
	if err := team.CheckName("scope", name); err != nil {
		return "", err
	}
	stored, err := team.GetScope(s.DB, name)
	if err != nil {
		return "", fmt.Errorf("look up the scope %s: %w", name, err)
	}
	return cmp.Or(stored.Name, name), nil
}

// namedScope returns the scope that something other than the caller's directory names, or "".
func (s *Service) namedScope(c Caller, given string) (string, error) {
	if given != "" {
		return given, nil
	}
	if c.Agent != nil {
		return c.Agent.Scope, nil
	}
	if name, err := s.scopeInEnv(c); name != "" || err != nil {
		return name, err
	}
	for _, key := range c.ScopeKeys() {
		name, err := team.RememberedScope(s.DB, key)
		if err != nil {
			return "", fmt.Errorf("look up the scope in use: %w", err)
		}
		if name != "" {
			return name, nil
		}
	}
	return "", nil
}

// scopeInEnv returns the scope that the caller's environment names. A daemon has the environment of whichever session
// started it, so under a daemon the variable does not count in another team's project.
func (s *Service) scopeInEnv(c Caller) (string, error) {
	named := c.Env.Get("HANDOFF_SCOPE")
	if named == "" || !c.underDaemon() {
		return named, nil
	}
	scope, err := team.GetScope(s.DB, named)
	if err != nil {
		return "", fmt.Errorf("look up the scope %s: %w", named, err)
	}
	theirs, _ := git.Find(scope.Root)
	if here, inGit := git.Find(c.Dir); inGit && scope.Root != "" && here.CommonDir != theirs.CommonDir {
		return "", nil
	}
	return named, nil
}

// scopeOfRepository returns the scope at dir. A repository that has none gets one, and any other folder has "".
func (s *Service) scopeOfRepository(dir string) (string, error) {
	scope, err := team.ScopeAt(s.DB, dir)
	if err != nil {
		return "", fmt.Errorf("find the scope of %s: %w", dir, err)
	}
	if scope.Name != "" {
		return scope.Name, nil
	}
	if _, inGit := git.Find(dir); !inGit {
		return "", nil
	}
	err = s.DB.Write(func(tx store.Q) error {
		scope, err = team.CreateScope(tx, dir)
		return err
	})
	return scope.Name, err
}

// RequireScope refuses to go on without a scope.
func (r *Request) RequireScope() error {
	if r.Scope != "" {
		return nil
	}
	return fault.Refuse("it is not clear which team you mean: this is not a repository, and HANDOFF_SCOPE is not set").
		WithHint("go to your project, or name the team: run `handoff use SCOPE` in this pane, or add --scope SCOPE")
}

// Use remembers a scope for the caller's session and terminal.
func (r *Request) Use(name, dir string) (team.Scope, error) {
	var scope team.Scope
	err := r.DB.Write(func(tx store.Q) error {
		var err error
		if scope, err = team.EnsureScope(tx, name, dir); err != nil {
			return err
		}
		for _, key := range r.ScopeKeys() {
			if err := team.RememberScope(tx, key, scope.Name); err != nil {
				return fmt.Errorf("remember the scope %s: %w", scope.Name, err)
			}
		}
		return nil
	})
	return scope, err
}

// Halt stops the handing over of the scope's mail, and returns the scope.
func (r *Request) Halt(_ context.Context, reason string) (string, error) {
	if err := r.RequireScope(); err != nil {
		return "", err
	}
	if r.Agent != nil && !team.Same(r.Agent.Scope, r.Scope) {
		return "", fault.Refuse("an agent can halt only its own team, %s", r.Agent.Scope).
			WithHint("tell the person why with `handoff send %s/user TEXT`", r.Scope)
	}
	return r.Scope, r.Home.Halt(r.Scope, reason)
}
