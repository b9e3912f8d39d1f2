package workspace

import (
	"cmp"
	"context"
	"strings"
	"time"

	"handoff/internal/config"
	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/store"
	"handoff/internal/team"
	"handoff/internal/terminal"
)

// readLasts is how long a look at a pane satisfies the read guard.
const readLasts = time.Minute

// guardKey names the caller and the pane for the read guard.
func (p Pane) guardKey() (reader, pane string) {
	if places := p.desk.Places(); p.desk.Agent != nil {
		reader = p.desk.Agent.Address("")
	} else if len(places) > 0 {
		reader = places[0]
	}
	return reader, p.Server + " " + p.ID
}

// Read returns the pane's last lines, and notes that the caller has seen them. Unless raw, blanks at the ends of lines and of the screen are dropped.
func (p Pane) Read(ctx context.Context, count int, raw bool) (string, error) {
	text, err := p.term.Read(ctx, p.Pane, count)
	if err != nil {
		return "", err
	}
	if !raw {
		text = strings.TrimRight(text, " \n")
	}
	lines := strings.Split(text, "\n")
	lines = lines[max(0, len(lines)-count):]
	for i := 0; i < len(lines) && !raw; i++ {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	reader, pane := p.guardKey()
	return strings.Join(lines, "\n"), p.desk.DB.Write(func(tx store.Q) error {
		_, pruning := tx.Exec("DELETE FROM pane_reads WHERE at < ?", time.Now().Add(-readLasts).UnixMilli())
		_, err := tx.Exec("REPLACE INTO pane_reads (reader, pane, at) VALUES (?, ?, ?)", reader, pane, time.Now().UnixMilli())
		return cmp.Or(pruning, err)
	})
}

// Guard refuses unless the caller has read this pane within the last minute.
func (p Pane) Guard() error {
	reader, pane := p.guardKey()
	at, err := store.First(p.desk.DB, store.Column[int64], "SELECT at FROM pane_reads WHERE reader = ? AND pane = ?", reader, pane)
	if err == nil && time.Since(time.UnixMilli(at)).Abs() > readLasts {
		return fault.Refuse("you have not read %s in the last minute", p).Coded("E404").Try("look first, with `handoff bridge read %s`", p.ID)
	}
	return err
}

// Type sends text with no Enter, whatever the pane shows.
func (p Pane) Type(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	return p.term.Type(ctx, p.Pane, text)
}

// Press presses keys, whatever the pane shows, but never in other panes as well.
func (p Pane) Press(ctx context.Context, names []string) error {
	view, err := p.term.Look(ctx, p.Pane)
	if err != nil {
		return err
	}
	if view.Synchronized {
		return fault.Refuse("the panes around %s are synchronized, so the keys would reach them all", p).
			Try("turn that off with `tmux set -w -t %s synchronize-panes off`", p.ID)
	}
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = terminal.Key(name)
	}
	return p.term.Press(ctx, p.Pane, keys...)
}

// Spawn starts one agent beside the caller's pane, else in the scope's session.
func Spawn(ctx context.Context, d *delivery.Desk, m Member, session string, below bool) (terminal.Pane, []string, error) {
	l, err := Ready(d, m, false)
	if err != nil {
		return terminal.Pane{}, nil, err
	}
	at := Place{Below: below}
	if own, err := Own(ctx, d); err == nil && (session == "" || own.Session == session) {
		at.Pane = own.Pane
	} else if session != "" {
		s, err := existing(ctx, d, session)
		if err != nil {
			return terminal.Pane{}, nil, err
		}
		at.Pane = s.home()
	}
	pane, err := Open(ctx, d.Office, l, at)
	return pane, l.Notes, err
}

// Ready prepares one member in the desk's scope. Without force it refuses a live agent's name.
func Ready(d *delivery.Desk, m Member, force bool) (Launch, error) {
	scope, err := Scope(d, m.Dir)
	if err != nil {
		return Launch{}, err
	}
	settings, err := config.Load(scope.Root)
	if err != nil {
		return Launch{}, err
	}
	if m.Name, err = Vacant(d.DB, scope.Name, m.Name, force); err != nil {
		return Launch{}, err
	}
	l, err := Prepare(d.Office, settings, scope.Name, m)
	l.Force = force
	return l, err
}

// Target is a pane as the bridge names it.
type Target struct{ Session, Name string }

// addressee returns the address of the agent that a target stands for.
func addressee(d *delivery.Desk, ctx context.Context, t Target) (string, error) { //nolint:revive // an op takes its desk first
	if a, err := team.Get(d.DB, d.Scope, t.Name); err != nil || t.Session == "" && (a != nil || team.Same(t.Name, team.User)) {
		return t.Name, err
	}
	p, err := Find(ctx, d, t.Session, t.Name)
	switch {
	case err != nil:
		return "", err
	case p.Agent != nil:
		return p.Agent.Address(d.Scope), nil
	case p.Label == team.Control && p.Scope != "":
		return p.Scope + "/" + team.User, nil
	}
	return "", fault.Refuse("no agent runs in %s, and mail is never typed into a shell", p).Coded("E403").
		Try("start one there with `handoff run NAME=CLIENT`, or send raw text with `handoff bridge type`")
}
