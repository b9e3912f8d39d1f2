package succession

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/claude"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/terminal"
	"handoff/internal/terminal/wt"
	"handoff/internal/work/workspace"
)

// LaunchOptions says how to launch a successor.
type LaunchOptions struct {
	Client   string // with its arguments, if any; by default the session's own
	Replace  bool   // in the idle agent's own pane
	Here     bool   // in place of this process
	Deferred []string
	// Tell hears what the user should know while the successor is awaited. It may be nil.
	Tell func(note string)

	fresh bool // the successor is to have a new task
}

// LaunchResult is what a launch did, or would do.
type LaunchResult struct {
	Agent     string     `json:"agent"`
	Client    string     `json:"client"`
	Dir       string     `json:"dir"`
	Prompt    string     `json:"prompt"`
	Command   string     `json:"command"`
	Terminal  string     `json:"terminal"` // empty if there was none to drive, and in a dry run
	Pane      string     `json:"pane"`
	Run       string     `json:"run"` // with no terminal, what a person can run in one
	LooseEnds []LooseEnd `json:"loose_ends"`
}

// Restart gives an idle agent a new session in its own pane, ready for a new task.
func Restart(ctx context.Context, d *delivery.Request, name string) error {
	const notes = "The last session's work is set aside, and the rest of this document is only background.\n" +
		"1. Your new task comes as mail. If it has not come yet, end your turn."
	how := LaunchOptions{Replace: true, fresh: true}
	h, err := Write(ctx, d, WriteOptions{Name: name, Notes: notes, How: how})
	if err != nil {
		return err
	}
	l, err := h.Launch(ctx, d, how)
	if err == nil && l.Run != "" {
		return fault.Refuse("%s has no pane to replace", name).WithHint("run `%s` in a terminal", l.Run)
	}
	return err
}

// Command returns the command that launches this very document.
func (h *Handoff) Command(how LaunchOptions) string {
	words := []string{"handoff", "next", "--launch", "--document", h.ID}
	if how.Client != "" {
		words = append(words, "--client", how.Client)
	}
	if how.Here {
		words = append(words, "--here")
	} else if how.Replace {
		words = append(words, "--replace")
	}
	if len(how.Deferred) > 0 {
		words = append(words, "--defer", strings.Join(how.Deferred, ","))
	}
	return plain.Shell(words...)
}

// Launch starts the successor, and returns once it has the name. Until then the old session stays in charge.
func (h *Handoff) Launch(ctx context.Context, d *delivery.Request, how LaunchOptions) (out LaunchResult, err error) {
	m, l, settings, err := h.plan(ctx, d, how)
	if err != nil {
		return out, err
	}
	var grant []string
	if l.Client == (claude.Client{}).Traits().Name {
		grant = []string{"--add-dir", d.Home.Documents(h.Scope)}
		if m.Args, err = withFlags(m.Args); err != nil {
			return out, err
		}
	}
	// The bare command, for where none of our hooks can follow.
	bare := client.InMode(clients.Named(l.Client), client.Session{Program: l.Session.Program, Args: m.Args, StartMode: m.Mode})
	argv := slices.Concat([]string{l.Path}, bare.Program[1:], bare.Args, grant, []string{"--", m.Prompt})
	out = LaunchResult{Agent: m.Name, Client: l.Client, Dir: m.Dir, Prompt: m.Prompt, Command: plain.Shell(argv...)}
	if out.LooseEnds, err = h.subject.looseEnds(d.DB); err != nil {
		return out, err
	}
	inTab := !how.Here && wt.Here(l.Env) && l.Env.Get("TMUX") == ""
	if inTab {
		argv = wt.Command("Handoff: "+h.Lane, m.Dir, argv)
		out.Agent, out.Command = "", plain.Shell(argv...)
	}
	if err := h.check(ctx, d, how, out.LooseEnds); err != nil || h.dryRun {
		return out, err
	}
	switch {
	case inTab:
		out.Terminal = "wt"
		if err := wt.Run(ctx, l.Env.Without(home.SpoolVar), argv); err != nil {
			return out, fault.Refuse("no tab was opened: %w", err).WithHint("start %s in %s, and give it the Starting Prompt", l.Client, m.Dir)
		}
		return out, nil
	case runtime.GOOS == "windows":
		out.Run = out.Command
		return out, nil
	}
	if l, err = workspace.Prepare(d.Service, settings, h.Scope, m); err != nil {
		return out, err
	}
	if l.HooksOff.SwitchedOff() {
		return out, fault.Refuse("the successor's hooks would be off, so it could never take over").WithHint("%s", l.HooksOff.Why)
	}
	l.Succeeds = h.ID
	for _, note := range l.Notes {
		if how.Tell != nil {
			how.Tell(m.Name + ": " + note + ".")
		}
	}
	pane, err := h.open(ctx, d, l, how, settings.Next.WaitSeconds)
	if out.Terminal, out.Pane = pane.Terminal, pane.ID; errors.Is(err, workspace.ErrNoTerminal) {
		out.Run, err = h.Command(LaunchOptions{Client: how.Client, Here: true, Deferred: kindsOf(out.LooseEnds)}), nil
	}
	return out, err
}

