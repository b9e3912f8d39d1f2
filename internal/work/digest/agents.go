package digest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
)

// addMailAndAgents adds the person's mail, and each agent that its task does not speak for.
func (g *gatherer) addMailAndAgents() error {
	boxes, err := mail.OpenBoxes(g.DB)
	if err != nil {
		return fmt.Errorf("find the mail that waits: %w", err)
	}
	// Describing an agent takes several queries, and says nothing new of one that has no mail or is at work.
	var withMail []*team.Agent
	for _, box := range boxes {
		if !team.Same(box.Scope, g.Scope) || team.Same(box.Name, team.User) {
			continue
		}
		a := g.byName[strings.ToLower(box.Name)]
		if a == nil {
			g.need(Unreachable, box.Name, "mail waits for it, and no agent has this name", plain.Shell("handoff", "log", "--agent", box.Name))
		} else if a.State != team.Busy {
			withMail = append(withMail, a)
		}
	}
	status, err := g.Describe(withMail)
	if err != nil {
		return err
	}
	if status.Halt != "" {
		g.need(Held, "team", "is halted: "+status.Halt, "handoff resume")
	}
	for _, untrusted := range status.Untrusted {
		g.need(Untrusted, "settings", untrusted, "handoff trust")
	}
	if err := g.addPersonsMail(status); err != nil {
		return fmt.Errorf("read your mail: %w", err)
	}
	g.addAgents(status.Agents)
	for _, gate := range status.Gates {
		if gate.Quiet(g.Now()) {
			g.work(Work{Name: "gate", Text: gate.Describe(g.Now()), Busy: true})
		}
	}
	return nil
}

// addAgents adds the agents. described has those whose mail waits, and those of other hosts.
func (g *gatherer) addAgents(described []delivery.AgentStatus) {
	var gone []string
	for _, a := range g.agents {
		var status delivery.AgentStatus
		if i := slices.IndexFunc(described, func(s delivery.AgentStatus) bool { return s.Name == a.Name }); i >= 0 {
			status = described[i]
		}
		t := g.seats[strings.ToLower(a.Name)]
		switch {
		case t != nil && !t.Borrowed && a.State == team.Gone:
			// The scheduler brings it back, or its task is stuck.
		case g.addNeedOf(a, status):
		case a.State == team.Gone:
			gone = append(gone, a.Name)
		case t == nil || g.isLeftUnsaid(t, a):
			g.work(g.describe(a))
		}
	}
	for _, remote := range described {
		if mail.Host(remote.Name) != "" && remote.State != team.Gone {
			text := string(remote.State) + ", " + plain.Age(g.Now().Sub(remote.Since.Time))
			g.work(Work{Name: remote.Name, Text: text, Busy: remote.State == team.Busy, Since: remote.Since.UTC()})
		}
	}
	if len(gone) > 0 {
		g.work(Work{Name: "gone", Text: strings.Join(gone, ", "), Command: "handoff restore"})
	}
}

// isLeftUnsaid reports whether an agent has last words that matter, and that the line of its task does not show.
func (g *gatherer) isLeftUnsaid(t *task.Task, a *team.Agent) bool {
	if a.State != team.Idle || a.Turn.LastWords == "" {
		return false
	}
	if g.agentAtWorkOn(t) == a {
		return t.NeedsPerson() && t.Why.Cause != task.CauseQuestion
	}
	return t.Borrowed || QuestionEnd(a.Turn.LastWords) > 0
}

// addNeedOf adds what keeps an agent from working or from its mail, and reports whether anything does.
func (g *gatherer) addNeedOf(a *team.Agent, status delivery.AgentStatus) bool {
	attach := plain.Shell("handoff", "attach", a.Name)
	if a.Pane.ID == "" {
		attach = "handoff status" // It has no pane to go to.
	}
	restore := plain.Shell("handoff", "restore", a.Name)
	stall := g.Stall(a, g.Scope)
	// A stall's text goes on with its remedy, which the command stands for.
	cause, _, _ := strings.Cut(stall.Text, "; ")
	canBeRung := a.State == team.Idle && g.StopReason(g.Scope) == "" && !g.isOverBudget(a)
	switch {
	case a.Pane.ID != "" && g.offered[attach]:
		// Its task says so already.
	case a.State == team.Blocked:
		g.need(Dialog, a.Name, cmp.Or(cause, "a dialog is open in its pane"), attach)
	case a.State == team.Limited && delivery.NeedsPolling(a):
		g.need(Dialog, a.Name, "is at its usage limit, and a dialog asks what to do", attach)
	case stall.Text != "":
		g.need(Unreachable, a.Name, cause, cmp.Or(stall.Fix, "handoff doctor"))
	case a.State == team.Gone && status.Unread > 0:
		g.need(Unreachable, a.Name, "has no session, and "+plain.Count(status.Unread, "unread message"), restore)
	case a.State == team.Gone && status.Owes > 0:
		g.need(Unreachable, a.Name, "has no session, and "+plain.Count(status.Owes, "open request"), restore)
	case a.State == team.Gone && a.CutOff:
		g.need(Unreachable, a.Name, "was cut off in the middle of its work", restore)
	case canBeRung && status.Held != "":
		g.need(Unreachable, a.Name, "cannot get its mail: "+status.Held, attach)
		return a.Turn.LastWords == "" // Its last words still show.
	default:
		return false
	}
	return true
}

// isOverBudget reports whether a budget has stopped the agent's task. That holds its mail too, and has a line of its own.
func (g *gatherer) isOverBudget(a *team.Agent) bool {
	t := g.seats[strings.ToLower(a.Name)]
	return t != nil && t.Why.Cause == task.CauseBudget
}

// describe returns the line of a live agent.
func (g *gatherer) describe(a *team.Agent) Work {
	now := g.Now()
	age := plain.Age(now.Sub(a.Since))
	w := Work{Name: a.Name, Text: string(a.State) + ", " + age, Since: a.Since.UTC()}
	switch {
	case a.State == team.Idle && a.Session.HasJob:
		w.Text, w.Words = "runs a job, "+age, a.Turn.LastWords
	case a.State == team.Idle:
		w.Words = a.Turn.LastWords
	case a.State == team.Limited && a.Limit.Resets.After(now):
		w.Text = a.Client + ", at its usage limit until " + plain.FutureTime(a.Limit.Resets, now)
	case a.State == team.Limited:
		w.Text = a.Client + ", at its usage limit, " + age
	default:
		w.Text, w.Busy = a.Client+", "+w.Text, true
	}
	if a.State == team.Limited {
		w.Command = g.commandToTakeOver(a)
	}
	return w
}

// commandToTakeOver returns the command that gives an agent's work to another client, or "" if no other is installed.
func (g *gatherer) commandToTakeOver(a *team.Agent) string {
	for _, c := range clients.ForUnattendedWork() {
		other := c.Traits()
		if _, err := g.Env.Find(other.Program[0]); err == nil && other.Name != a.Client {
			return plain.Shell("handoff", "next", a.Name, "--launch", "--client", other.Name)
		}
	}
	return ""
}
