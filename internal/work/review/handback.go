package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/rounds"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/project"
	"handoff/internal/storage/store"
)

// Report is what an author says of its work.
type Report struct {
	Text string
	// Dir is where the caller works, if its entry point knows that. An agent always hands back its lane.
	Dir string `json:"-"`
	// Permitted says that the caller could have run the gate itself, or that a person let it run this command.
	Permitted bool `json:"-"`
	// Sandboxed is the gate's result, if the caller ran it inside its own sandbox.
	Sandboxed *Gate
}

// Result is what a hand-back or a verdict came to.
type Result struct {
	Message *mail.Message `json:"message"`
	Round   int           `json:"round"`
	Commit  string        `json:"commit"`
	Tree    string        `json:"tree"`
	Gate    *Gate         `json:"gate,omitempty"`
	// Ended says why the loop ends here, if it does.
	Ended string `json:"ended"`
	// Closed lists the person's tasks that an approval has closed.
	Closed []string `json:"closed,omitempty"`
	// Reminder names the agents that now wait for the auditor's own report.
	Reminder string `json:"reminder,omitempty"`
	// Task is set in place of Message if the caller works on a task or reviews one. Next then says what it is to do.
	Task string `json:"task,omitempty"`
	Next string `json:"next,omitempty"`
}

// Handback sends a report to the auditor, with the facts of the caller's lane and the result of the gate.
func Handback(ctx context.Context, req *delivery.Request, report Report) (Result, error) {
	dir, err := dirToHandBack(req, report.Dir)
	if err != nil {
		return Result{}, err
	}
	r, err := repeatedRound(req)
	if err != nil {
		return Result{}, err
	}
	if r != nil {
		return resultOf(ctx, req, r)
	}
	settings, err := settingsAt(req.Home, dir)
	if err != nil {
		return Result{}, err
	}
	f, err := gatherFacts(ctx, req, dir)
	if err != nil {
		return Result{}, err
	}
	// A loop that is getting nowhere ends before the gate has cost any time.
	if _, err := nextRound(req, f, gatePending, report.Text, settings.Loop.MaxRounds); err != nil {
		return Result{}, err
	}
	gate, err := gateFor(ctx, req, settings, dir, report)
	if err != nil {
		return Result{}, err
	}
	// A gate may format or generate files, and the facts must describe what is there.
	if gate.Command != "" && treeAt(ctx, req.Home, dir) != f.tree {
		if f, err = gatherFacts(ctx, req, dir); err != nil {
			return Result{}, err
		}
		f.span.Notes = append(f.span.Notes, "Files changed while the gate ran. These facts are from after it.")
	}
	if r, err = nextRound(req, f, gate.state(), report.Text, settings.Loop.MaxRounds); err != nil {
		return Result{}, err
	}
	if err := startRound(req, r, f, gate, report.Text); err != nil {
		return Result{}, err
	}
	result, err := resultOf(ctx, req, r)
	result.Gate = gate
	return result, err
}

// dirToHandBack returns the folder that the caller hands back, or says why it cannot. callerDir may be empty.
func dirToHandBack(req *delivery.Request, callerDir string) (string, error) {
	if err := req.RequireScope(); err != nil {
		return "", err
	}
	hasNoDir := req.Agent == nil && callerDir == ""
	switch {
	case req.IsGuest() || hasNoDir:
		return "", refuseGuest(req)
	case req.Agent == nil:
		return project.Root(callerDir), nil
	case !team.Same(req.Agent.Scope, req.Scope):
		return "", fault.Refuse("you are %s, and work is handed back within its own team", req.Agent.Address("")).
			WithHint("leave out --scope")
	case team.Same(req.Agent.Name, skills.Auditor):
		return "", fault.Refuse("the auditor cannot hand work back to itself").
			WithHint("answer a hand-back with `handoff verdict approve` or `handoff verdict changes TEXT`")
	}
	dir := delivery.WorkDirFrom(req.Agent, callerDir)
	if callerDir != "" && !files.Within(dir, callerDir) {
		return "", fault.Refuse("a hand-back describes your lane %s, and you are outside it", dir).
			WithHint("run it there, or make this folder your lane with `handoff claim %s`", req.Agent.Name)
	}
	return dir, nil
}

// refuseGuest tells a session that has been replaced to stop, and any other how to become an agent.
func refuseGuest(req *delivery.Request) error {
	if req.Session != "" {
		agent, _ := team.ByPastSession(req.DB, req.Session) // Without it, the general refusal serves.
		if agent != nil && agent.Alive(req.Now()) && agent.Session.ID != req.Session {
			return fault.Refuse("another session has taken over as %s", agent.Name).
				WithHint("do no more work here: the user can close this session with /exit")
		}
	}
	return fault.Refuse("this session is not an agent of a team, so no verdict could reach it").
		WithHint("enrol it with `handoff claim impl`")
}

