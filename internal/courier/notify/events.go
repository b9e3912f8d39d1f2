package notify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
)

const (
	// dialogTime is how long a dialog stays open before it is news: a person who is there answers sooner.
	dialogTime = 2 * time.Second
	// newsTime is how long mail is worth a notification.
	newsTime = 24 * time.Hour
	// lookBack is how many changes of mail a new courier goes over.
	lookBack = 2000
)

// event is something that the person should hear of, once.
type event struct {
	kind, scope string
	title, text string
	key         string    // the same for as long as it is the same event
	until       time.Time // how long the key is kept; if zero, until the event is no longer listed
}

// events lists what holds now and the mail that has changed. ripening says that more may come of time alone.
func (l *lookout) events(ctx context.Context, agents []*team.Agent, settings func(string) *config.Config) (all []event, ripening bool, err error) {
	scopes, err := team.Scopes(l.DB)
	if err != nil {
		return nil, false, err
	}
	for _, scope := range scopes {
		if info, err := os.Lstat(l.Home.HaltFile(scope.Name)); err == nil {
			// An empty file may be one whose reason is still being written.
			if ripe := info.Size() > 0 || time.Since(info.ModTime()).Abs() > time.Second; !ripe && !l.told.has("halt "+scope.Name) {
				ripening = true
				continue
			}
			all = append(all, event{kind: "halt", scope: scope.Name, key: "halt " + scope.Name, title: "the team is halted", text: l.Home.Halted(scope.Name)})
		}
	}
	for _, a := range agents {
		all = append(all, l.stuck(ctx, a)...)
	}
	stale, soon, err := l.stale(settings)
	if err != nil {
		return nil, false, err
	}
	stranded, later, err := l.stranded(settings)
	if err != nil {
		return nil, false, err
	}
	letters, err := l.letters()
	return slices.Concat(all, stale, stranded, letters), ripening || soon || later, err
}

// stale lists the boxes that hold stale mail, and says whether more goes stale before a resting lookout would look again.
func (l *lookout) stale(settings func(string) *config.Config) (all []event, soon bool, err error) {
	boxes, err := mail.OpenBoxes(l.DB)
	for _, box := range boxes {
		patience, key := settings(box.Scope).StaleAfter(), strings.ToLower("stale "+box.Scope+"/"+box.Name)
		if team.Same(box.Name, team.User) || patience <= 0 {
			continue
		}
		now, nowErr := box.Stale(l.DB, patience, time.Now())
		then, thenErr := box.Stale(l.DB, max(1, patience-restEvery), time.Now())
		soon, err = soon || then > now, errors.Join(err, nowErr, thenErr)
		// The person knows that a switch holds all mail.
		if now > 0 && (l.StopReason(box.Scope) == "" || l.told.has(key)) {
			all = append(all, event{kind: "stale", scope: box.Scope, key: key, title: "mail for " + box.Name + " is stale",
				text: fmt.Sprintf("%d unread for over %s; `handoff status` says why", now, plain.Age(patience))})
		}
	}
	return all, soon, err
}

// stranded is stale for the mail that has not reached another host.
func (l *lookout) stranded(settings func(string) *config.Config) (all []event, soon bool, err error) {
	waiting, err := mail.AwaitingReceipts(l.DB)
	for _, w := range waiting {
		patience := settings(w.Scope).StaleAfter()
		switch left := patience - time.Since(w.Oldest); {
		case patience <= 0:
		case left > 0:
			soon = soon || left < restEvery
		default:
			all = append(all, event{kind: "stale", scope: w.Scope, key: strings.ToLower("stale " + w.Scope + "/@" + w.Host), title: "mail for host " + w.Host + " is stale",
				text: "it has not arrived in " + plain.Age(patience) + "; `handoff relay status` says why"})
		}
	}
	return all, soon, err
}

func (l *lookout) stuck(ctx context.Context, a *team.Agent) (all []event) {
	blocked := fmt.Sprint("blocked ", a.Address(""), " ", a.Since.UnixMilli())
	if a.State == team.Blocked && time.Since(a.Since) >= dialogTime {
		// No hook says that a dialog was answered.
		still := l.told.has(blocked)
		if !still {
			now, err := l.Observe(ctx, a)
			still = err == nil && now.Since.Equal(a.Since)
		}
		if still {
			all = append(all, event{kind: "blocked", scope: a.Scope, key: blocked, title: a.Name + " needs you", text: "a dialog is open; `handoff focus " + a.Name + "`"})
		}
	}
	// Tries that meet the same limit again are one event.
	if limited := "limited " + a.Address(""); a.State == team.Limited || a.Limit.Count > 0 && l.told.has(limited) {
		text := "`handoff next " + a.Name + " --client CLIENT --replace` hands its work to another"
		if a.Limit.Resets.After(time.Now()) {
			text = "until " + plain.FutureTime(a.Limit.Resets, time.Now()) + "; " + text
		}
		all = append(all, event{kind: "limited", scope: a.Scope, key: limited, title: a.Name + " hit its usage limit", text: text})
	}
	return all
}

// letters returns the events among the mail that has changed since the last call.
func (l *lookout) letters() (all []event, err error) {
	latest, err := mail.Rev(l.DB)
	if err != nil {
		return nil, err
	}
	if l.told.Rev > latest { // of a store that has been replaced
		l.told.Rev = 0
	}
	if !l.begun {
		l.begun, l.told.Rev = true, max(l.told.Rev, latest-lookBack)
	}
	changed, err := mail.ChangedSince(l.DB, "", l.told.Rev)
	for _, m := range changed {
		l.told.Rev = m.Rev
		e := event{scope: m.Scope, key: "mail " + m.ID, until: m.Created.Add(newsTime)}
		switch {
		case m.State == mail.Dead:
			e.kind, e.title, e.key, e.until = "dead", "mail for "+m.To+" could not be delivered", fmt.Sprint("dead ", m.ID, " ", m.Rev), m.Updated.Add(newsTime)
			m.Body = "`handoff retry " + m.ID + "` tries again"
		case m.Type == mail.TypeApproval:
			e.kind, e.title = "approval", m.From+" approved"
		case team.Same(m.To, team.User) && m.State == mail.Queued && !m.Silent:
			e.kind, e.title = "mail", m.Type+" from "+m.From
			if mail.Host(m.From) != "" { // however long it was on its way
				e.until = time.Now().Add(newsTime)
			}
		}
		if e.kind == "" || e.until.Before(time.Now()) || l.told.has(e.key) || m.Body == "" && mail.LoadBodies(l.DB, m) != nil || l.echoes(m) {
			continue
		}
		e.text = m.Body
		all = append(all, e)
	}
	return all, err
}

// echoes reports whether m is handoff's own notice of something that has its own notification.
func (l *lookout) echoes(m *mail.Message) bool {
	if m.Type == mail.TypeApproval && m.State != mail.Dead {
		// The person's copy of an approval follows from the author's.
		cause, _ := mail.Get(l.DB, m.Cause)
		return cause != nil && cause.Type == mail.TypeApproval && cause.From == m.From
	}
	if m.From != team.System || m.State == mail.Dead {
		return false
	}
	if reason := l.Home.Halted(m.Scope); reason != "" && strings.Contains(m.Body, reason) {
		return true
	}
	about, _ := mail.Get(l.DB, m.ReplyTo)
	return about != nil && (about.State == mail.Dead || delivery.WasToldOfLimit(about))
}
