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
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// VerdictOptions is a verdict to be given.
type VerdictOptions struct {
	Verdict string
	Text    string // the findings, or with an approval what is to be done next
	To      string // whose hand-back it answers; needed only if several wait
}

// Verdict answers the newest hand-back that the auditor has been given. The person may give one in its place.
func Verdict(ctx context.Context, d *delivery.Request, ruling VerdictOptions) (out Result, err error) {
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
	var result outcome
	var refusal *fault.Error
	err = d.DB.Write(func(tx store.Q) (err error) {
		if r, err = awaiting(tx, d, ruling.To); err != nil {
			return err
		}
		if ruling.Verdict == Approve && !d.IsPerson() {
			if refusal, err = barApproval(tx, r); refusal != nil || err != nil {
				return err
			}
		}
		result, err = rule(tx, d, r, ruling, limit)
		return err
	})
	if err != nil {
		return out, err
	}
	if refusal != nil {
		return out, refusal
	}
	out, err = receipt(ctx, d, r)
	out.Ended, out.Closed, out.Reminder = result.ended, result.closed, result.reminder
	return out, err
}

func mayRule(d *delivery.Request, ruling VerdictOptions) error {
	auditor := d.Agent != nil && !d.IsGuest() && team.Same(d.Agent.Name, skills.Auditor) && team.Same(d.Agent.Scope, d.Scope)
	switch {
	case ruling.Verdict != Approve && ruling.Verdict != Changes:
		return fault.Refuse("unknown verdict %q", ruling.Verdict).WithHint("use `handoff verdict approve` or `handoff verdict changes TEXT`")
	case !auditor && !d.IsPerson():
		return fault.Refuse("only the agent audit and the user give verdicts").WithHint("ask for one with `handoff handback REPORT`")
	case ruling.Verdict == Changes && ruling.Text == "":
		return fault.Refuse("a verdict of changes must say which").WithHint("handoff verdict changes 'HIGH: total() rounds twice'")
	}
	return d.RequireScope()
}

// awaiting picks the round to be judged. One that the auditor has not seen yet is never approved by mistake.
func awaiting(q store.Q, d *delivery.Request, author string) (*round, error) {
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
		case d.IsPerson() || m.State.Reached(mail.Sent):
			seen, authors = append(seen, r), append(authors, r.author)
		default:
			unseen = m.ID
		}
	}
	switch {
	case len(seen) == 1:
		return seen[0], nil
	case len(seen) > 1:
		return nil, fault.Refuse("hand-backs of %s all await a verdict", strings.Join(authors, " and ")).WithHint("say whose this is with --to NAME")
	case unseen != "":
		return nil, fault.Refuse("the hand-back %s has not reached you yet", unseen).WithHint("read it with `handoff inbox`")
	}
	if r, err := adopt(q, d, author); r != nil || err != nil {
		return r, err
	}
	return nil, fault.Refuse("no hand-back awaits a verdict").WithHint("give a directive with `handoff send %s --type task TEXT`", cmp.Or(author, skills.Implementer))
}

// outcome is what a verdict came to, beside its message.
type outcome struct {
	ended    string   // why the loop ends here, if it does
	closed   []string // the person's tasks
	reminder string   // who waits for the auditor's own report
}

