package lane

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
)

const (
	// tailBytes is how much of a command's output is kept to tell why it failed.
	tailBytes = 4000
	// exitTimedOut is the exit code of a command that reached its time limit, as with timeout(1).
	exitTimedOut = 124
)

// Outcome is how a configured command ended. Command is empty if none is configured.
type Outcome struct {
	Command string `json:"command"`
	Exit    int    `json:"exit"`
	// Tail is the end of the command's output. It is cleared only of the secrets in the command's environment.
	Tail string `json:"tail"`
	// EndedAfter is the time limit in seconds, if that ended the command.
	EndedAfter int `json:"ended_after_seconds,omitempty"`
}

// RunGateShownIn runs the configured gate in dir, and copies its output to out, which may be nil. A gate that fails is no error,
// but one that reaches its time limit is. A caller that no person approved must ask settings.GateAllowed first.
// The folder in which the running gate is shown is empty, but for a caller in a sandbox, which can write only to its spool.
func RunGateShownIn(
	ctx context.Context, folder string, h home.Home, settings *config.Config, dir string, env proc.Env, out io.Writer,
) (Outcome, error) {
	if settings.Gate != "" {
		if err := settings.MayRun(h, "gate"); err != nil {
			return Outcome{}, err
		}
		leave, err := awaitGateSlot(ctx, dir, settings.Tasks.GatesAtOnce)
		if err != nil {
			return Outcome{}, err
		}
		defer leave()
	}
	command := RunningCommand{Kind: KindGate, Command: settings.Gate, Dir: dir, Limit: settings.GateTimeoutSeconds}
	return command.run(ctx, h, cmp.Or(folder, runningDir(h)), env, out)
}

// runSetup runs the set-up command in dir in the same way as the gate.
func (r *Repo) runSetup(ctx context.Context, dir string, env proc.Env, out io.Writer) (Outcome, error) {
	command := RunningCommand{Kind: KindSetup, Command: r.Settings.LaneSetup, Dir: dir, Limit: r.Settings.GateTimeoutSeconds}
	return command.run(ctx, r.Home, runningDir(r.Home), env, out)
}

// run runs the command within its time limit, and shows in a folder that it does.
func (c RunningCommand) run(ctx context.Context, h home.Home, folder string, env proc.Env, out io.Writer) (Outcome, error) {
	if strings.TrimSpace(c.Command) == "" {
		return Outcome{}, nil
	}
	c.Lane, c.Repository, c.ForMerge = env.Get("HANDOFF_LANE"), Repository(c.Dir), isScratch(c.Dir)
	if c.ForMerge {
		c.Lane = strings.TrimPrefix(c.Lane, scratchNamePrefix)
	}
	env = env.With(PortEnv(h, c.Dir)...)
	limited := ctx
	if c.Limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, seconds(c.Limit))
		defer cancel()
	}
	output := &tailWriter{copy: out, runningFile: runningPath(folder)}
	hide := func() {}
	exit, err := proc.Shell(limited, c.Dir, worktreeEnv(env, c.Dir), c.Command, output, func(group int) {
		c.Group, c.Began = group, time.Now()
		hide = c.show(output.runningFile)
		h.Announce()
	})
	hide()
	h.Announce()
	// The tail is stored and sent to agents, and only here is it known which secrets the command was given.
	o := Outcome{Command: c.Command, Exit: exit, Tail: output.tail(redact.SecretsOfEnv(env))}
	switch {
	case err == nil:
		return o, nil
	case ctx.Err() != nil:
		return o, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		o.Exit, o.EndedAfter = exitTimedOut, c.Limit
		return o, fault.Refuse("the %s `%s` was ended at its time limit of %s%s",
			c.Kind, c.Command, plain.Count(c.Limit, "second"), o.tailUnlessShown(out)).
			WithHint("mend what hangs, or raise the setting gate_timeout_seconds, and run the same command again")
	}
	return o, fault.Refuse("`%s` did not run to its end: %w", c.Command, err).WithHint("run it again")
}

// seconds converts a setting to a duration without overflowing, however large it is.
func seconds(n int) time.Duration { return time.Duration(min(n, 1<<30)) * time.Second }

// tailWriter keeps the end of a command's output, and copies all of it to a writer if there is one.
type tailWriter struct {
	copy io.Writer
	kept []byte
	// runningFile is touched at most once a second, so that its time says when the command last printed.
	runningFile string
	touched     time.Time
}

func (t *tailWriter) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(0, len(t.kept)-2*tailBytes):]
	if now := time.Now(); now.Sub(t.touched) >= time.Second {
		t.touched = now
		_ = os.Chtimes(t.runningFile, now, now)
	}
	if t.copy != nil {
		_, _ = t.copy.Write(data) // A closed terminal must not fail the command.
	}
	return len(data), nil
}

// tail returns the end of the output without the secrets. More than that was kept, so that the cut goes through no secret.
func (t *tailWriter) tail(secrets []string) string {
	kept := string(t.kept)
	start := max(0, len(kept)-tailBytes)
	for _, secret := range secrets {
		from := max(0, start-len(secret)+1)
		if at := strings.Index(kept[from:], secret); at >= 0 && from+at < start {
			start = from + at
		}
	}
	cleared := redact.Replacer(secrets).Replace(kept[start:])
	return strings.TrimSpace(plain.Text(strings.ToValidUTF8(cleared, "")))
}

// UntrustedCommand says in a sentence which of the commands of the project at dir may not run until a person trusts its settings,
// and returns those settings. The sentence is empty if there is none, or if the settings cannot be read.
func UntrustedCommand(h home.Home, dir string) (settings *config.Config, sentence string) {
	root := project.Root(dir)
	if w, ok := git.Find(dir); ok {
		root = w.Main()
	}
	settings, err := config.Load(h, root)
	if err != nil {
		return nil, ""
	}
	path, _ := settings.RepoFile()
	describe := func(kind, command, effect string) string {
		return "The " + kind + " `" + plain.Line(redact.Text(command), 100) + "` in " + plain.Line(path, 300) + " is not trusted, so " + effect
	}
	switch {
	case settings.Gate != "" && settings.MayRun(h, "gate") != nil:
		return settings, describe("gate", settings.Gate, "it does not run, no agent can approve work, and merge is refused")
	case settings.LaneSetup != "" && settings.MayRun(h, "lane_setup") != nil:
		return settings, describe("set-up command", settings.LaneSetup, "no lane can be made")
	}
	return settings, ""
}
