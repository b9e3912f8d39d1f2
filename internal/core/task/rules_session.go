package task

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// settleTime is how long an agent must be idle before it counts as having stopped.
	settleTime = 3 * time.Second
	// unknownLimit is how long a client is passed over if its limit has no known end.
	unknownLimit = 15 * time.Minute

	waitsForRoom = "it waits for a client's usage limit to reset"
)

// attend looks after the agent that has the task now, and records the step that it needs, if any.
func (p *planner) attend(t *Task, role Role) {
	seat := t.Seat(role)
	session := p.facts.Sessions[seat.Name]
	before := t.Why
	t.Why = Why{}
	if !session.LookAgain.IsZero() {
		p.wakeAt(session.LookAgain)
	}
	if session.PersonActed && len(seat.Unsent) == 0 {
		seat.TakenOver = true
	}
	switch {
	case !seat.Filled:
		p.fill(t, role)
	case session.Activity == Gone:
		p.revive(t, role, session)
	case session.Activity == Limited:
		p.fill(t, role)
	case needsFreshContext(seat, session), session.NeedsSuccessor:
		t.record(Step{Kind: StepLaunch, Role: role, Launch: TakeOver, Client: seat.Client})
	case len(seat.Unsent) > 0:
		t.record(Step{Kind: StepTell, Role: role, Message: seat.Unsent[0]})
	case session.Activity == Asking:
		t.Why = Why{Cause: CauseQuestion, Text: "asks: " + session.Detail, Command: cmp.Or(session.Command, attachCommand(seat))}
		p.noteOnce(t, before, EventAsks)
	case session.Activity == Busy:
		p.watchSilence(t, seat, session)
		p.noteOnce(t, before, EventSilent)
	case seat.TakenOver:
		t.Why = Why{Cause: CauseTakenOver, Text: "you took over in its pane, and it goes on with its next answer", Command: attachCommand(seat)}
	default:
		p.remind(t, role, session)
	}
	seat.HeldByBudget = false
}

func attachCommand(seat *Seat) string { return "handoff attach " + seat.Name }

// noteOnce adds an event for what the task now waits for, unless that is what it waited for before.
func (p *planner) noteOnce(t *Task, before Why, kind EventKind) {
	if t.Why.Text != "" && t.Why != before {
		t.Note(kind, t.Why.String(), p.now)
	}
}

func needsFreshContext(seat *Seat, session Session) bool {
	return session.Activity == Idle && session.ContextFull && !seat.TakenOver
}

// fill gives the seat to the first client that has room. With none, the task waits, and a limited agent goes on at its reset.
func (p *planner) fill(t *Task, role Role) {
	seat := t.Seat(role)
	isNewTask := role == Worker && seat.Client == ""
	client := p.firstWithRoom(p.clientsFor(t, role), isNewTask)
	if client == "" {
		t.Why = Why{Text: waitsForRoom}
		return
	}
	launch := TakeOver
	if seat.Client == "" {
		launch = Fresh
	}
	t.record(Step{Kind: StepLaunch, Role: role, Launch: launch, Client: client})
}

// revive resumes an agent that has died. If its last resumption never came up, a successor gets its brief.
func (p *planner) revive(t *Task, role Role, session Session) {
	seat := t.Seat(role)
	// A launch that failed is tried again, and that is no further death. Nor is an end that a budget brought about.
	if t.Failures == 0 && !seat.HeldByBudget {
		seat.Deaths++
		t.Note(EventDied, joinDetail(seat.Name, session.Detail), p.now)
	}
	if seat.Deaths >= maxDeaths {
		seat.Filled = false
		text := joinDetail(fmt.Sprintf("its %s has died %d times", role, seat.Deaths), session.Detail)
		t.stick(p.run, Why{Cause: CauseDeaths, Text: text}, p.now)
		return
	}
	launch := Resume
	resumeFailed := seat.LastLaunch == Resume && !session.CameUp
	if resumeFailed || t.Failures > 0 {
		launch = TakeOver
	}
	t.record(Step{Kind: StepLaunch, Role: role, Launch: launch, Client: seat.Client})
}

