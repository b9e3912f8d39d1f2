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

// attended is a format that is 1 while a person who looks at the pane pressed a key under 3 s ago.
// Activity moves on real keys only, not on pastes or send-keys. One that lies far ahead is from before the clock was set back.
func attended() string {
	now := time.Now().Unix()
	return all("#{session_attached}", "#{window_active}", "#{pane_active}",
		fmt.Sprintf("#{e|>=:#{session_activity},%d}", now-3), fmt.Sprintf("#{e|<=:#{session_activity},%d}", now+60))
}

func all(conditions ...string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "#{&&:" + conditions[0] + "," + all(conditions[1:]...) + "}"
}

func equal(format string, value any) string {
	escaped := strings.NewReplacer("#", "##", ",", "#,", "}", "#}").Replace(fmt.Sprint(value))
	return "#{==:" + format + "," + escaped + "}"
}

// Look implements terminal.Terminal.
func (s Server) Look(ctx context.Context, p terminal.Pane) (terminal.View, error) {
	fields := []string{"#{pid}", "#{pane_id}", "#{pane_tty}", "#{pane_pid}", "#{cursor_x}", "#{cursor_y}", "#{cursor_flag}",
		"#{pane_in_mode}", "#{pane_synchronized}", attended(), "#{pane_dead}", "#{pane_current_command}", "#{pane_title}"}
	out, err := s.Run(ctx, Command{"display-message", "-p", "-t", p.ID, strings.Join(fields, "\t")},
		Command{"capture-pane", "-p", "-e", "-t", p.ID})
	if errors.Is(err, ErrNoServer) {
		err = terminal.ErrPaneGone
	}
	if err != nil {
		return terminal.View{}, err
	}
	head, text, _ := strings.Cut(out, "\n")
	f := strings.SplitN(head, "\t", len(fields))
	if len(f) < len(fields) {
		return terminal.View{}, fmt.Errorf("tmux described pane %s as %q", p.ID, head)
	}
	if pane(p.Socket, f[0], f[1]) != p || f[10] == "1" {
		return terminal.View{}, terminal.ErrPaneGone
	}
	return terminal.View{
		Screen: screen.Screen{Rows: screen.Parse(text), CursorX: number(f[4]), CursorY: number(f[5]), CursorVisible: f[6] == "1", Title: f[12]},
		TTY:    f[2], PID: number(f[3]), InMode: f[7] != "0", Synchronized: f[8] == "1", Attended: f[9] == "1", Command: f[11],
	}, nil
}

// Paste implements terminal.Terminal.
func (s Server) Paste(ctx context.Context, p terminal.Pane, seen terminal.View, text string) error {
	buffer := "handoff-" + rand.Text()
	return refusal(s.feed(ctx, text, Command{"load-buffer", "-b", buffer, "-"},
		ifUnchanged(p, seen, "paste-buffer -p -r -b "+buffer), Command{"delete-buffer", "-b", buffer}))
}

// PressIfUnchanged implements terminal.Terminal. The keys go as hexadecimal bytes, which no setting of tmux changes.
func (s Server) PressIfUnchanged(ctx context.Context, p terminal.Pane, seen terminal.View, keys string) error {
	return refusal(s.Run(ctx, ifUnchanged(p, seen, "send-keys -H", fmt.Sprintf("% x", keys))))
}

// ifUnchanged has the server check and act in one step, so no key of a person can come between the two.
func ifUnchanged(p terminal.Pane, seen terminal.View, action string, keys ...string) Command {
	visible := 0
	if seen.CursorVisible {
		visible = 1
	}
	condition := all(equal("#{pane_pid}", seen.PID), equal("#{pane_current_command}", seen.Command),
		equal("#{cursor_x}", seen.CursorX), equal("#{cursor_y}", seen.CursorY), equal("#{cursor_flag}", visible),
		equal("#{pane_in_mode}", 0), equal("#{pane_synchronized}", 0), equal(attended(), 0))
	then := fmt.Sprintf("%s -t %%%d %s", action, number(strings.TrimPrefix(p.ID, "%")), strings.Join(keys, " "))
	return Command{"if-shell", "-F", "-t", p.ID, condition, then, "display-message -p changed"}
}

func refusal(out string, err error) error {
	if err == nil && out != "" {
		return terminal.ErrChanged
	}
	return err
}
