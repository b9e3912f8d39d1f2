package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/work/succession"
)

// Task is work for an agent.
type Task struct {
	To, Issue, Text string
	// Fresh gives the agent a new session first.
	Fresh bool
	Local Local `json:"-"`
}

// DispatchResult is a task that was sent.
type DispatchResult struct {
	Message  *mail.Message
	Warnings []string
}

// Dispatch sends a task that needs no earlier conversation, and marks its issue on the agent's lane.
// The lane of an agent on another host is not known, so that gets no mark.
func Dispatch(ctx context.Context, r *delivery.Request, t Task) (DispatchResult, error) {
	w, err := open(ctx, r, t.Local)
	if err != nil {
		return DispatchResult{}, err
	}
	defer w.close()
	a, err := w.assign(ctx, t.To)
	if err != nil {
		return DispatchResult{}, err
	}
	if t.Issue != "" {
		if err := w.addIssue(ctx, &a, t.Issue); err != nil {
			return DispatchResult{}, err
		}
	}
	body, err := a.body(t.Text, w.repo.Settings)
	if err != nil {
		return DispatchResult{}, err
	}
	if t.Fresh {
		if err := w.startFreshSession(ctx, a.to); err != nil {
			return DispatchResult{}, err
		}
	}
	sent, err := r.Send(ctx, delivery.Draft{To: a.to, Type: mail.TypeTask, Ref: a.issue, Body: body})
	if err != nil {
		return DispatchResult{}, err
	}
	if a.issue != "" && mail.Host(a.to) == "" {
		// The task is on its way, so a failure here must not look like a failure to send it.
		if err := lane.SetIssue(a.lane.Dir, a.issue); err != nil {
			a.warn("%v", err)
		}
		r.Home.Announce()
	}
	return DispatchResult{Message: sent, Warnings: a.warnings}, nil
}

// assign finds the agent that gets a task, and where its lane stands.
func (w *work) assign(ctx context.Context, to string) (assignment, error) {
	base, err := w.repo.Integration(ctx)
	if err != nil {
		return assignment{}, err
	}
	a := assignment{to: to, base: base}
	if mail.Host(to) != "" {
		return a, nil
	}
	if a.to, a.lane, err = w.findWorker(to); err != nil {
		return assignment{}, err
	}
	if _, a.behind, err = w.repo.Distance(ctx, a.lane.Head, base.Commit); err != nil {
		return assignment{}, err
	}
	if a.lane.Branch == base.Name {
		a.warn("%s works on %s itself, so its commits land without a merge; `handoff start --worktrees` gives agents lanes", a.to, base.Name)
	}
	return a, nil
}

// addIssue adds an issue's number and text to the assignment. If GitHub cannot be asked, the task goes without the text.
// An issue of another remote goes by its URL, since its number would name a different one in a mark or a merge.
func (w *work) addIssue(ctx context.Context, a *assignment, given string) error {
	number, err := lane.ParseIssue(given)
	if err != nil {
		return err
	}
	issue, fetchErr := w.repo.FetchIssue(ctx, given)
	if errors.Is(fetchErr, lane.ErrOtherIssue) {
		return fetchErr
	}
	if err := w.repo.CheckIssue(ctx, given); err != nil {
		a.issueName = plain.Line(given, 300)
		a.warn("the lane is not marked: %v", err)
	} else {
		a.issue, a.issueName = number, "#"+number
		w.warnOfMarks(a)
	}
	if fetchErr != nil {
		a.issueText = "The issue is " + a.issueName + "."
		a.warn("the task goes without the text of issue %s: %v", a.issueName, fetchErr)
		return nil
	}
	a.issueText = issue.Quote(number, maxQuotedIssue)
	return nil
}

func (w *work) warnOfMarks(a *assignment) {
	for _, other := range w.repo.Lanes {
		switch marked := other.Issue(); {
		case other.Dir == a.lane.Dir && marked != "" && marked != a.issue:
			a.warn("the lane %s was marked with #%s, which has not been merged", a.lane.Name, marked)
		case other.Dir != a.lane.Dir && marked == a.issue:
			a.warn("issue #%s is also marked on the lane %s", a.issue, other.Name)
		}
	}
}

func (w *work) startFreshSession(ctx context.Context, name string) error {
	if mail.Host(name) != "" {
		return fault.Refuse("--fresh cannot start a session on another host").WithHint("run it there, or leave --fresh out")
	}
	if w.request.Sandboxed {
		return fault.Refuse("--fresh starts a session, which a sandbox may not").
			WithHint("ask to run it outside the sandbox, or leave --fresh out")
	}
	return succession.Restart(ctx, w.request, name)
}

// findWorker returns the name and the lane of the agent with this name or, failing that, of the only agent in the lane with this name.
func (w *work) findWorker(name string) (string, lane.Lane, error) {
	r := w.request
	if err := r.RequireScope(); err != nil {
		return "", lane.Lane{}, err
	}
	agents, err := team.List(r.DB, r.Scope)
	if err != nil {
		return "", lane.Lane{}, fmt.Errorf("list the agents: %w", err)
	}
	a := w.pickWorker(agents, name)
	if a == nil {
		var names []string
		for _, a := range agents {
			names = append(names, a.Name)
		}
		known := cmp.Or(lane.Abbreviate(names), "none")
		return "", lane.Lane{}, fault.Refuse("team %s has no agent %q; its agents are: %s", r.Scope, name, known).
			WithHint("use one of those, or start one with `handoff start --worktrees NAME=claude`")
	}
	l, ok := w.repo.At(a.Session.Dir)
	if !ok {
		return "", lane.Lane{}, fault.Refuse("%s works in %s, which is no lane of %s", a.Name, a.Session.Dir, w.repo.Root).
			WithHint("write to it with `handoff send %s --type task`", a.Name)
	}
	return a.Name, l, w.repo.CheckPresent(l)
}

// pickWorker returns nil if the name fits no agent, or is that of a lane with several.
func (w *work) pickWorker(agents []*team.Agent, name string) *team.Agent {
	var inLane []*team.Agent
	for _, a := range agents {
		if team.Same(a.Name, name) {
			return a
		}
		if l, ok := w.repo.At(a.Session.Dir); ok && team.Same(l.Name, name) {
			inLane = append(inLane, a)
		}
	}
	if len(inLane) != 1 {
		return nil
	}
	return inLane[0]
}
