package succession

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
	"handoff/internal/terminal"
	"handoff/internal/terminal/wt"
	"handoff/internal/work/workspace"
)

// LaunchOptions says how to launch a successor.
type LaunchOptions struct {
	Wanted   bool     // A launch is asked for. Replace and Here ask for one too.
	Client   string   // It may have arguments. The default is the session's own client.
	Replace  bool     // The successor takes the idle agent's own pane.
	Here     bool     // The successor takes the place of this process.
	Deferred []string // These kinds of loose end are left to the successor.
	// Tell is given what the user should know while the successor is awaited. It may be nil.
	Tell func(note string)

	fresh bool // The successor is to have a new task.
}

// LaunchResult is what a launch did, or would do.
type LaunchResult struct {
	Agent     string     `json:"agent"`
	Client    string     `json:"client"`
	Dir       string     `json:"dir"`
	Prompt    string     `json:"prompt"`
	Command   string     `json:"command"`
	Terminal  string     `json:"terminal"` // It is empty if there was none to drive, and in a dry run.
	Pane      string     `json:"pane"`
	Run       string     `json:"run"` // Without a terminal, a person can run this in one.
	LooseEnds []LooseEnd `json:"loose_ends"`
}

// Restart gives an idle agent a new session in its own pane, ready for a new task.
func Restart(ctx context.Context, r *delivery.Request, name string) error {
	const notes = "The last session's work is set aside, and the rest of this document is only background.\n" +
		"1. Your new task comes as mail. If it has not come yet, end your turn."
	options := LaunchOptions{Replace: true, fresh: true}
	h, err := Write(ctx, r, WriteOptions{Name: name, Notes: notes, Launch: options})
	if err != nil {
		return err
	}
	result, err := h.Launch(ctx, r, options)
	if err != nil {
		return err
	}
	if result.Run != "" {
		return fault.Refuse("%s has no pane to replace", name).WithHint("run `%s` in a terminal", result.Run)
	}
	return nil
}

// IsAsked reports whether the options ask for a launch.
func (o LaunchOptions) IsAsked() bool { return o.Wanted || o.Replace || o.Here }

func (o LaunchOptions) tell(note string) {
	if o.Tell != nil {
		o.Tell(note)
	}
}

// Command returns the command that launches this very document.
func (h *Handoff) Command(options LaunchOptions) string {
	words := []string{"handoff", "next", "--launch", "--document", h.ID}
	if options.Client != "" {
		words = append(words, "--client", options.Client)
	}
	if options.Here {
		words = append(words, "--here")
	} else if options.Replace {
		words = append(words, "--replace")
	}
	if len(options.Deferred) > 0 {
		words = append(words, "--defer", strings.Join(options.Deferred, ","))
	}
	return plain.Shell(words...)
}

// Launch starts the successor, and returns once it has the name. Until then the old session stays in charge.
// If a check refuses the launch, the result still says what would have been run.
func (h *Handoff) Launch(ctx context.Context, r *delivery.Request, options LaunchOptions) (LaunchResult, error) {
	plan, err := h.planLaunch(ctx, r, options)
	if err != nil {
		return LaunchResult{}, err
	}
	var readsDocuments []string
	if plan.launch.Client == claudeName() {
		readsDocuments = []string{"--add-dir", r.Home.Documents(h.Scope)}
		if plan.member.Args, err = withUserFlags(r.Env, plan.member.Args); err != nil {
			return LaunchResult{}, err
		}
	}
	member, launch, argv := plan.member, plan.launch, plan.bareCommand(readsDocuments)
	result := LaunchResult{Agent: member.Name, Client: launch.Client, Dir: member.Dir, Prompt: member.Prompt, Command: plain.Shell(argv...)}
	if result.LooseEnds, err = h.predecessor.looseEnds(r.DB); err != nil {
		return result, err
	}
	inTab := !options.Here && wt.Here(launch.Env) && launch.Env.Get("TMUX") == ""
	if inTab {
		argv = wt.Command("Handoff: "+h.Lane, member.Dir, argv)
		result.Agent, result.Command = "", plain.Shell(argv...)
	}
	if err := h.checkLaunch(ctx, r, options, result.LooseEnds); err != nil {
		return result, err
	}
	switch {
	case h.dryRun:
		return result, nil
	case inTab:
		result.Terminal = "wt"
		if err := wt.Run(ctx, launch.Env.Without(home.SpoolVar), argv); err != nil {
			return result, fault.Refuse("no tab was opened: %w", err).
				WithHint("start %s in %s, and give it the Starting Prompt", launch.Client, member.Dir)
		}
		return result, nil
	case runtime.GOOS == "windows":
		result.Run = result.Command
		return result, nil
	}
	pane, err := h.startInTeam(ctx, r, plan, options)
	result.Terminal, result.Pane = pane.Terminal, pane.ID
	if errors.Is(err, workspace.ErrNoTerminal) {
		result.Run = h.Command(LaunchOptions{Client: options.Client, Here: true, Deferred: kindsOf(result.LooseEnds)})
		return result, nil
	}
	return result, err
}

