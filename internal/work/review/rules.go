package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/rounds"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
)

// This file holds the decisions of the review loop. They read no store, file or clock.

// maxHolds is how often an agent is kept from stopping before the others are told instead.
const maxHolds = 2

// latestCredible is the latest stored time that is believed. A later one is from before the clock was set back, and so long past.
func latestCredible(now time.Time) time.Time { return now.Add(time.Second) }

// roundNumber returns the number of the round that follows last, which may be nil. An approval or an ended loop starts a new step.
func roundNumber(last *rounds.Round) int {
	if last == nil || last.Verdict == Approve || last.Ended != 0 {
		return 1
	}
	return last.Number + 1
}

// attempt is a new hand-back beside its author's last one.
type attempt struct {
	last           *rounds.Round
	lastGate, gate gateState
	tree           string
	byPerson       bool
	progress       time.Time // A person last steered the team at this time.
	maxRounds      int       // Zero means no limit.
}

// whyLoopEnds returns the reason to refuse a hand-back that is getting nowhere, or "". A person's word lets the same tree
// through again, and so does a gate that had not passed and now ends otherwise.
func (a attempt) whyLoopEnds(now time.Time) string {
	if a.byPerson || a.wasResumed(now) {
		return ""
	}
	gateChanged := a.lastGate != gateClear && a.gate != a.lastGate
	if a.tree == a.last.Tree && !gateChanged {
		return fmt.Sprintf("it has stalled: %s handed back the same tree (%s) as last time, %s",
			a.last.Author, short(a.tree), describeVerdict(a.last.Verdict))
	}
	if a.maxRounds > 0 && roundNumber(a.last) > a.maxRounds {
		return tooManyRounds(a.last.Author, a.maxRounds)
	}
	return ""
}

// wasResumed reports whether the loop had ended and a person has steered the team since.
func (a attempt) wasResumed(now time.Time) bool {
	if a.last.Ended == 0 {
		return false
	}
	return a.progress.UnixMilli() > a.last.Ended || a.last.Ended > latestCredible(now).UnixMilli()
}

func describeVerdict(verdict string) string {
	switch verdict {
	case Approve:
		return "which is approved"
	case Changes:
		return "although changes were asked for"
	}
	return "which has no verdict yet"
}

func tooManyRounds(author string, limit int) string {
	return fmt.Sprintf("%s's step is not approved after %d rounds (the setting review.max_rounds)", author, limit)
}

// checkVerdict refuses a verdict that is incomplete, or whose giver is neither the person nor the scope's auditor.
func checkVerdict(caller delivery.Caller, scope string, options VerdictOptions) error {
	isAgent := caller.Agent != nil && !caller.IsGuest()
	isAuditor := isAgent && team.Same(caller.Agent.Name, skills.Auditor) && team.Same(caller.Agent.Scope, scope)
	if options.isKnown() && !isAuditor && !caller.IsPerson() {
		return fault.Refuse("only the agent audit and the user give verdicts").WithHint("ask for one with `handoff handback REPORT`")
	}
	return options.Check()
}

func (o VerdictOptions) isKnown() bool { return o.Verdict == Approve || o.Verdict == Changes }

// Check refuses a verdict that nobody could act on.
func (o VerdictOptions) Check() error {
	if !o.isKnown() {
		return fault.Refuse("unknown verdict %q", o.Verdict).WithHint("use `handoff verdict approve` or `handoff verdict changes TEXT`")
	}
	if o.Verdict == Changes && strings.TrimSpace(o.Text) == "" {
		return fault.Refuse("a verdict of changes must say which").WithHint("handoff verdict changes 'HIGH: total() rounds twice'")
	}
	return nil
}

// isFinalApproval reports whether the verdict approves the work and gives no next step.
func (o VerdictOptions) isFinalApproval() bool { return o.Verdict == Approve && o.Text == "" }

// answer is what a verdict says to the author.
type answer struct {
	kind, body   string
	ended        string // If the loop ends here, this says why.
	outOfRounds  bool
	silent, owed bool
}

// answerFor words a verdict. One that ends the loop wakes nobody, unless the author has yet to report on one of openTasks.
// With maxRounds at zero, there is no limit.
func answerFor(r *rounds.Round, options VerdictOptions, openTasks []*mail.Message, maxRounds int) answer {
	approved := fmt.Sprintf("Approved: tree %s. Any further edit needs a new hand-back.", short(r.Tree))
	if r.Tree == "" {
		approved = "Approved: your report " + r.Message + "."
	}
	a := answer{kind: mail.TypeApproval}
	switch {
	case options.isFinalApproval():
		a.body = approved + " " + cmp.Or(reminders(openTasks), "There is nothing further to do.")
		a.ended = "it is approved, with nothing further"
	case options.Verdict == Approve:
		a.body = approved + "\n\nThe next step:\n" + options.Text
	default:
		a.kind = mail.TypeChanges
		a.body = fmt.Sprintf("Changes requested, round %d:\n%s", r.Number, options.Text)
		a.outOfRounds = maxRounds > 0 && r.Number >= maxRounds
	}
	if a.outOfRounds {
		a.ended = tooManyRounds(r.Author, maxRounds)
		a.body += "\n\nThe loop has ended: " + a.ended + ". Go on only if the user says so."
	}
	a.owed = a.ended == ""
	a.silent = a.ended != "" && r.Author != team.User && len(openTasks) == 0
	return a
}

// signs are the hints, at the end of the implementer's turn, that it owes a hand-back.
type signs struct {
	saysHandedBack bool
	wroteReport    bool
	ranTools       bool // Any tool call may have merged.
}

// signsOf reads the turn's last message and what was recorded since a time. A hand-back that ended the loop excuses them all.
func signsOf(lastText string, log implementerLog, since int64) signs {
	if log.tried >= since {
		return signs{}
	}
	return signs{
		saysHandedBack: saysHandedBack(lastText),
		wroteReport:    isReport(lastText),
		ranTools:       max(log.ran, log.merging, log.pulled) >= since,
	}
}

func (s signs) claimsHandback() bool { return s.saysHandedBack || s.wroteReport }

// mayReferTo reports whether the claim may be about the last round, if no file has changed since. It is true of a hand-back
// that still awaits its verdict, and a person may ask to hear a report again.
func (s signs) mayReferTo(last *rounds.Round, promptedByPerson bool) bool {
	if last == nil {
		return false
	}
	repeatsReport := !s.saysHandedBack && promptedByPerson
	return last.Verdict == "" || repeatsReport
}

// hasWrittenTo reports whether these routes hold mail for a recipient from a sender or from an inbox file, whose writer is unknown.
func hasWrittenTo(routes []mail.Route, sender, recipient string) bool {
	return slices.ContainsFunc(routes, func(route mail.Route) bool {
		mayBeSender := team.Same(route.From, sender) || team.Same(route.From, team.File)
		return mayBeSender && team.Same(route.To, recipient)
	})
}

// hasWritten reports whether these routes hold any mail from a sender.
func hasWritten(routes []mail.Route, sender string) bool {
	return slices.ContainsFunc(routes, func(route mail.Route) bool { return team.Same(route.From, sender) })
}

// awaitsVerdictOf reports whether the auditor has been given a hand-back, which may be nil, and has not answered it.
func awaitsVerdictOf(auditor string, handback *mail.Message) bool {
	return handback != nil && handback.Owed && team.Same(handback.To, auditor) && handback.State.Reached(mail.Sent)
}
