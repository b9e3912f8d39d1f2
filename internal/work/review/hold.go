package review

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/rounds"
	"handoff/internal/core/team"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/work/fileinbox"
)

// gitTimeout bounds what a hook spends on git.
const gitTimeout = 3 * time.Second

// Hold is the hook handler that keeps the loop from stopping unnoticed. It returns the words that keep an agent's turn going,
// or "". They have no <, > or &, which Codex would escape. On any error it holds nobody.
func Hold(ctx context.Context, service *delivery.Service, a *team.Agent, e client.Event, _ int) (string, error) {
	h := holder{Service: service, agent: a, now: service.Now()}
	isImplementer := team.Same(a.Name, skills.Implementer)
	switch e.Kind {
	case client.Started, client.Prompted: // A session that claims the name later has started before, so a prompt counts too.
		if isImplementer {
			return "", recordBase(ctx, h.DB, a, h.now)
		}
	case client.ToolsDone:
		if isImplementer {
			return "", recordToolCalls(h.DB, a, e, h.now)
		}
	case client.Stopping:
		switch {
		case h.Home.Halted(a.Scope) != "":
			return "", nil
		case isImplementer:
			return h.holdImplementer(ctx, e.LastText)
		case team.Same(a.Name, skills.Auditor):
			return h.holdAuditor()
		}
	}
	return "", nil
}

// holder judges one agent that is about to stop.
type holder struct {
	*delivery.Service
	agent *team.Agent
	now   time.Time
}

func (h holder) holdImplementer(ctx context.Context, lastText string) (string, error) {
	a := h.agent
	log, err := readImplementerLog(h.DB, a.Scope, h.now)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	lapse, err := h.lapse(ctx, lastText, log)
	if err != nil {
		return "", err
	}
	if lapse == "" {
		return "", h.settleIfTurnGoesOn()
	}
	holds := log.holdsSince(log.unsettledSince(a))
	if holds >= maxHolds {
		return "", h.DB.Write(func(tx store.Q) error {
			if err := setTime(tx, a.Scope, columnSettled, h.Now()); err != nil {
				return err
			}
			return h.giveUp(tx, a.Name, lapse+", but handed nothing back", team.User, skills.Auditor)
		})
	}
	err = h.DB.Write(func(tx store.Q) error {
		if err := setTime(tx, a.Scope, columnHeld, h.now); err != nil {
			return err
		}
		if err := setColumn(tx, a.Scope, columnHolds, holds+1); err != nil {
			return err
		}
		return h.logHold(tx, lapse)
	})
	if err != nil {
		return "", err
	}
	return "handoff: you " + lapse + ", but audit has been sent nothing, and cannot see your chat. Run now: handoff handback 'REPORT'. " +
		"If there is nothing to review, tell it so: handoff send audit 'TEXT'.", nil
}

// settleIfTurnGoesOn starts the accounting afresh if queued mail may keep this turn going. What the implementer has sent
// so far must not excuse what it does then.
func (h holder) settleIfTurnGoesOn() error {
	count, err := delivery.Box(h.agent).Count(h.DB)
	if err != nil || count.Queued == 0 {
		return err
	}
	return setTime(h.DB, h.agent.Scope, columnSettled, h.Now())
}

// lapse says what the implementer did that calls for a hand-back which it has not sent, or is "".
// It asks the cheap questions first, since it runs at the end of every turn.
func (h holder) lapse(ctx context.Context, lastText string, log implementerLog) (string, error) {
	since := log.unsettledSince(h.agent)
	seen := signsOf(lastText, log, since)
	if !seen.claimsHandback() && !seen.ranTools {
		return "", nil
	}
	excused, err := h.isImplementerExcused(since)
	if err != nil || excused {
		return "", err
	}
	if seen.ranTools {
		merged, err := h.hasMergedUnapproved(ctx, log, since)
		if merged {
			return "merged to the integration branch", nil
		}
		// A claim can still be judged when git fails.
		if !seen.claimsHandback() {
			return "", err
		}
	}
	last, err := rounds.Last(h.DB, h.agent.Scope, h.agent.Name)
	if err != nil {
		return "", err
	}
	promptedByPerson := h.agent.Cause == ""
	if seen.mayReferTo(last, promptedByPerson) && !isEditedSince(ctx, h.Home, last) {
		return "", nil
	}
	if seen.saysHandedBack {
		return "said " + strconv.Quote(marker), nil
	}
	return "wrote a report in chat", nil
}