func joinDetail(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + ": " + detail
}

// watchSilence says when a busy agent has long shown no sign of life. Silence is not death, so nothing is ended.
func (p *planner) watchSilence(t *Task, seat *Seat, session Session) {
	if t.Options.SilentAfter == 0 || session.Since.IsZero() {
		return
	}
	if due := session.Since.Add(t.Options.SilentAfter); p.now.Before(due) {
		p.wakeAt(due)
		return
	}
	t.Why = Why{Text: fmt.Sprintf("%s has been silent since %s", seat.Name, session.Since.Local().Format("15:04"))}
}

// remind asks an agent that has stopped for its hand-back or verdict. Its word that it is done counts for nothing.
func (p *planner) remind(t *Task, role Role, session Session) {
	if idle := p.now.Sub(session.Since); idle.Abs() < settleTime {
		p.wakeAt(p.now.Add(settleTime - idle))
		return
	}
	seat := t.Seat(role)
	if seat.Reminders >= maxReminders {
		missing := "a hand-back"
		if role == Reviewer {
			missing = "a verdict"
		}
		text := joinDetail(fmt.Sprintf("its %s keeps stopping without %s", role, missing), session.Detail)
		t.stick(p.run, Why{Cause: CauseNoAnswer, Text: text}, p.now)
		return
	}
	seat.Reminders++
	seat.Unsent = []Message{{Kind: Reminder}}
	t.Note(EventReminded, seat.Name, p.now)
	t.record(Step{Kind: StepTell, Role: role, Message: seat.Unsent[0]})
}

// noteLimits keeps the run's list of the clients that are at their limits.
func (p *planner) noteLimits() {
	maps.DeleteFunc(p.run.Limits, func(_ string, until time.Time) bool { return !p.now.Before(until) })
	for _, t := range p.tasks {
		for _, seat := range []*Seat{&t.Worker, &t.Reviewer} {
			session, client := p.facts.Sessions[seat.Name], ClientName(seat.Client)
			// While a launch is under way, the session may already be another client's.
			if _, known := p.run.Limits[client]; known || isLaunching(t) || session.Activity != Limited {
				continue
			}
			until := session.Resets
			if !until.After(p.now) {
				until = p.now.Add(unknownLimit)
			}
			if p.run.Limits == nil {
				p.run.Limits = map[string]time.Time{}
			}
			p.run.Limits[client] = until
			t.Note(EventLimited, fmt.Sprintf("%s is passed over until %s", client, until.Local().Format("Jan 2 15:04")), p.now)
		}
	}
	for _, until := range p.run.Limits {
		p.wakeAt(until)
	}
}

// clientsFor lists the clients that may fill a seat, the best first.
func (p *planner) clientsFor(t *Task, role Role) []string {
	options := cmp.Or(t.Options, &p.run.Options)
	if role == Worker {
		if t.Client == "" {
			return options.Clients
		}
		return append([]string{t.Client}, options.Clients...)
	}
	var otherVendors, sameVendor []string
	for _, client := range options.Reviewers {
		if ClientName(client) == ClientName(t.Worker.Client) {
			sameVendor = append(sameVendor, client)
		} else {
			otherVendors = append(otherVendors, client)
		}
	}
	return slices.Concat(otherVendors, sameVendor)
}

// firstWithRoom returns the first client that is not at its limit, or "". The quota holds only for a new task.
func (p *planner) firstWithRoom(clients []string, isNewTask bool) string {
	for _, client := range clients {
		name := ClientName(client)
		_, limited := p.run.Limits[name]
		pastQuota := isNewTask && p.run.Quota > 0 && p.facts.WindowUsed[name] >= p.run.Quota
		if !limited && !pastQuota {
			return client
		}
	}
	return ""
}
