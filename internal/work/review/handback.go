package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/project"
	"handoff/internal/storage/store"
)

// Report is what an author says of its work.
type Report struct {
	Text string
	// Dir is where a caller who is no agent works. An agent hands back its lane.
	Dir string `json:"-"`
	// Permitted says that the caller could have run the gate itself, or was let run this command by a person.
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
	Ended   string        `json:"ended"` // why the loop ends here, if it does
	// Closed lists the person's tasks that an approval has closed.
	Closed []string `json:"closed,omitempty"`
	// Reminder names the agents that now wait for the auditor's own report.
	Reminder string `json:"reminder,omitempty"`
}

// Handback sends a report to the auditor, with the facts of the caller's lane and the result of the gate.
func Handback(ctx context.Context, d *delivery.Request, report Report) (out Result, err error) {
	dir, err := workplace(d, report)
	if err != nil {
		return out, err
	}
	if done, err := repeated(d); err != nil {
		return out, err
	} else if done != nil {
		return receipt(ctx, d, done)
	}
	settings, err := settingsAt(dir)
	if err != nil {
		return out, err
	}
	f, err := gather(ctx, d, dir)
	if err != nil {
		return out, err
	}
	// A loop that is getting nowhere ends before the gate has cost any time.
	if _, err := nextRound(d, f, gatePending, report.Text, settings.Loop.MaxRounds); err != nil {
		return out, err
	}
	gate, err := runGate(ctx, d, settings, dir, report)
	if err != nil {
		return out, err
	}
	// What is reviewed must be what is there, and a gate may format or generate files.
	if gate.Command != "" && treeAt(ctx, d.Home, dir) != f.tree {
		if f, err = gather(ctx, d, dir); err != nil {
			return out, err
		}
		f.span.Notes = append(f.span.Notes, "Files changed while the gate ran. These facts are from after it.")
	}
	r, err := nextRound(d, f, gate.state(), report.Text, settings.Loop.MaxRounds)
	if err != nil {
		return out, err
	}
	requests, err := requestsFor(d.DB, r, d.Agent)
	if err != nil {
		return out, err
	}
	asked, err := whatWasAsked(d.DB, requests, d.Agent)
	if err != nil {
		return out, err
	}
	body := strings.TrimSpace(fmt.Sprintf("Hand-back, round %d. Handoff gathered these facts:\n%s\n\n%s", r.number, f.render(gate.Summary()), asked))
	body += reportHeading(r.author) + cmp.Or(strings.TrimSpace(report.Text), "(none)")
	err = d.DB.Write(func(tx store.Q) error {
		if err := post(tx, d, r, body); err != nil {
			return err
		}
		if err := insert(tx, r, gate.state()); err != nil {
			return err
		}
		return saveRequests(tx, r, requests)
	})
	if err != nil {
		return out, err
	}
	out, err = receipt(ctx, d, r)
	out.Gate = gate
	return out, err
}

// workplace returns the folder that the caller hands back, or says why it cannot.
func workplace(d *delivery.Request, report Report) (string, error) {
	if err := d.RequireScope(); err != nil {
		return "", err
	}
	switch {
	case d.IsGuest() || d.Agent == nil && report.Dir == "":
		if heir, _ := team.ByPastSession(d.DB, d.Session); d.Session != "" && heir != nil && heir.Alive(time.Now()) && heir.Session.ID != d.Session {
			return "", fault.Refuse("another session has taken over as %s", heir.Name).WithHint("do no more work here: the user can close this session with /exit")
		}
		return "", fault.Refuse("this session is not an agent of a team, so no verdict could reach it").WithHint("enrol it with `handoff claim impl`")
	case d.Agent == nil:
		return project.Root(report.Dir), nil
	case !team.Same(d.Agent.Scope, d.Scope):
		return "", fault.Refuse("you are %s, and work is handed back within its own scope", d.Agent.Address("")).WithHint("leave out --scope")
	case team.Same(d.Agent.Name, skills.Auditor):
		return "", fault.Refuse("the auditor cannot hand work back to itself").WithHint("answer a hand-back with `handoff verdict approve` or `handoff verdict changes TEXT`")
	}
	dir := delivery.WorkDirFrom(d.Agent, report.Dir)
	if report.Dir != "" && !files.Within(dir, report.Dir) {
		return "", fault.Refuse("a hand-back describes your lane %s, and you are outside it", dir).
			WithHint("run it there, or make this folder your lane with `handoff claim %s`", d.Agent.Name)
	}
	return dir, nil
}

