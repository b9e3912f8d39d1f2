package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"handoff/internal/platform/screen"
	"handoff/internal/terminal"
)

// attendedFormat returns a format that is 1 while a person who looks at the pane pressed a key under 3 s ago.
// Activity moves on real keys only, not on pastes or send-keys. One that lies far ahead is from before the clock was set back.
func attendedFormat() string {
	now := time.Now().Unix()
	attended := allOf("#{session_attached}", "#{window_active}", "#{pane_active}",
		fmt.Sprintf("#{e|>=:#{session_activity},%d}", now-3), fmt.Sprintf("#{e|<=:#{session_activity},%d}", now+60))
	// The server of tmux 3.2 crashes if it expands session_activity for a pane that has closed.
	// Only a conditional prevents that, since && expands both of its sides.
	return "#{?pane_id," + attended + ",0}"
}

// allOf returns a format that is 1 if all the conditions are.
func allOf(conditions ...string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "#{&&:" + conditions[0] + "," + allOf(conditions[1:]...) + "}"
}

// equal returns a format that is 1 if another expands to this value.
func equal(format string, value any) string {
	escaped := strings.NewReplacer("#", "##", ",", "#,", "}", "#}").Replace(fmt.Sprint(value))
	return "#{==:" + format + "," + escaped + "}"
}

// Look implements terminal.Terminal.
func (s Server) Look(ctx context.Context, p terminal.Pane) (terminal.View, error) {
	out, err := s.Run(ctx,
		Command{"display-message", "-p", "-t", p.ID, viewFormat()},
		Command{"capture-pane", "-p", "-e", "-t", p.ID})
	if errors.Is(err, ErrNoServer) {
		return terminal.View{}, terminal.ErrPaneGone
	}
	if err != nil {
		return terminal.View{}, err
	}
	return parseView(p, out)
}

func viewFormat() string {
	return strings.Join([]string{
		"#{pid}", "#{pane_id}", "#{pane_tty}", "#{pane_pid}", "#{cursor_x}", "#{cursor_y}", "#{cursor_flag}",
		"#{pane_in_mode}", "#{pane_synchronized}", attendedFormat(), "#{pane_dead}", "#{pane_current_command}", "#{pane_title}",
	}, "\t")
}

// parseView reads a line of viewFormat and the screen below it. It returns ErrPaneGone unless they are those of p, alive.
func parseView(p terminal.Pane, out string) (terminal.View, error) {
	const fieldCount = 13
	head, text, _ := strings.Cut(out, "\n")
	fields := strings.SplitN(head, "\t", fieldCount)
	if len(fields) < fieldCount {
		return terminal.View{}, fmt.Errorf("tmux described pane %s as %q", p.ID, head)
	}
	dead := fields[10] == "1"
	if dead || pane(p.Socket, fields[0], fields[1]) != p {
		return terminal.View{}, terminal.ErrPaneGone
	}
	return terminal.View{
		Screen: screen.Screen{
			Rows: screen.Parse(text), CursorX: atoi(fields[4]), CursorY: atoi(fields[5]), CursorVisible: fields[6] == "1", Title: fields[12],
		},
		TTY:          fields[2],
		PID:          atoi(fields[3]),
		InMode:       fields[7] != "0",
		Synchronized: fields[8] == "1",
		Attended:     fields[9] == "1",
		Command:      fields[11],
	}, nil
}

// Paste implements terminal.Terminal.
func (s Server) Paste(ctx context.Context, p terminal.Pane, seen terminal.View, text string) error {
	buffer := "handoff-" + rand.Text()
	return changedIfPrinted(s.runWithInput(ctx, text, Command{"load-buffer", "-b", buffer, "-"},
		ifUnchanged(p, seen, "paste-buffer -p -r -b "+buffer), Command{"delete-buffer", "-b", buffer}))
}

// PressIfUnchanged implements terminal.Terminal. The keys go as hexadecimal bytes, which no setting of tmux changes.
func (s Server) PressIfUnchanged(ctx context.Context, p terminal.Pane, seen terminal.View, keys string) error {
	return changedIfPrinted(s.Run(ctx, ifUnchanged(p, seen, "send-keys -H", fmt.Sprintf("% x", keys))))
}

// ifUnchanged has the server check and act in one step, so no key of a person can come between the two.
func ifUnchanged(p terminal.Pane, seen terminal.View, action string, keys ...string) Command {
	visible := 0
	if seen.CursorVisible {
		visible = 1
	}
	condition := allOf(equal("#{pane_pid}", seen.PID), equal("#{pane_current_command}", seen.Command),
		equal("#{cursor_x}", seen.CursorX), equal("#{cursor_y}", seen.CursorY), equal("#{cursor_flag}", visible),
		equal("#{pane_in_mode}", 0), equal("#{pane_synchronized}", 0), equal(attendedFormat(), 0))
	then := fmt.Sprintf("%s -t %s %s", action, safeID(p), strings.Join(keys, " "))
	return Command{"if-shell", "-F", "-t", p.ID, condition, then, "display-message -p changed"}
}

// changedIfPrinted reads the outcome of ifUnchanged, which prints only if it did not act.
func changedIfPrinted(out string, err error) error {
	if err != nil {
		return err
	}
	if out != "" {
		return terminal.ErrChanged
	}
	return nil
}