// startInTeam starts the successor with handoff's hooks, so that it can take over the agent's name.
func (h *Handoff) startInTeam(ctx context.Context, r *delivery.Request, plan launchPlan, options LaunchOptions) (terminal.Pane, error) {
	launch, err := workspace.Prepare(r.Service, plan.settings, h.Scope, plan.member)
	if err != nil {
		return terminal.Pane{}, err
	}
	if launch.HooksOff.SwitchedOff() {
		return terminal.Pane{}, fault.Refuse("the successor's hooks would be off, so it could never take over").
			WithHint("%s", launch.HooksOff.Why)
	}
	launch.Succeeds = h.ID
	for _, note := range launch.Notes {
		options.tell(plan.member.Name + ": " + note + ".")
	}
	lock, err := reserveSuccession(r, launch)
	if err != nil {
		return terminal.Pane{}, err
	}
	defer lock.Close()
	timeout := time.Duration(max(1, plan.settings.Next.WaitSeconds)) * time.Second
	s := &startup{Handoff: h, request: r, launch: launch, options: options, timeout: timeout}
	if options.Here {
		return terminal.Pane{}, s.execHere(ctx)
	}
	return s.openPane(ctx)
}

// reserveSuccession refuses a second successor for one name, and forgets one that has died. The caller closes the lock.
func reserveSuccession(r *delivery.Request, launch workspace.Launch) (*os.File, error) {
	alreadyStarting := fault.Refuse("a successor of %s is already starting", launch.Name).
		WithHint("see whether its pane asks something, or quit it there")
	lock, err := files.TryLock(r.Home.Path("next." + strings.ToLower(launch.Scope+"."+launch.Name) + ".lock"))
	if errors.Is(err, files.ErrLocked) {
		return nil, alreadyStarting
	}
	if err != nil {
		return nil, fmt.Errorf("lock the succession of %s: %w", launch.Name, err)
	}
	release := func(err error) (*os.File, error) {
		_ = lock.Close() // Nothing was written to it.
		return nil, err
	}
	pending, err := delivery.PendingSuccessor(r.DB, launch.Key)
	if err != nil {
		return release(fmt.Errorf("look for a successor of %s: %w", launch.Name, err))
	}
	if pending != nil && pending.Process.Alive() {
		return release(alreadyStarting)
	}
	if err := delivery.CancelSuccessor(r.DB, launch.Key); err != nil {
		return release(fmt.Errorf("forget the last successor of %s: %w", launch.Name, err))
	}
	return lock, nil
}

// checkLaunch checks all that must hold before a successor starts.
func (h *Handoff) checkLaunch(ctx context.Context, r *delivery.Request, options LaunchOptions, ends []LooseEnd) error {
	p := h.predecessor
	if a := p.agent; a != nil && p.id() != h.Author && a.Alive(r.Now()) {
		return fault.Refuse("%s has gone on in another session since this document was written", a.Name).
			WithHint("hand that one over with `handoff next %s --launch`", a.Name)
	}
	if options.Replace {
		if err := h.checkReplace(ctx, options, r.Now()); err != nil {
			return err
		}
	}
	// If nobody could finish the loose ends, it is enough that the document names them.
	if p.canAct(r.Now()) {
		if err := h.checkLooseEnds(ends, options); err != nil {
			return err
		}
	}
	if err := checkLane(ctx, r.Home, r.Env, h.Record, h.from); err != nil {
		return err
	}
	return checkLane(ctx, r.Home, r.Env, h.Record, h.Dir)
}

// checkReplace refuses to close a pane in which anything is going on.
func (h *Handoff) checkReplace(ctx context.Context, options LaunchOptions, now time.Time) error {
	otherwise := "use --launch in place of --replace, and the successor opens beside it"
	if options.fresh {
		otherwise = "leave --fresh out"
	}
	a := h.predecessor.agent
	if a == nil {
		return fault.Refuse("--replace needs an agent of a team, and this session is none").WithHint("%s", otherwise)
	}
	if !a.Alive(now) {
		return nil
	}
	isAtRest := a.State == team.Idle || a.State == team.Limited
	if !isAtRest || h.predecessor.self {
		return fault.Refuse("%s is %s, and only an idle agent's pane is replaced", a.Name, a.State).
			WithHint("wait for the end of its turn, or %s", otherwise)
	}
	if err := delivery.CheckIdle(ctx, a); err != nil {
		return fault.Refuse("the pane of %s is not replaced: %w", a.Name, err).WithHint("%s", otherwise)
	}
	return nil
}
