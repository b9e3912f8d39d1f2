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
	"handoff/internal/core/rounds"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// VerdictOptions are a verdict to be given.
type VerdictOptions struct {
	Verdict string
	Text    string // This is the findings, or with an approval the next step.
	To      string // This names whose hand-back it answers, and is needed only if several wait.
}

// Verdict answers the newest hand-back that the auditor has been given. The person may give one in its place.
func Verdict(ctx context.Context, req *delivery.Request, options VerdictOptions) (Result, error) {
	options.Text = strings.TrimSpace(options.Text)
	if err := checkVerdict(req.Caller, req.Scope, options); err != nil {
		return Result{}, err
	}
	if err := req.RequireScope(); err != nil {
		return Result{}, err
	}
	r, err := repeatedRound(req)
	if err != nil {
		return Result{}, err
	}
	if r != nil {
		return resultOf(ctx, req, r)
	}
	maxRounds := req.Settings(req.Scope).Loop.MaxRounds
	if req.IsPerson() {
		maxRounds = 0 // The person may ask for changes as often as they like.
	}
	var outcome verdictOutcome
	var refusal *fault.Error // Unlike an error, this refusal lets the transaction commit.
	err = req.DB.Write(func(tx store.Q) (err error) {
		if r, err = roundToJudge(tx, req, options.To); err != nil {
			return err
		}
		if options.Verdict == Approve && !req.IsPerson() {
			if refusal, err = checkGate(tx, r, req.Now()); err != nil || refusal != nil {
				return err
			}
		}
		outcome, err = giveVerdict(tx, req, r, options, maxRounds)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	if refusal != nil {
		return Result{}, refusal
	}
	result, err := resultOf(ctx, req, r)
	result.Ended, result.Closed, result.Reminder = outcome.ended, outcome.closed, outcome.reminder
	return result, err
}

// roundToJudge picks the round that a verdict answers. One that the auditor has not seen yet is never approved by mistake.
func roundToJudge(tx store.Q, req *delivery.Request, author string) (*rounds.Round, error) {
	unjudged, err := rounds.Unjudged(tx, req.Scope, author)
	if err != nil {
		return nil, err
	}
	var seen []*rounds.Round
	var authors []string
	var unseenID string
	for _, r := range unjudged {
		handback, err := mail.Get(tx, r.Message)
		if err != nil {
			return nil, err
		}
		switch {
		case handback == nil: // It was closed, and has been pruned.
		case slices.Contains(authors, r.Author): // A newer hand-back has taken its place.
		case req.IsPerson() || handback.State.Reached(mail.Sent):
			seen = append(seen, r)
			authors = append(authors, r.Author)
		default:
			unseenID = handback.ID
		}
	}
	switch {
	case len(seen) == 1:
		return seen[0], nil
	case len(seen) > 1:
		return nil, fault.Refuse("hand-backs of %s all await a verdict", strings.Join(authors, " and ")).
			WithHint("say whose this is with --to NAME")
	case unseenID != "":
		return nil, fault.Refuse("the hand-back %s has not reached you yet", unseenID).WithHint("read it with `handoff inbox`")
	}
	r, err := startInformalRound(tx, req, author)
	if err != nil || r != nil {
		return r, err
	}
	return nil, fault.Refuse("no hand-back awaits a verdict").
		WithHint("give a directive with `handoff send %s --type task TEXT`", cmp.Or(author, skills.Implementer))
}

// verdictOutcome holds the fields of Result that only a verdict has.
type verdictOutcome struct {
	ended, reminder string
	closed          []string
}

// giveVerdict records a verdict, sends it to the author, and closes the person's tasks that it completes.
func giveVerdict(tx store.Q, req *delivery.Request, r *rounds.Round, options VerdictOptions, maxRounds int) (verdictOutcome, error) {
	var tasks finishedTasks
	if options.isFinalApproval() {
		var err error
		if tasks, err = tasksFinishedBy(tx, r); err != nil {
			return verdictOutcome{}, err
		}
	}
	a := answerFor(r, options, tasks.author, maxRounds)
	if a.outOfRounds {
		if err := endLoop(tx, r, ending{why: a.ended, heading: "The last findings", text: options.Text}, req.Now()); err != nil {
			return verdictOutcome{}, err
		}
	}
	handback, err := mail.Get(tx, r.Message)
	if err != nil {
		return verdictOutcome{}, err
	}
	m, err := sendAnswer(tx, req, r, handback, a)
	if err != nil {
		return verdictOutcome{}, err
	}
	r.Verdict, r.Answer = options.Verdict, m.ID
	if err := rounds.SaveVerdict(tx, r); err != nil {
		return verdictOutcome{}, err
	}
	if err := closeHandbacks(tx, r); err != nil {
		return verdictOutcome{}, err
	}
	if err := closePersonsTasks(tx, req, r, handback, m, tasks.person); err != nil {
		return verdictOutcome{}, err
	}
	outcome := verdictOutcome{ended: a.ended, closed: idsOf(tasks.person)}
	if !req.IsPerson() {
		outcome.reminder = reminders(tasks.auditor)
	}
	return outcome, nil
}

func sendAnswer(tx store.Q, req *delivery.Request, r *rounds.Round, handback *mail.Message, a answer) (*mail.Message, error) {
	m, err := newMessage(tx, req, a.kind, a.body)
	if err != nil {
		return nil, err
	}
	m.ReplyTo, m.Thread, m.Ref = handback.ID, handback.Thread, handback.Ref
	m.Silent, m.Owed = a.silent, a.owed
	if err := req.Post(tx, delivery.Draft{To: r.Author, ForceTarget: true}, m); err != nil {
		return nil, err
	}
	return m, nil
}

// closeHandbacks marks a round's hand-back as answered, and with it the earlier ones that it took the place of.
func closeHandbacks(tx store.Q, r *rounds.Round) error {
	ids, err := rounds.HandbacksUpTo(tx, r)
	if err != nil {
		return err
	}
	handbacks, err := mail.GetAll(tx, ids)
	if err != nil {
		return err
	}
	open := slices.DeleteFunc(handbacks, func(m *mail.Message) bool { return !m.Owed })
	return mail.Move(tx, mail.Done, open...)
}

// checkGate returns the refusal of an agent's approval of work that has not passed its gate, or nil.
func checkGate(tx store.Q, r *rounds.Round, now time.Time) (refusal *fault.Error, err error) {
	gate, err := rounds.GateOf(tx, r)
	if err != nil {
		return nil, err
	}
	switch gateState(gate) {
	case gateFailed:
		return fault.Refuse("the gate failed on the hand-back %s, which bars approval", r.Message).
			WithHint("ask for the fix with `handoff verdict changes TEXT`; only the user can approve it as it is"), nil
	case gateSkipped:
		// Returned as an error, this rolls the informal round back, so that the report can still be answered.
		return nil, fault.Refuse("no gate has run on the report %s, which bars approval", r.Message).
			WithHint("have it handed back: handoff verdict changes 'Run handoff handback, so that the gate runs'")
	case gateNotRun:
		if err := endForGateNotRun(tx, r, now); err != nil {
			return nil, err
		}
		return fault.Refuse("the gate did not run on the hand-back %s, which bars approval", r.Message).WithHint(waitForUser), nil
	}
	return nil, nil
}

// endForGateNotRun ends the loop and tells the person, since only they can make the gate run.
func endForGateNotRun(tx store.Q, r *rounds.Round, now time.Time) error {
	handback := &mail.Message{ID: r.Message}
	if err := mail.LoadBodies(tx, handback); err != nil {
		return err
	}
	_, reason, _ := strings.Cut(handback.Body, notRunLabel)
	reason, _, _ = strings.Cut(reason, "\n")
	err := endLoop(tx, r, ending{
		why:     fmt.Sprintf("%s would approve %s's work, but the gate did not run: %s", skills.Auditor, r.Author, reason),
		heading: "What to do",
		text: fmt.Sprintf("Mend that and run `handoff send %s 'Hand back again'`, "+
			"or accept the work without its gate: `handoff verdict approve`.", r.Author),
	}, now)
	if err != nil {
		return err
	}
	// The auditor may now stop with the hand-back unanswered, with no hold and no notice to the author.
	if err := rounds.SaveHolds(tx, r, maxHolds+1); err != nil {
		return err
	}
	return suppressNotices(tx, r.Scope, r.Author, r.Author)
}
