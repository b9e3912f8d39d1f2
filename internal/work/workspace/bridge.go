package workspace

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/op/spool"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// beatLasts is how long a heartbeat counts.
const beatLasts = 30 * time.Second

// The statuses of a Presence.
const (
	Active  = "active"
	Idle    = "idle"
	Offline = "offline"
)

// Presence says whether someone is there.
type Presence struct {
	Agent  string    `json:"agent"`
	Status string    `json:"status"`
	Last   mail.Time `json:"last_heartbeat"`
}

// The ops of the bridge. None of them sends a key or shows a screen.
var (
	Addressee = spool.Op[Target, string]{Name: "addressee", Run: addressee}
	Mailbox   = spool.Op[delivery.FetchOptions, delivery.FetchResult]{Name: "mailbox", Run: mailbox}
	Heartbeat = spool.Op[Presence, struct{}]{Name: "heartbeat", Run: heartbeat}
	Present   = spool.Op[struct{}, []Presence]{Name: "presence", Run: present}
)

// Ops lists them.
func Ops() []spool.Handler { return []spool.Handler{Addressee, Mailbox, Heartbeat, Present} }

// mailbox is Desk.Inbox, but a name that is no agent's has a box too, which may be empty.
func mailbox(d *delivery.Request, ctx context.Context, f delivery.FetchOptions) (delivery.FetchResult, error) { //nolint:revive // an op takes its desk first
	if team.CheckName("agent name", f.Name) == nil {
		if count, err := (mail.Box{Scope: d.Scope, Name: f.Name}).Count(d.DB); err != nil || count.Unread() == 0 {
			return delivery.FetchResult{}, err
		}
	}
	return d.Inbox(ctx, f)
}

func heartbeat(d *delivery.Request, _ context.Context, p Presence) (struct{}, error) { //nolint:revive // an op takes its desk first
	if err := cmp.Or(d.RequireScope(), team.CheckName("agent name", p.Agent)); err != nil {
		return struct{}{}, err
	}
	if p.Status != Idle {
		p.Status = Active
	}
	_, err := d.DB.Exec("REPLACE INTO heartbeats (scope, name, status, at) VALUES (?, ?, ?, ?)", d.Scope, p.Agent, p.Status, time.Now().UnixMilli())
	return struct{}{}, err
}

// present joins the heartbeats of scripts with the agents, who need none while they run.
func present(d *delivery.Request, ctx context.Context, _ struct{}) ([]Presence, error) { //nolint:revive // an op takes its desk first
	if err := d.RequireScope(); err != nil {
		return nil, err
	}
	all, err := store.All(d.DB, func(rows *sql.Rows) (p Presence, err error) {
		var at int64
		err = rows.Scan(&p.Agent, &p.Status, &at)
		if p.Last.Time = time.UnixMilli(at); time.Since(p.Last.Time) > beatLasts {
			p.Status = Offline
		}
		return p, err
	}, "SELECT name, status, at FROM heartbeats WHERE scope = ?", d.Scope)
	status, statusErr := d.Status(ctx, struct{}{})
	for _, a := range status.Agents {
		p := Presence{Agent: a.Name, Status: Active, Last: mail.Time{Time: time.Now()}}
		switch a.State {
		case team.Gone:
			p.Status, p.Last = Offline, a.Since
		case team.Idle, team.Limited:
			p.Status = Idle
		}
		if at := slices.IndexFunc(all, func(p Presence) bool { return team.Same(p.Agent, a.Name) }); at < 0 {
			all = append(all, p)
		} else if p.Status != Offline {
			all[at] = p
		}
	}
	slices.SortFunc(all, func(a, b Presence) int { return cmp.Compare(a.Agent, b.Agent) })
	return append([]Presence{}, all...), cmp.Or(err, statusErr)
}

// Target is a pane as the bridge names it.
type Target struct{ Session, Name string }

// addressee returns the address of the agent that a target stands for.
func addressee(d *delivery.Request, ctx context.Context, t Target) (string, error) { //nolint:revive // an op takes its desk first
	if a, err := team.Get(d.DB, d.Scope, t.Name); err != nil || t.Session == "" && (a != nil || team.Same(t.Name, team.User)) {
		return t.Name, err
	}
	p, err := FindPane(ctx, d, t.Session, t.Name)
	switch {
	case err != nil:
		return "", err
	case p.Agent != nil:
		return p.Agent.Address(d.Scope), nil
	case p.Label == team.Control && p.Scope != "":
		return p.Scope + "/" + team.User, nil
	}
	return "", fault.Refuse("no agent runs in %s, and mail is never typed into a shell", p).Coded("E403").
		WithHint("start one there with `handoff run NAME=CLIENT`, or send raw text with `handoff bridge type`")
}
