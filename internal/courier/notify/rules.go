package notify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/desktop"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
)

// This file holds the rules of what the person is told. They read no store, file or clock.

const (
	// dialogGrace is how long a dialog stays open before the person is told. One who is present answers sooner.
	dialogGrace = 2 * time.Second
	// newsTime is how long mail, or an event of a task, is worth a notification.
	newsTime = 24 * time.Hour
	// maxLookBack is how many changes of mail, and how many events of tasks, a new courier goes over.
	maxLookBack = 2000
	// maxSeparate is how many events of one kind and scope are shown one by one. More become a single notification.
	maxSeparate = 5
)

// event is something that the person should hear of, once.
type event struct {
	kind, scope string // The kind is a word of the setting notifications.mute.
	title, text string
	command     string    // The command, if any, follows the text and is never cut.
	key         string    // The key is the same for as long as it is the same event.
	until       time.Time // The key is kept until then. With no time, it is kept while the event is listed.
}

func haltEvent(scope, reason string) event {
	return event{kind: "halt", scope: scope, key: "halt " + scope, title: "the team is halted", text: reason}
}

// isHaltWritten reports whether a halt's file is complete. A new, empty one may be waiting for its reason.
func isHaltWritten(size int64, modified, now time.Time) bool {
	return size > 0 || now.Sub(modified).Abs() > time.Second
}

// dialogEvent reports false unless the agent has been waiting at a dialog for a while.
func dialogEvent(a *team.Agent, now time.Time) (event, bool) {
	if a.State != team.Blocked || now.Sub(a.Since) < dialogGrace {
		return event{}, false
	}
	return event{
		kind:  "blocked",
		scope: a.Scope,
		key:   fmt.Sprint("blocked ", a.Address(""), " ", a.Since.UnixMilli()),
		title: a.Name + " needs you",
		text:  "a dialog is open; `handoff focus " + a.Name + "`",
	}, true
}

// limitEvent reports false unless the agent is at its usage limit. The event lasts through retries that meet the same limit.
func limitEvent(a *team.Agent, told *record, now time.Time) (event, bool) {
	key := "limited " + a.Address("")
	isRetrying := a.Limit.Count > 0 && told.has(key)
	if a.State != team.Limited && !isRetrying {
		return event{}, false
	}
	text := "`handoff next " + a.Name + " --client CLIENT --replace` hands its work to another"
	if a.Limit.Resets.After(now) {
		text = "until " + plain.FutureTime(a.Limit.Resets, now) + "; " + text
	}
	return event{kind: "limited", scope: a.Scope, key: key, title: a.Name + " hit its usage limit", text: text}, true
}

func staleBoxEvent(box mail.Box, count int, staleAfter time.Duration) event {
	return event{
		kind:  "stale",
		scope: box.Scope,
		key:   strings.ToLower("stale " + box.Scope + "/" + box.Name),
		title: "mail for " + box.Name + " is stale",
		text:  fmt.Sprintf("%d unread for over %s; `handoff status` says why", count, plain.Age(staleAfter)),
	}
}

// findings are the events that hold at one moment.
type findings struct {
	events  []event
	dueSoon bool // Time alone will bring another event before an idle notifier's next round.
}

func (f *findings) add(e event) { f.events = append(f.events, e) }

// addStaleHost judges the mail that has not reached another host. With staleAfter at zero, none is ever stale.
func (f *findings) addStaleHost(pending mail.PendingReceipt, staleAfter time.Duration, now time.Time) {
	if staleAfter <= 0 {
		return
	}
	if left := staleAfter - now.Sub(pending.Oldest); left > 0 {
		f.dueSoon = f.dueSoon || left < idleInterval
		return
	}
	f.add(event{
		kind:  "stale",
		scope: pending.Scope,
		key:   strings.ToLower("stale " + pending.Scope + "/@" + pending.Host),
		title: "mail for host " + pending.Host + " is stale",
		text:  "it has not arrived in " + plain.Age(staleAfter) + "; `handoff relay status` says why",
	})
}

// mailEvent reports false for mail that is no news to the person. An event with no text is to show the message's body.
func mailEvent(m *mail.Message, now time.Time) (event, bool) {
	e := event{scope: m.Scope, key: "mail " + m.ID, until: m.Created.Add(newsTime)}
	switch {
	case m.State == mail.Dead:
		e.kind, e.title = "dead", "mail for "+m.To+" could not be delivered"
		e.text = "`handoff retry " + m.ID + "` tries again"
		e.key = fmt.Sprint("dead ", m.ID, " ", m.Rev)
		e.until = m.Updated.Add(newsTime)
	case m.Type == mail.TypeApproval:
		e.kind, e.title = "approval", m.From+" approved"
	case team.Same(m.To, team.User) && m.State == mail.Queued && !m.Silent:
		e.kind, e.title = "mail", m.Type+" from "+m.From
		if mail.Host(m.From) != "" { // Mail from another host is news however long it was on its way.
			e.until = now.Add(newsTime)
		}
	default:
		return event{}, false
	}
	return e, !e.until.Before(now)
}

// notesFor turns new events into notifications. It leaves out those that are muted, and merges a burst into one.
func notesFor(events []event, settings settingsOf) []desktop.Note {
	type group struct{ scope, kind string }
	count := map[group]int{}
	for _, e := range events {
		count[group{e.scope, e.kind}]++
	}
	merged := map[group]bool{}
	var notes []desktop.Note
	for _, e := range events {
		g, wanted := group{e.scope, e.kind}, settings(e.scope).Notifications
		if merged[g] || wanted.Via == "off" || slices.Contains(wanted.Mute, e.kind) {
			continue
		}
		if count[g] > maxSeparate {
			e.title = fmt.Sprintf("%s, and %d more like it", e.title, count[g]-1)
			merged[g] = true
		}
		text := redactedLine(withoutURL(e.text, wanted.URL), 200)
		if e.command != "" {
			text += "; run `" + redactedLine(e.command, 300) + "`"
		}
		notes = append(notes, desktop.Note{Event: e.kind, Scope: e.scope, Title: redactedLine("handoff "+e.scope+": "+e.title, 160), Text: text})
	}
	return notes
}

// redactedLine clears a text of secrets, since a notification shows on a locked screen and may go to a push service.
// It redacts before it cuts, because half a secret has no known shape.
func redactedLine(text string, limit int) string {
	return plain.Line(redact.Plain(text), limit)
}