// isImplementerExcused reports whether the team has no auditor, the implementer has sent mail, or its hand-back is still running.
func (h holder) isImplementerExcused(since int64) (bool, error) {
	auditor, err := team.Get(h.DB, h.agent.Scope, skills.Auditor)
	if err != nil {
		return false, err
	}
	if auditor == nil {
		return true, nil
	}
	routes, err := h.routesSince(since, skills.Auditor)
	if err != nil {
		return false, err
	}
	if hasWritten(routes, h.agent.Name) || hasWrittenTo(routes, h.agent.Name, skills.Auditor) {
		return true, nil
	}
	gateRuns, _ := lane.GateIn(h.Home, delivery.LaneDir(h.agent))
	return gateRuns, nil
}

// routesSince returns who has written to whom since a time. Text that still waits in the recipient's inbox file counts too.
func (h holder) routesSince(since int64, recipient string) ([]mail.Route, error) {
	from := time.UnixMilli(since)
	// Text moves from the file to the store, so looking in this order misses none on its way.
	if fileinbox.HasPendingText(h.Home, team.Key{Scope: h.agent.Scope, Name: recipient}, from) {
		return []mail.Route{{From: team.File, To: recipient}}, nil
	}
	return mail.RecentRoutes(h.DB, h.agent.Scope, from, latestCredible(h.Now()))
}

// isEditedSince reports whether the files are known to differ from a round's tree.
func isEditedSince(ctx context.Context, h home.Home, r *rounds.Round) bool {
	tree := treeAt(ctx, h, r.Dir)
	return tree != "" && tree != r.Tree
}

func (h holder) holdAuditor() (string, error) {
	if h.agent.Cause == "" { // A person prompted this turn.
		return "", nil
	}
	r, handback, err := h.unansweredRound()
	if err != nil || r == nil {
		return "", err
	}
	routes, err := h.routesSince(max(h.agent.Turn.Began.UnixMilli(), handback.Created.UnixMilli()), r.Author)
	if err != nil || hasWrittenTo(routes, h.agent.Name, r.Author) {
		return "", err
	}
	lapse := "stopped with no verdict on the hand-back " + r.Message
	givesUp := r.Holds >= maxHolds
	err = h.DB.Write(func(tx store.Q) error {
		if err := rounds.SaveHolds(tx, r, r.Holds+1); err != nil {
			return err
		}
		if givesUp {
			return h.giveUp(tx, r.Author, lapse, team.User) // The author gets the usual notice of an unanswered request.
		}
		return h.logHold(tx, lapse)
	})
	if err != nil || givesUp {
		return "", err
	}
	return fmt.Sprintf("handoff: %s is waiting for your verdict on the hand-back %s, and cannot see your chat. "+
		"Run now: handoff verdict changes 'FINDINGS', or: handoff verdict approve", r.Author, r.Message), nil
}

// unansweredRound returns the newest round that waits for the auditor and has not been given up on, or nil.
func (h holder) unansweredRound() (*rounds.Round, *mail.Message, error) {
	latest, err := rounds.LastOfEachAuthor(h.DB, h.agent.Scope)
	if err != nil {
		return nil, nil, err
	}
	for _, r := range latest {
		if r.Holds > maxHolds {
			continue
		}
		handback, err := mail.Get(h.DB, r.Message)
		if err != nil {
			return nil, nil, err
		}
		if awaitsVerdictOf(h.agent.Name, handback) {
			return r, handback, nil
		}
	}
	return nil, nil, nil
}

// logHold writes the line that Pane Handoff's hook wrote.
func (h holder) logHold(tx store.Q, lapse string) error {
	a := h.agent
	line := fmt.Sprintf("[enforce-handback] BLOCKED scope=%s session=%.8s reason=%s %s", a.Scope, a.Session.ID, a.Name, lapse)
	return fileinbox.Log(tx, a.Scope, line)
}

// giveUp tells others that holding the agent has not helped.
func (h holder) giveUp(tx store.Q, author, lapse string, others ...string) error {
	if err := suppressNotices(tx, h.agent.Scope, author, others...); err != nil {
		return err
	}
	text := fmt.Sprintf("The review loop is waiting: %s %s, and was reminded %d times in vain.", h.agent.Name, lapse, maxHolds)
	for _, name := range others {
		if err := delivery.QueueNotice(tx, mail.Box{Scope: h.agent.Scope, Name: name}, nil, text); err != nil {
			return err
		}
	}
	return nil
}
