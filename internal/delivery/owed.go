package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/mail"
	"handoff/internal/store"
	"handoff/internal/team"
)

// What a request's sender has been told. It hears each reason once in a row.
const (
	toldStopped = "ended its turn"
	toldLimited = "hit its usage limit"
	toldGone    = "has exited"
)

// tellOfSilence tells those who are owed an answer that the agent has stopped, hit its limit or died without giving one.
func (o *Office) tellOfSilence(tx store.Q, a *team.Agent) error {
	var reason, outlook string
	switch {
	case a.State == team.Gone:
		reason, outlook = toldGone, "Its next session will be given the request."
	case askedOfLimit(a):
		reason, outlook = toldLimited, "It waits for the person to answer its dialog. To move its work now: handoff next "+a.Name+" --launch --client CLIENT"
	case a.State == team.Limited:
		reason, outlook = toldLimited, "It will be woken when the limit ends. To move its work now: handoff next "+a.Name+" --replace --client CLIENT"
	case a.State == team.Idle && since(a.Since) >= settleTime:
		if count, err := Box(a).Count(tx); err != nil || count.Loud+count.Sent > 0 && a.Held == "" {
			return err // it is about to be woken, perhaps by the answer that it stopped for
		}
		reason, outlook = toldStopped, "The request stays open; remind it if you still need the answer."
	default:
		return nil
	}
	owed, err := Box(a).Owed(tx)
	if err != nil || len(owed) == 0 {
		return err
	}
	awaited, err := Box(a).Awaited(tx)
	for _, m := range owed {
		sender := splitAddress(m.From, m.Scope)
		stoppedAfterIt := m.State == mail.Read || m.State == mail.Delivered && a.Turn.Interrupted
		if m.Told == reason || m.State == mail.Dead || reason == toldStopped && (!stoppedAfterIt || passedOn(m, awaited)) || sender == Box(a) {
			continue
		}
		err = cmp.Or(err, mail.NoteTold(tx, m, reason),
			Tell(tx, sender, m, fmt.Sprintf("%s %s without answering your %s %s. %s", a.Address(sender.Scope), reason, m.Type, m.ID, outlook)))
	}
	return err
}

// passedOn reports whether an agent that has stopped is only waiting for a third agent, which it has asked since it was
// asked itself. That one's answer, or the notice that none comes, wakes it again.
func passedOn(request *mail.Message, awaited []*mail.Message) bool {
	return slices.ContainsFunc(awaited, func(m *mail.Message) bool {
		return m.Created.After(request.Created.Time) && m.Told == "" && m.State != mail.Dead && m.To != team.User && m.To != request.From
	})
}

// SenderName returns the name of a message's sender, without its scope and host.
func SenderName(m *mail.Message) string {
	name, _, _ := strings.Cut(m.From, "@")
	return name[strings.LastIndexByte(name, '/')+1:]
}

// ToldOfLimit reports whether the last word to a request's sender was that its recipient hit a usage limit.
func ToldOfLimit(request *mail.Message) bool { return request.Told == toldLimited }
