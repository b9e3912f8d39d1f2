package rig

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Pane is a screen to read and type into. Its keys reach the program as a
// person's would, but tmux counts a person as present only through Attach.
type Pane struct {
	ID string

	w      *World
	socket string // It is empty for the World's tmux server.
}

// Pane returns a pane of the World's tmux server, by id or any other target.
func (w *World) Pane(target string) *Pane {
	w.T.Helper()
	p := &Pane{w: w, ID: target}
	p.ID = p.Format("#{pane_id}")
	return p
}

// Open runs a program in a new session of the World's tmux server.
func (w *World) Open(args ...string) *Pane {
	w.T.Helper()
	return w.open("", Cmd{Args: args}, "env")
}

// Terminal runs a program on a terminal outside the World's tmux, as in a
// person's own window. A hidden tmux server draws the screen; the program gets
// no variable that names it. The screen stays when the program ends.
func (w *World) Terminal(c Cmd) *Pane {
	w.T.Helper()
	return w.open(w.Root+"/run/terminal", c, "env", "-i")
}

func (w *World) open(socket string, c Cmd, launcher ...string) *Pane {
	w.T.Helper()
	NeedProgram(w.T, "tmux")
	p := &Pane{w: w, socket: socket}
	args := []string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "120", "-y", "40", "-c", w.Path(c.Dir), "--"}
	if socket == "" {
		launcher = append(launcher, "--") // tmux would hand a single word to a shell.
	} else {
		config := w.Write(w.Root+"/terminal.conf", "set -g remain-on-exit on\nset -g status off\n"+w.theme.config())
		args = append([]string{"-f", config}, args...)
		launcher = slices.Concat(launcher, w.env, c.Env)
	}
	p.ID = p.tmux("", slices.Concat(args, launcher, c.Args)...)
	return p
}

func (p *Pane) tmux(stdin string, args ...string) string {
	p.w.T.Helper()
	command := []string{p.w.tmuxProgram()}
	if p.socket != "" {
		command = append(command, "-S", p.socket)
	}
	for _, arg := range args {
		if rest, ok := strings.CutSuffix(arg, ";"); ok {
			arg = rest + `\;`
		}
		command = append(command, arg)
	}
	return p.w.Do(Cmd{Args: command, Stdin: stdin, Dir: p.w.Root}).OK()
}

// Attach attaches a real tmux client to this pane, whose terminal it
// returns. What is typed there is a person's typing to tmux too.
func (p *Pane) Attach() *Pane {
	p.w.T.Helper()
	p.tmux("", "select-window", "-t", p.ID)
	p.tmux("", "select-pane", "-t", p.ID)
	before := p.Format("#{session_attached}")
	person := p.w.Terminal(Cmd{Args: []string{"tmux", "attach-session", "-t", p.ID}})
	p.w.Eventually("a tmux client to attach", func() bool { return p.Format("#{session_attached}") != before })
	return person
}

// Close ends the pane, as closing its window would.
func (p *Pane) Close() {
	p.w.T.Helper()
	p.tmux("", "kill-pane", "-t", p.ID)
}

// Format expands a tmux format, such as "#{pane_pid}", for the pane.
func (p *Pane) Format(format string) string {
	p.w.T.Helper()
	return p.tmux("", "display-message", "-p", "-t", p.ID, format)
}

// Screen returns the visible text.
func (p *Pane) Screen() string {
	p.w.T.Helper()
	return p.tmux("", "capture-pane", "-p", "-t", p.ID)
}

// Styled returns the visible text with its colours, as escape sequences.
func (p *Pane) Styled() string {
	p.w.T.Helper()
	return p.tmux("", "capture-pane", "-p", "-e", "-t", p.ID)
}

// Type types text, key by key.
func (p *Pane) Type(text string) {
	p.w.T.Helper()
	p.tmux("", "send-keys", "-t", p.ID, "-l", "--", text)
}

// Keys presses keys by tmux's names: "Enter", "Escape", "C-c".
func (p *Pane) Keys(keys ...string) {
	p.w.T.Helper()
	p.tmux("", append([]string{"send-keys", "-t", p.ID}, keys...)...)
}

// Paste pastes text, bracketed if the program asked for that.
func (p *Pane) Paste(text string) {
	p.w.T.Helper()
	buffer := "rig" + p.ID
	p.tmux(text, "load-buffer", "-b", buffer, "-")
	p.tmux("", "paste-buffer", "-p", "-r", "-d", "-b", buffer, "-t", p.ID)
}

// Submit pastes a prompt or a slash command, sees it drawn and presses Enter.
func (p *Pane) Submit(text string) {
	p.w.T.Helper()
	const caret = "#{cursor_x},#{cursor_y}"
	before := p.Format(caret)
	p.Paste(text)
	p.w.Eventually("the paste to be drawn", func() bool { return p.Format(caret) != before })
	p.SubmitDraft()
}

// SubmitDraft presses Enter on a text that is already drawn in the input.
func (p *Pane) SubmitDraft() {
	p.w.T.Helper()
	// Gemini CLI takes an Enter that follows at once as part of the paste, and shows no sign of when that ends.
	time.Sleep(150 * time.Millisecond)
	p.Keys("Enter")
}

// Shows reports whether a text is on the screen. Wrapped lines count as joined too, since a World's paths vary in length.
func (p *Pane) Shows(text string) bool {
	p.w.T.Helper()
	return strings.Contains(p.Screen(), text) || strings.Contains(p.joinedScreen(), text)
}

// joinedScreen returns the screen with its wrapped lines joined. It drops the spaces with which tmux 3.2a pads such a capture.
func (p *Pane) joinedScreen() string {
	p.w.T.Helper()
	lines := strings.Split(p.tmux("", "capture-pane", "-p", "-J", "-t", p.ID), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

// WaitFor waits until a text is on the screen.
func (p *Pane) WaitFor(text string) {
	p.w.T.Helper()
	p.w.Eventually(fmt.Sprintf("%q in pane %s", text, p.ID), func() bool { return p.Shows(text) })
}

// WaitGone waits until a text has left the screen.
func (p *Pane) WaitGone(text string) {
	p.w.T.Helper()
	p.w.Eventually(fmt.Sprintf("%q to leave pane %s", text, p.ID), func() bool { return !p.Shows(text) })
}

// WaitPrompt waits until a client has drawn its input line. It may be busy.
func (p *Pane) WaitPrompt(c Client) {
	p.w.T.Helper()
	prompt := regexp.MustCompile(c.prompt())
	p.w.Eventually(fmt.Sprintf("%s's prompt in pane %s", c, p.ID), func() bool { return prompt.MatchString(p.Screen()) })
}

// WaitExit waits until a Terminal's program ends, and returns its exit code (-1 after a signal).
func (p *Pane) WaitExit() int {
	p.w.T.Helper()
	p.w.Eventually("the program to end", func() bool {
		// tmux 3.3 can miss a child's end until another ends. It can miss this one's too, so nothing waits for it.
		p.tmux("", "run-shell", "-b", "true")
		return p.Format("#{pane_dead_status}#{pane_dead_signal}") != ""
	})
	code, err := strconv.Atoi(p.Format("#{pane_dead_status}"))
	if err != nil {
		return -1
	}
	return code
}
