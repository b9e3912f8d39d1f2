package workspace

import (
	"context"
	"fmt"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
)

// readValidity is how long a read of a pane satisfies CheckRecentlyRead.
const readValidity = time.Minute

// readKey names the caller and the pane in the table pane_reads.
func (p Pane) readKey() (reader, pane string) {
	if p.request.Agent != nil {
		reader = p.request.Agent.Address("")
	} else if keys := p.request.ScopeKeys(); len(keys) > 0 {
		reader = keys[0]
	}
	return reader, p.Server + " " + p.ID
}

// Read returns the pane's last lines, and records that the caller has seen them.
// Unless raw, the blanks at the ends of lines and of the screen are dropped.
func (p Pane) Read(ctx context.Context, count int, raw bool) (string, error) {
	text, err := p.term.Read(ctx, p.Pane, count)
	if err != nil {
		return "", err
	}
	return lastLines(text, count, raw), p.recordRead(p.request.Now())
}

func lastLines(text string, count int, raw bool) string {
	if !raw {
		text = strings.TrimRight(text, " \n")
	}
	lines := strings.Split(text, "\n")
	lines = lines[max(0, len(lines)-count):]
	if !raw {
		for i, line := range lines {
			lines[i] = strings.TrimRight(line, " ")
		}
	}
	return strings.Join(lines, "\n")
}

func (p Pane) recordRead(now time.Time) error {
	reader, pane := p.readKey()
	return p.request.DB.Write(func(tx store.Q) error {
		if _, err := tx.Exec("DELETE FROM pane_reads WHERE at < ?", now.Add(-readValidity).UnixMilli()); err != nil {
			return fmt.Errorf("delete old reads of panes: %w", err)
		}
		if _, err := tx.Exec("REPLACE INTO pane_reads (reader, pane, at) VALUES (?, ?, ?)", reader, pane, now.UnixMilli()); err != nil {
			return fmt.Errorf("record the read of %s: %w", p, err)
		}
		return nil
	})
}

// CheckRecentlyRead refuses unless the caller has read this pane within the last minute.
func (p Pane) CheckRecentlyRead() error {
	reader, pane := p.readKey()
	at, err := store.First(p.request.DB, store.Column[int64], "SELECT at FROM pane_reads WHERE reader = ? AND pane = ?", reader, pane)
	if err != nil {
		return fmt.Errorf("look up the last read of %s: %w", p, err)
	}
	if p.request.Now().Sub(time.UnixMilli(at)).Abs() > readValidity {
		return fault.Refuse("you have not read %s in the last minute", p).Coded("E404").
			WithHint("look first, with `handoff bridge read %s`", p.ID)
	}
	return nil
}

// Type sends text with no Enter, whatever the pane shows.
func (p Pane) Type(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	return p.term.Type(ctx, p.Pane, text)
}

// Press presses keys, whatever the pane shows. It refuses if they would reach other panes too.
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