// startRound sends the hand-back and stores its round, in one transaction.
func startRound(req *delivery.Request, r *rounds.Round, f *facts, gate *Gate, report string) error {
	requests, err := requestsFor(req.DB, r, req.Agent)
	if err != nil {
		return err
	}
	asked, err := whatWasAsked(req.DB, requests, req.Agent)
	if err != nil {
		return err
	}
	body := fmt.Sprintf("Hand-back, round %d. Handoff gathered these facts:\n%s\n\n%s", r.Number, f.render(gate.Summary()), asked)
	body = strings.TrimSpace(body) + mail.ReportHeading(r.Author) + cmp.Or(strings.TrimSpace(report), "(none)")
	return req.DB.Write(func(tx store.Q) error {
		if err := sendHandback(tx, req, r, body); err != nil {
			return err
		}
		if err := rounds.Insert(tx, r, string(gate.state())); err != nil {
			return err
		}
		return saveRequests(tx, r, requests)
	})
}

// sendHandback sends the hand-back as the answer to the directives that its author has been given, and notes its id in r.
func sendHandback(tx store.Q, req *delivery.Request, r *rounds.Round, body string) error {
	directives, err := directivesOf(tx, r)
	if err != nil {
		return err
	}
	m, err := newMessage(tx, req, mail.TypeHandback, body)
	if err != nil {
		return err
	}
	if len(directives) > 0 {
		newest := directives[len(directives)-1]
		m.ReplyTo, m.Thread, m.Ref = newest.ID, newest.Thread, newest.Ref
	}
	m.Owed = true
	if err := req.Post(tx, delivery.Draft{To: skills.Auditor, ForceTarget: true}, m); err != nil {
		return err
	}
	r.Message = m.ID
	if err := tellIfNoAuditor(tx, req, m); err != nil {
		return err
	}
	return mail.Move(tx, mail.Done, directives...)
}

// directivesOf returns the directives that a round's author has been given and has not answered.
func directivesOf(q store.Q, r *rounds.Round) ([]*mail.Message, error) {
	owed, err := mail.Box{Scope: r.Scope, Name: r.Author}.Owed(q)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(owed, func(m *mail.Message) bool { return !isDirective(m) || !m.State.Reached(mail.Sent) }), nil
}

// isDirective reports whether a hand-back is the answer to a message, as it is to a verdict and to the auditor's task.
func isDirective(m *mail.Message) bool {
	isVerdict := m.Type == mail.TypeChanges || m.Type == mail.TypeApproval
	isAuditorsTask := m.Type == mail.TypeTask && team.Same(m.From, skills.Auditor)
	return isVerdict || isAuditorsTask
}

// tellIfNoAuditor keeps an agent's hand-back from waiting unnoticed for an auditor that the team does not have.
func tellIfNoAuditor(tx store.Q, req *delivery.Request, handback *mail.Message) error {
	if req.Agent == nil {
		return nil
	}
	auditor, err := team.Get(tx, req.Scope, skills.Auditor)
	if err != nil || auditor != nil {
		return err
	}
	notice := fmt.Sprintf("%s has handed its work back, but the team has no agent %s. "+
		"Read it with `handoff show %s` and answer with `handoff verdict`, or start a reviewer: `handoff start %[2]s=codex`.",
		req.Name(), skills.Auditor, handback.ID)
	return delivery.QueueNotice(tx, mail.Box{Scope: req.Scope, Name: team.User}, nil, notice)
}

// newMessage returns a message that continues the chain of what the caller was last given.
func newMessage(q store.Q, req *delivery.Request, kind, body string) (*mail.Message, error) {
	m := &mail.Message{Type: kind, Body: body, Key: req.RepeatKey, Hops: 1}
	if req.Agent == nil {
		return m, nil
	}
	cause, err := mail.Get(q, req.Agent.Cause)
	if err != nil {
		return nil, err
	}
	if cause != nil {
		m.Cause, m.Hops = cause.ID, cause.Hops+1
	}
	return m, nil
}

// repeatedRound returns the round whose hand-back or verdict this very request has sent, or nil. A new courier may run a request again.
func repeatedRound(req *delivery.Request) (*rounds.Round, error) {
	if req.RepeatKey == "" {
		return nil, nil
	}
	id, err := mail.IDOfKey(req.DB, mail.Box{Scope: req.Scope, Name: req.Name()}, req.RepeatKey)
	if err != nil || id == "" {
		return nil, err
	}
	return rounds.OfMessage(req.DB, req.Scope, id)
}

// resultOf describes a round by its newest message.
func resultOf(ctx context.Context, req *delivery.Request, r *rounds.Round) (Result, error) {
	m, err := req.Show(ctx, cmp.Or(r.Answer, r.Message))
	if err != nil {
		return Result{}, err
	}
	return Result{Message: m, Round: r.Number, Commit: r.Head, Tree: r.Tree}, nil
}
