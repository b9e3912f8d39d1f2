package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/mail"
	"handoff/internal/skills"
	"handoff/internal/store"
	"handoff/internal/team"
)

// Ruling is a verdict to be given.
type Ruling struct {
	Verdict string
	Text    string // the findings, or with an approval what is to be done next
	To      string // whose hand-back it answers; needed only if several wait
}

// Verdict answers the newest hand-back that the auditor has been given. The person may give one in its place.
func Verdict(d *delivery.Desk, ctx context.Context, ruling Ruling) (out Receipt, err error) { //nolint:revive // the shape of a spool.Op
	ruling.Text = strings.TrimSpace(ruling.Text)
	if err := mayRule(d, ruling); err != nil {
		return out, err
	}
	if done, err := repeated(d); err != nil {
		return out, err
	} else if done != nil {
		return receipt(ctx, d, done)
	}
	limit := d.Settings(d.Scope).Loop.MaxRounds
	var r *round
	var ended string
	err = d.DB.Write(func(tx store.Q) (err error) {
		if r, err = awaiting(tx, d, ruling.To); err == nil {
			ended, err = rule(tx, d, r, ruling, limit)
		}
		return err
	})
	if err != nil {
		return out, err
	}
	out, err = receipt(ctx, d, r)
	out.Ended = ended
	return out, err
}

func mayRule(d *delivery.Desk, ruling Ruling) error {
	auditor := d.Agent != nil && !d.Guest && team.Same(d.Agent.Name, skills.Auditor) && team.Same(d.Agent.Scope, d.Scope)
	switch {
	case ruling.Verdict != Approve && ruling.Verdict != Changes:
		return fault.Refuse("unknown verdict %q", ruling.Verdict).Try("use `handoff verdict approve` or `handoff verdict changes TEXT`")
	case !auditor && !d.Person():
		return fault.Refuse("only the agent audit and the user give verdicts").Try("ask for one with `handoff handback REPORT`")
	case ruling.Verdict == Changes && ruling.Text == "":
		return fault.Refuse("a verdict of changes must say which").Try("handoff verdict changes 'HIGH: total() rounds twice'")
	}
	return d.NeedScope()
}

// awaiting picks the round to be judged. One that the auditor has not seen yet is never approved by mistake.
func awaiting(q store.Q, d *delivery.Desk, author string) (*round, error) {
	open, err := store.All(q, scanRound, selectRounds+`AS r WHERE scope = ?1 AND (?2 = '' OR author = ?2)
		AND n > (SELECT coalesce(max(n), 0) FROM rounds WHERE scope = ?1 AND author = r.author AND verdict != '') ORDER BY n DESC`, d.Scope, author)
	if err != nil {
		return nil, err
	}
	var seen []*round
	var authors []string
	var unseen string
	for _, r := range open {
		m, err := mail.Get(q, r.message)
		if err != nil {
			return nil, err
		}
		switch {
		case m == nil || slices.Contains(authors, r.author): // closed and pruned, or overtaken
		case d.Person() || m.State.Reached(mail.Sent):
			seen, authors = append(seen, r), append(authors, r.author)
		default:
			unseen = m.ID
		}
	}
	switch {
	case len(seen) == 1:
		return seen[0], nil
	case len(seen) > 1:
		return nil, fault.Refuse("hand-backs of %s all await a verdict", strings.Join(authors, " and ")).Try("say whose this is with --to NAME")
	case unseen != "":
		return nil, fault.Refuse("the hand-back %s has not reached you yet", unseen).Try("read it with `handoff inbox`")
	}
	return nil, fault.Refuse("no hand-back awaits a verdict").Try("give a directive with `handoff send %s --type task TEXT`", cmp.Or(author, skills.Implementer))
}

// rule records and sends the verdict. One that ends the loop wakes nobody, unless the approved author has yet to report to another agent.
func rule(tx store.Q, d *delivery.Desk, r *round, ruling Ruling, limit int) (ended string, err error) {
	kind, body := mail.TypeChanges, fmt.Sprintf("Changes requested, round %d:\n%s", r.number, ruling.Text)
	approved := fmt.Sprintf("Approved: tree %s. Any further edit needs a new hand-back.", short(r.tree))
	var task *mail.Message
	switch {
	case ruling.Verdict == Approve && ruling.Text == "":
		kind, body, ended = mail.TypeApproval, approved+" There is nothing further to do.", "it is approved, with nothing further"
		if task, err = unreported(tx, r); err != nil {
			return "", err
		} else if task != nil {
			body = fmt.Sprintf("%s %s still waits for your report: handoff reply %s 'TEXT'", approved, task.From, task.ID)
		}
	case ruling.Verdict == Approve:
		kind, body = mail.TypeApproval, approved+"\n\nThe next step:\n"+ruling.Text
	case limit > 0 && r.number >= limit && !d.Person():
		ended = tooManyRounds(r.author, limit)
		body += "\n\nThe loop has ended: " + ended + ". Go on only if the user says so."
		if err := end(tx, r, ended, "The last findings", ruling.Text); err != nil {
			return "", err
		}
	}
	m, err := letter(tx, d, kind, body)
	if err != nil {
		return "", err
	}
	request, err := mail.Get(tx, r.message)
	if err != nil {
		return "", err
	}
	m.ReplyTo, m.Thread, m.Ref = request.ID, request.Thread, request.Ref
	m.Silent, m.Owed = ended != "" && r.author != team.User && task == nil, ended == ""
	if err := d.Post(tx, delivery.Draft{To: r.author, ForceTarget: true}, m); err != nil {
		return "", err
	}
	r.answer = m.ID
	_, err = tx.Exec("UPDATE rounds SET verdict = ?, answer = ? WHERE n = ?", ruling.Verdict, m.ID, r.n)
	return ended, cmp.Or(err, closeUpTo(tx, r))
}

// unreported returns the newest task that the author was given by an agent outside the loop, such as an orchestrator, or nil.
func unreported(q store.Q, r *round) (*mail.Message, error) {
	owed, err := mail.Box{Scope: r.scope, Name: r.author}.Owed(q)
	for _, m := range slices.Backward(owed) {
		if m.Type == mail.TypeTask && m.State.Reached(mail.Sent) && !team.Same(m.From, skills.Auditor) && !team.Same(m.From, team.User) {
			return m, nil
		}
	}
	return nil, err
}

// closeUpTo marks a round's hand-back as answered, and with it the earlier ones that it took the place of.
func closeUpTo(tx store.Q, r *round) error {
	ids, err := store.All(tx, store.Column[string], `SELECT id FROM rounds JOIN messages ON id = message
		WHERE rounds.scope = ? AND author = ? AND rounds.n <= ? AND owed`, r.scope, r.author, r.n)
	for _, id := range ids {
		m, getErr := mail.Get(tx, id)
		if err = cmp.Or(err, getErr); err == nil {
			err = mail.Move(tx, mail.Done, m)
		}
	}
	return err
}
