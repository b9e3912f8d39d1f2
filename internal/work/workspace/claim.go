package workspace

import (
	"cmp"
	"context"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// ClaimOptions say which name to claim.
type ClaimOptions struct {
	Name       string
	Force      bool // take the name even from a live agent
	AcceptMail bool // let mail in where the client would hold it
	// ByClaimCommand says that the caller ran `handoff claim`, which the rules of an earlier setup approved with any flag.
	ByClaimCommand bool
}

// NeedsUser reports whether the claim may be made only with the user's approval.
func (o ClaimOptions) NeedsUser() bool { return o.Force || o.AcceptMail }

// ClaimResult is what Claim did.
type ClaimResult struct {
	Agent    *team.Agent
	InClient bool   // a session took the name, and not a shell
	Briefing string // what that session is told of its team
}

// Claim gives a name to the session that calls it, and to those that follow it in its shell. From a shell, it gives the
// name to the sessions that will start there.
func Claim(ctx context.Context, r *delivery.Request, opts ClaimOptions) (ClaimResult, error) {
	if err := checkUserWasAsked(r.Caller, opts); err != nil {
		return ClaimResult{}, err
	}
	if err := team.CheckAgentName(opts.Name); err != nil {
		return ClaimResult{}, err
	}
	if err := r.RequireScope(); err != nil {
		return ClaimResult{}, err
	}
	enrolment, err := enrolmentOfCaller(ctx, r)
	if err != nil {
		return ClaimResult{}, err
	}
	if _, err := EnsureScope(r, r.Dir); err != nil {
		return ClaimResult{}, err
	}
	enrolment.Key = team.Key{Scope: r.Scope, Name: opts.Name}
	enrolment.Session.AcceptMail = enrolment.Session.AcceptMail || opts.AcceptMail
	result := ClaimResult{InClient: r.Client != nil}
	err = r.DB.Write(func(tx store.Q) (err error) {
		result.Agent, err = storeClaim(tx, r, enrolment, opts.Force)
		return err
	})
	if err != nil {
		return ClaimResult{}, err
	}
	if result.InClient {
		if result.Briefing, err = delivery.Briefing(r.DB, result.Agent); err != nil {
			return ClaimResult{}, err
		}
	}
	return result, nil
}

// checkUserWasAsked refuses a claim that needs the user's approval, if the client's rules have approved it without a question.
func checkUserWasAsked(caller delivery.Caller, opts ClaimOptions) error {
	if !opts.ByClaimCommand || !opts.NeedsUser() {
		return nil
	}
	if reader, ok := caller.Client.(client.SandboxReader); ok && reader.ApprovesAnyClaim(caller.Env) {
		return fault.Refuse("the rules of an earlier `handoff setup` ran this without asking the user").
			WithHint("ask the user to run `handoff setup` again")
	}
	return nil
}

func storeClaim(tx store.Q, r *delivery.Request, enrolment delivery.Enrolment, force bool) (*team.Agent, error) {
	hasNameAlready := r.Agent != nil && sameKey(r.Agent.Key(), enrolment.Key)
	if !hasNameAlready {
		if err := takeName(tx, enrolment.Key, force, r.Now()); err != nil {
			return nil, err
		}
	}
	if err := releaseOtherNames(tx, r, enrolment); err != nil {
		return nil, err
	}
	a, err := r.Enrol(tx, enrolment)
	if err != nil || r.Agent == nil {
		return a, err
	}
	return a, delivery.ClaimTree(tx, a, r.Dir)
}

func sameKey(a, b team.Key) bool { return team.Same(a.Scope, b.Scope) && team.Same(a.Name, b.Name) }

// takeName checks that the name may be taken. A live session that loses it is forgotten, or its next prompt would take it back.
func takeName(tx store.Q, key team.Key, force bool, now time.Time) error {
	if _, err := checkNameFree(tx, key, force, now); err != nil {
		return err
	}
	holder, err := team.Get(tx, key.Scope, key.Name)
	if err != nil {
		return err
	}
	if holder == nil || !holder.Alive(now) {
		return nil
	}
	return team.ForgetSession(tx, holder.Session.ID)
}

// releaseOtherNames frees the names that the claiming session or shell held before, since each has only one.
func releaseOtherNames(tx store.Q, r *delivery.Request, claim delivery.Enrolment) error {
	ofAncestors, err := team.ByProcess(tx, r.Ancestors)
	if err != nil {
		return err
	}
	var held []*team.Agent
	for _, a := range ofAncestors {
		sameShell := claim.Launcher.PID != 0 && a.Launcher == claim.Launcher
		if sameShell && !a.Alive(r.Now()) {
			held = append(held, a)
		}
	}
	if r.Agent != nil {
		held = append(held, r.Agent)
	}
	for _, a := range held {
		if sameKey(a.Key(), claim.Key) {
			continue
		}
		a.Session.ID = ""
		if _, err := r.Enrol(tx, delivery.Enrolment{Key: a.Key(), Client: a.Client, Session: a.Session, State: team.Gone}); err != nil {
			return err
		}
	}
	return nil
}

// enrolmentOfCaller describes the session or the shell that is to get a name.
func enrolmentOfCaller(ctx context.Context, r *delivery.Request) (delivery.Enrolment, error) {
	if r.Client == nil {
		return enrolmentOfShell(ctx, r.Caller)
	}
	if err := checkNotNested(r); err != nil {
		return delivery.Enrolment{}, err
	}
	return enrolmentOfSession(ctx, r.Caller)
}

func enrolmentOfShell(ctx context.Context, caller delivery.Caller) (delivery.Enrolment, error) {
	if len(caller.Ancestors) == 0 {
		return delivery.Enrolment{}, fault.Refuse("there is no session or shell here to take the name").
			WithHint("start the agent with `handoff run NAME=CLIENT`")
	}
	// A script that claims a name and ends means the interactive shell that it was run from.
	launcher := caller.Ancestors[0]
	for _, p := range caller.Ancestors {
		if p.TTY != 0 && p.TTY == launcher.TTY && p.IsInteractiveShell() {
			launcher = p
			break
		}
	}
	return delivery.Enrolment{
		Session:  client.Session{Dir: caller.Dir, Env: client.Traits{}.FilterEnv(caller.Env)}, // The courier finds tmux on this PATH.
		Launcher: launcher.ID,
		Pane:     verifiedPane(ctx, caller.Env, launcher),
		State:    team.Gone,
	}, nil
}

// checkNotNested refuses a subagent, and a client that another client's tool has started.
func checkNotNested(r *delivery.Request) error {
	nested := r.IsGuest()
	if r.Agent == nil {
		var err error
		if nested, err = r.Nested(r.Caller); err != nil {
			return err
		}
	}
	if nested {
		return fault.Refuse("this session runs inside another, and cannot take a name").
			WithHint("start an agent of its own with `handoff start NAME=CLIENT`")
	}
	return nil
}

func enrolmentOfSession(ctx context.Context, caller delivery.Caller) (delivery.Enrolment, error) {
	traits := caller.Client.Traits()
	e := delivery.Enrolment{Client: traits.Name, State: team.Busy}
	e.Session = client.Session{Dir: caller.Dir, Env: traits.FilterEnv(caller.Env)}
	if caller.Agent != nil {
		e.Session = caller.Agent.Session
	}
	e.Session.ID = cmp.Or(caller.Session, e.Session.ID)
	switch {
	case caller.Process.TTY != 0:
		e.Process = caller.Process.ID
		e.Pane = verifiedPane(ctx, caller.Env, caller.Process)
		for _, p := range caller.ClientAncestors() {
			if p.IsShell() && p.TTY == caller.Process.TTY {
				e.Launcher = p.ID
				break
			}
		}
	case traits.Name == delivery.ToolsOnly:
		e.Process = caller.Process.ID
	case e.Session.ID == "":
		// Without a terminal the process may be a daemon, which serves many sessions.
		return delivery.Enrolment{}, fault.Refuse("this session has neither an id nor a terminal to be known by").
			WithHint("start the agent with `handoff run NAME=CLIENT`")
	}
	return e, nil
}
