package workspace

import (
	"cmp"
	"context"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
)

// readLasts is how long a look at a pane satisfies the read guard.
const readLasts = time.Minute

// guardKey names the caller and the pane for the read guard.
func (p Pane) guardKey() (reader, pane string) {
	if places := p.desk.ScopeKeys(); p.desk.Agent != nil {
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

// CheckRecentlyRead refuses unless the caller has read this pane within the last minute.
func (p Pane) CheckRecentlyRead() error {
	reader, pane := p.guardKey()
	at, err := store.First(p.desk.DB, store.Column[int64], "SELECT at FROM pane_reads WHERE reader = ? AND pane = ?", reader, pane)
	if err == nil && time.Since(time.UnixMilli(at)).Abs() > readLasts {
		return fault.Refuse("you have not read %s in the last minute", p).Coded("E404").WithHint("look first, with `handoff bridge read %s`", p.ID)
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
			WithHint("turn that off with `tmux set -w -t %s synchronize-panes off`", p.ID)
	}
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = terminal.Key(name)
	}
	return p.term.Press(ctx, p.Pane, keys...)
}