// directivesOf returns the verdicts and the auditor's tasks that a round's author has been given and has not answered.
func directivesOf(q store.Q, r *round) ([]*mail.Message, error) {
	owed, err := mail.Box{Scope: r.scope, Name: r.author}.Owed(q)
	return slices.DeleteFunc(owed, func(m *mail.Message) bool {
		byVerdict := m.Type == mail.TypeChanges || m.Type == mail.TypeApproval
		byAuditor := m.Type == mail.TypeTask && team.Same(m.From, skills.Auditor)
		directs := byVerdict || byAuditor
		return !directs || !m.State.Reached(mail.Sent)
	}), err
}

// tellOfNoAuditor keeps an agent's hand-back from waiting unnoticed for an auditor that the team does not have.
func tellOfNoAuditor(tx store.Q, d *delivery.Request, handback *mail.Message) error {
	auditor, err := team.Get(tx, d.Scope, skills.Auditor)
	if err != nil || auditor != nil || d.Agent == nil {
		return err
	}
	return delivery.QueueNotice(tx, mail.Box{Scope: d.Scope, Name: team.User}, nil, fmt.Sprintf("%s has handed its work back, but the team has no agent %s. "+
		"Read it with `handoff show %s` and answer with `handoff verdict`, or start a reviewer: `handoff start %[2]s=codex`.", d.Name(), skills.Auditor, handback.ID))
}

// post sends the hand-back as the answer to the directives that its author has been given.
func post(tx store.Q, d *delivery.Request, r *round, body string) error {
	directives, err := directivesOf(tx, r)
	if err != nil {
		return err
	}
	m, err := letter(tx, d, mail.TypeHandback, body)
	if err != nil {
		return err
	}
	if n := len(directives); n > 0 {
		m.ReplyTo, m.Thread, m.Ref = directives[n-1].ID, directives[n-1].Thread, directives[n-1].Ref
	}
	m.Owed = true
	if err := d.Post(tx, delivery.Draft{To: skills.Auditor, ForceTarget: true}, m); err != nil {
		return err
	}
	r.message = m.ID
	if err := tellOfNoAuditor(tx, d, m); err != nil {
		return err
	}
	return mail.Move(tx, mail.Done, directives...)
}

// letter returns a message that continues the chain of what the caller was last given.
func letter(q store.Q, d *delivery.Request, kind, body string) (*mail.Message, error) {
	m := &mail.Message{Type: kind, Body: body, Key: d.RepeatKey, Hops: 1}
	if d.Agent == nil {
		return m, nil
	}
	cause, err := mail.Get(q, d.Agent.Cause)
	if cause != nil {
		m.Cause, m.Hops = cause.ID, cause.Hops+1
	}
	return m, err
}

// repeated returns the round whose message or answer this very request has sent, if a new courier runs it again.
func repeated(d *delivery.Request) (*round, error) {
	if d.RepeatKey == "" {
		return nil, nil
	}
	return latest(d.DB, "scope = ?1 AND (SELECT id FROM messages WHERE scope = ?1 AND sender = ?2 AND key = ?3 AND key != '') IN (message, answer)",
		d.Scope, d.Name(), d.RepeatKey)
}

// receipt describes a round by its newest message.
func receipt(ctx context.Context, d *delivery.Request, r *round) (Result, error) {
	m, err := d.Show(ctx, cmp.Or(r.answer, r.message))
	return Result{Message: m, Round: r.number, Commit: r.head, Tree: r.tree}, err
}