// check is all that must hold before a successor starts.
func (h *Handoff) check(ctx context.Context, d *delivery.Request, how LaunchOptions, ends []LooseEnd) error {
	s := h.subject
	if a := s.agent; a != nil && s.id() != h.Author && a.Alive(time.Now()) {
		return fault.Refuse("%s has gone on in another session since this document was written", a.Name).WithHint("hand that one over with `handoff next %s --launch`", a.Name)
	}
	if how.Replace {
		if err := h.mayReplace(ctx, how); err != nil {
			return err
		}
	}
	if !s.mute() { // otherwise the document names them, and nobody could finish them
		if err := h.settled(ends, how); err != nil {
			return err
		}
	}
	return cmp.Or(h.checkLane(ctx, d.Home, h.from), h.checkLane(ctx, d.Home, h.Dir))
}

// mayReplace refuses to close a pane in which anything is going on.
func (h *Handoff) mayReplace(ctx context.Context, how LaunchOptions) error {
	otherwise := "use --launch in place of --replace, and the successor opens beside it"
	if how.fresh {
		otherwise = "leave --fresh out"
	}
	switch a := h.subject.agent; {
	case a == nil:
		return fault.Refuse("--replace needs an agent of a team, and this session is none").WithHint("%s", otherwise)
	case !a.Alive(time.Now()):
	case a.State != team.Idle && a.State != team.Limited || h.subject.self:
		return fault.Refuse("%s is %s, and only an idle agent's pane is replaced", a.Name, a.State).WithHint("wait for the end of its turn, or %s", otherwise)
	default:
		if err := delivery.CheckIdle(ctx, a); err != nil {
			return fault.Refuse("the pane of %s is not replaced: %w", a.Name, err).WithHint("%s", otherwise)
		}
	}
	return nil
}

// open starts the heir, and waits for it.
func (h *Handoff) open(ctx context.Context, d *delivery.Request, l workspace.Launch, how LaunchOptions, seconds int) (terminal.Pane, error) {
	lock, err := files.TryLock(d.Home.Path("next." + strings.ToLower(l.Scope+"."+l.Name) + ".lock"))
	if err == nil {
		defer lock.Close()
	} else if !errors.Is(err, files.ErrLocked) {
		return terminal.Pane{}, err
	}
	waiting, heirErr := delivery.PendingSuccessor(d.DB, l.Key)
	if err != nil || waiting != nil && waiting.Process.Alive() {
		return terminal.Pane{}, fault.Refuse("a successor of %s is already starting", l.Name).WithHint("see whether its pane asks something, or quit it there")
	}
	if err := cmp.Or(heirErr, delivery.CancelSuccessor(d.DB, l.Key)); err != nil {
		return terminal.Pane{}, err
	}
	w := &wait{Handoff: h, desk: d, launch: l, how: how, seconds: seconds}
	if how.Here {
		if clients.Named(l.Client).Traits().Hookless {
			l.Succeeds, l.Force = "", true
			me, _ := proc.Get(os.Getpid())
			if err := w.prompt(l.Client, me.ID); err != nil {
				return terminal.Pane{}, err
			}
		}
		return terminal.Pane{}, l.Exec(ctx, d.Service)
	}
	at := workspace.OpenOptions{WaitUntilUp: w.up}
	// The pane of an agent that has exited is a person's shell now.
	if old := h.subject.agent; how.Replace && old.Alive(time.Now()) {
		at.Pane, at.Replace = old.Pane, true
	}
	pane, err := workspace.Open(ctx, d.Service, l, at)
	if errors.Is(err, errStillborn) {
		err = w.stillborn(ctx, pane)
	}
	if err == nil && at.Replace {
		err = workspace.StopBackground(ctx, h.subject.agent)
	}
	return pane, err
}
