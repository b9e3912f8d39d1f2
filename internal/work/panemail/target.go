// Package panemail addresses mail by tmux pane, as claude-multipane's pane-msg did, and imports the older tools' mail.
package panemail

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
	"handoff/internal/work/workspace"
)

// address is by number only. tmux would also take a prefix or a pattern, and so another pane than was meant.
var address = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^:]+:\d+\.\d+$`) })

// spot is a target, and whoever is there.
type spot struct {
	Target string
	Pane   *terminal.PaneInfo // nil if there is no such pane
	Agent  *team.Agent
	Box    mail.Box // empty if nobody is there and no mail was ever kept for it
}

// board is the caller's tmux server at one moment.
type board struct {
	*delivery.Request
	panes  []terminal.PaneInfo
	agents []*team.Agent
	own    string // the caller's pane
}

// look lists the panes, and gives the mail that was kept for an address to the agent that is now there.
func look(ctx context.Context, d *delivery.Request) (b *board, err error) {
	b = &board{Request: d}
	server := tmux.Server{Env: os.Environ()}
	switch {
	case d.Agent != nil && d.Agent.Pane.Terminal == tmux.Name:
		server, b.own = tmux.Server{Socket: d.Agent.Pane.Socket, Env: d.Agent.Session.Env}, d.Agent.Pane.ID
	case d.IsPerson() || d.Process.TTY != 0: // a daemon's variables are those of another pane
		b.own = tmux.Here(server.Env).ID
	}
	if _, missing := server.Program(); missing == nil {
		if b.panes, err = server.Panes(ctx); err != nil {
			return nil, err
		}
	}
	if b.agents, err = team.List(d.DB, ""); err != nil {
		return nil, err
	}
	return b, b.forward()
}

// at resolves an address or a pane's id, exactly.
func (b *board) at(target string) (s spot, err error) {
	s.Target = target
	if i := slices.IndexFunc(b.panes, func(p terminal.PaneInfo) bool { return p.Address == target || p.ID == target }); i >= 0 {
		s.Pane, s.Agent = &b.panes[i], workspace.AgentIn(b.panes[i], b.agents)
		if target == s.Pane.ID {
			s.Target = s.Pane.Address
		}
	}
	if s.Agent != nil {
		s.Box = delivery.Box(s.Agent)
		return s, nil
	}
	kept, err := store.First(b.DB, scanKept, selectKept+"WHERE target = ?", s.Target)
	s.Box = kept.Box
	return s, err
}

// find also takes an agent's name, since mail sent with `handoff send` is from one. No target is the caller.
func (b *board) find(target string) (spot, error) {
	switch {
	case target == "" && b.own == "" && b.Agent != nil:
		target = b.Agent.Address("")
	case target == "" && b.own == "":
		return spot{}, fault.Refuse("this is not a tmux pane").WithHint("name a target, such as shop:1.2")
	}
	s, err := b.at(cmp.Or(target, b.own))
	if err != nil || s.Pane != nil || s.Box.Name != "" || address().MatchString(target) {
		return s, err
	}
	scope, name, crosses := strings.Cut(target, "/")
	if !crosses {
		scope, name = b.Scope, target
	}
	if s.Agent, err = team.Get(b.DB, scope, name); s.Agent == nil && (name != team.User || scope == "") {
		return s, cmp.Or(err, b.refuse("%q is neither SESSION:WINDOW.PANE, by number, nor an agent's name", target))
	}
	s.Box = mail.Box{Scope: scope, Name: name}
	return s, nil
}

func (b *board) refuse(format string, args ...any) error {
	var live []string
	for _, p := range b.panes {
		if a := workspace.AgentIn(p, b.agents); a != nil {
			p.Address += " (" + a.Name + ")"
		}
		live = append(live, p.Address)
	}
	return fault.Refuse("%s; live panes: %s", fmt.Sprintf(format, args...), cmp.Or(strings.Join(live, ", "), "none")).
		WithHint("use one of those, or add --force-target to keep the mail for a SESSION:WINDOW.PANE that is yet to be")
}

const selectKept = "SELECT target, scope, name FROM pane_boxes "

func scanKept(rows *sql.Rows) (s spot, err error) {
	err = rows.Scan(&s.Target, &s.Box.Scope, &s.Box.Name)
	return s, err
}

// key is a target as the old tool wrote it in the names of its files.
func key(target string) string { return strings.NewReplacer(":", "_", ".", "_").Replace(target) }

// keep returns the box in which mail for an address waits, making it in scope, or else in one named after its session.
func keep(tx store.Q, target, scope string) (mail.Box, error) {
	session, _, _ := strings.Cut(target, ":")
	base := team.SanitizeName(key(target))
	if team.CheckAgentName(base) != nil {
		base += "_"
	}
	for name, n := base, 2; ; name, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if kept, err := store.First(tx, scanKept, selectKept+"WHERE target = ?", target); err != nil || kept.Target != "" {
			return kept.Box, err
		}
		s, err := team.EnsureScope(tx, cmp.Or(scope, team.SanitizeName(session)), "")
		if err == nil {
			_, err = tx.Exec("INSERT OR IGNORE INTO pane_boxes VALUES (?, ?, ?)", target, s.Name, name)
		}
		if err != nil {
			return mail.Box{}, err
		}
	}
}

// waiting returns the addresses whose kept mail is unread.
func waiting(q store.Q) ([]spot, error) {
	all, err := store.All(q, scanKept, selectKept)
	return slices.DeleteFunc(all, func(s spot) bool {
		count, _ := s.Box.Count(q)
		return count.Queued == 0
	}), err
}

func (b *board) forward() error {
	all, err := waiting(b.DB)
	for _, kept := range all {
		now, err := b.at(kept.Target)
		if err == nil && now.Agent != nil && now.Box != kept.Box {
			err = b.DB.Write(func(tx store.Q) error { return readdress(tx, kept.Box, now.Box) })
		}
		if err != nil {
			return err
		}
	}
	return err
}

func readdress(tx store.Q, from, to mail.Box) error {
	messages, err := from.In(tx, mail.Queued, -1)
	for _, m := range messages {
		sender := m.From
		if sender != team.File && !strings.Contains(sender, "/") {
			sender = from.Scope + "/" + sender
		}
		if err := mail.Readdress(tx, m, strings.TrimPrefix(sender, to.Scope+"/"), to); err != nil {
			return err
		}
	}
	return err
}

// Forward is the rider by which an agent gets the mail that was kept for its pane. It starts tmux only if any is kept.
func Forward(ctx context.Context, o *delivery.Service, a *team.Agent, e client.Event, _ int) (string, error) {
	if a.Pane.Terminal != tmux.Name || e.Kind != client.Started && e.Kind != client.Stopping {
		return "", nil
	}
	kept, err := waiting(o.DB)
	if len(kept) > 0 {
		_, err = look(ctx, &delivery.Request{Service: o, Caller: delivery.AgentCaller(a)})
	}
	return "", err
}