// rule records and sends the verdict. One that ends the loop wakes nobody, unless the approved author has yet to report to another agent.
func rule(tx store.Q, d *delivery.Request, r *round, ruling VerdictOptions, limit int) (out outcome, err error) {
	kind, body := mail.TypeChanges, fmt.Sprintf("Changes requested, round %d:\n%s", r.number, ruling.Text)
	approved := fmt.Sprintf("Approved: tree %s. Any further edit needs a new hand-back.", short(r.tree))
	if r.tree == "" {
		approved = "Approved: your report " + r.message + "."
	}
	var tasks finished
	switch {
	case ruling.Verdict == Approve && ruling.Text == "":
		if tasks, err = finishedBy(tx, r); err != nil {
			return out, err
		}
		kind, body = mail.TypeApproval, approved+" "+cmp.Or(reminders(tasks.author), "There is nothing further to do.")
		out.ended = "it is approved, with nothing further"
		if !d.IsPerson() {
			out.reminder = reminders(tasks.auditor)
		}
	case ruling.Verdict == Approve:
		kind, body = mail.TypeApproval, approved+"\n\nThe next step:\n"+ruling.Text
	case limit > 0 && r.number >= limit && !d.IsPerson():
		out.ended = tooManyRounds(r.author, limit)
		body += "\n\nThe loop has ended: " + out.ended + ". Go on only if the user says so."
		if err := end(tx, r, out.ended, "The last findings", ruling.Text); err != nil {
			return out, err
		}
	}
	m, err := letter(tx, d, kind, body)
	if err != nil {
		return out, err
	}
	handback, err := mail.Get(tx, r.message)
	if err != nil {
		return out, err
	}
	m.ReplyTo, m.Thread, m.Ref = handback.ID, handback.Thread, handback.Ref
	m.Silent, m.Owed = out.ended != "" && r.author != team.User && len(tasks.author) == 0, out.ended == ""
	if err := d.Post(tx, delivery.Draft{To: r.author, ForceTarget: true}, m); err != nil {
		return out, err
	}
	r.answer = m.ID
	if _, err := tx.Exec("UPDATE rounds SET verdict = ?, answer = ? WHERE n = ?", ruling.Verdict, m.ID, r.n); err != nil {
		return out, fmt.Errorf("store the verdict: %w", err)
	}
	if err := closeUpTo(tx, r); err != nil {
		return out, err
	}
	for _, task := range tasks.person {
		out.closed = append(out.closed, task.ID)
	}
	return out, tellPerson(tx, d, r, handback, m, tasks.person)
}

// barApproval returns the refusal of an agent's approval of work that has not passed its gate, or nil.
// Only the person can make a gate run that did not, so the loop then ends and they are told.
func barApproval(tx store.Q, r *round) (refusal *fault.Error, err error) {
	gate, err := gateOf(tx, r)
	if err != nil {
		return nil, err
	}
	switch gate {
	case gateFailed:
		return fault.Refuse("the gate failed on the hand-back %s, which bars approval", r.message).
			WithHint("ask for the fix with `handoff verdict changes TEXT`; only the user can approve it as it is"), nil
	case gateSkipped:
		// As an error this undoes the round, so that the report can still be answered.
		return nil, fault.Refuse("no gate has run on the report %s, which bars approval", r.message).
			WithHint("have it handed back: handoff verdict changes 'Run handoff handback, so that the gate runs'")
	case gateNotRun:
		handback := &mail.Message{ID: r.message}
		if err := mail.LoadBodies(tx, handback); err != nil {
			return nil, err
		}
		_, reason, _ := strings.Cut(handback.Body, notRunLabel)
		reason, _, _ = strings.Cut(reason, "\n")
		why := fmt.Sprintf("%s would approve %s's work, but the gate did not run: %s", skills.Auditor, r.author, reason)
		next := fmt.Sprintf("Mend that and run `handoff send %s 'Hand back again'`, or accept the work without its gate: `handoff verdict approve`.", r.author)
		if err := end(tx, r, why, "What to do", next); err != nil {
			return nil, err
		}
		if err := releaseAuditor(tx, r); err != nil {
			return nil, err
		}
		return fault.Refuse("the gate did not run on the hand-back %s, which bars approval", r.message).
			WithHint("the user has been told; end your turn, and wait for them"), nil
	}
	return nil, nil
}

// releaseAuditor lets the auditor stop with a hand-back unanswered, with no hold and no notice to the author.
func releaseAuditor(tx store.Q, r *round) error {
	if _, err := tx.Exec("UPDATE rounds SET holds = ? WHERE n = ?", maxHolds+1, r.n); err != nil {
		return fmt.Errorf("release the auditor: %w", err)
	}
	return excuse(tx, r.scope, r.author, r.author)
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
