// Package desktop shows notifications to the person.
package desktop

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// timeout bounds a notifier, which may hang where there is no desktop to answer it.
const timeout = 10 * time.Second

// Note is one notification. Its texts are single lines without control characters.
type Note struct{ Event, Scope, Title, Text string }

func sessionVariables() []string {
	return []string{"DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"}
}

// Remember saves in file the few variables that lead to the person's desktop, since the courier inherits none.
// A caller that sees no desktop, such as one over SSH, does not replace one that did.
func Remember(file string, env proc.Env) error {
	seesDesktop := func(env proc.Env) bool { return len(env.Only("DISPLAY", "WAYLAND_DISPLAY")) > 0 }
	env, old := env.Only(append(sessionVariables(), "PATH")...), remembered(file)
	slices.Sort(env)
	wouldLoseDesktop := seesDesktop(old) && !seesDesktop(env)
	if slices.Equal(env, old) || wouldLoseDesktop {
		return nil
	}
	data, err := json.Marshal(env)
	if err != nil {
		return err
	}
	return files.Write(file, data, 0o600)
}

func remembered(file string) (env proc.Env) {
	data, _ := os.ReadFile(file)
	_ = json.Unmarshal(data, &env) // Without the file, our own environment is used.
	return env
}

// Env is this process's environment with what was remembered.
func Env(file string) proc.Env { return proc.Env(os.Environ()).With(remembered(file)...) }

// Notify shows a note on the desktop.
func Notify(ctx context.Context, env proc.Env, n Note) error {
	return run(ctx, env, notifier(runtime.GOOS, n)...)
}

// notifier passes the texts as arguments, so that no script or markup is made of them.
func notifier(system string, n Note) []string {
	if system == "darwin" {
		return []string{"osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)",
			"-e", "end run", "--", n.Title, n.Text}
	}
	body := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(n.Text)
	return []string{"notify-send", "--app-name=handoff", "--", n.Title, body}
}

// Run gives a note to the user's own command, in variables and as $1 and $2.
func Run(ctx context.Context, env proc.Env, command string, n Note) error {
	return run(ctx, env.With("HANDOFF_EVENT="+n.Event, "HANDOFF_SCOPE="+n.Scope, "HANDOFF_TITLE="+n.Title, "HANDOFF_TEXT="+n.Text),
		"/bin/sh", "-c", command, "handoff", n.Title, n.Text)
}

func run(ctx context.Context, env proc.Env, argv ...string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if out, err := proc.Output(ctx, env.Get("HOME"), env, argv...); err != nil {
		return fmt.Errorf("%s failed (%w) %s", argv[0], err, strings.TrimSpace(out))
	}
	return nil
}
