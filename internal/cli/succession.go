package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/brief/tokens"
	"handoff/internal/core/delivery"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/work/succession"
)

func successionCommands(a *app) []*cobra.Command {
	return scoped(a, nextCommand(a), chainCommand(a), searchCommand(a))
}

// hintAtSandbox adds a hint to an error if a session ran the command, and may not write to handoff's home.
func (a *app) hintAtSandbox(err error) error {
	if c, _ := delivery.SessionIn(os.Environ()); c == nil || a.here().Spool() != "" {
		return err
	}
	if h, findErr := home.Find(); findErr != nil || proc.CanWrite(h.Dir) {
		return err
	}
	return fault.Refuse("%w", err).WithHint("if this is a sandbox, ask to run the same command outside it")
}

// nextRun is one run of `next`.
type nextRun struct {
	*app
	options succession.WriteOptions
	notes   string
	asJSON  bool
}

func nextCommand(a *app) *cobra.Command {
	r := &nextRun{app: a}
	cmd := &cobra.Command{
		Use:   "next [NAME]",
		Short: "Write the document from which a fresh session goes on, and print its Starting Prompt",
		Long: `Write the document from which a fresh session goes on, and print its Starting Prompt.
It hands over the named agent or session, else the session that calls it, else this directory's latest.
It needs nothing from that session, and starts nothing unless you ask for a launch.

Without notes, the main task is what you last asked for, or a task that came by mail after it. Rewound turns are left out,
and a tool's output never passes for your word. Standing rules are known by their wording, which works best in English.
If a transcript cannot be read, the document says so and still has the state of git, the decisions and the mail.

Candidates for later come in this order: P1 issues labelled as a bug and as blocked, items in progress on the board
HANDOFF_PROJECT_NUM, P0 issues, the first open box in PLAN.md, TODO.md or ROADMAP.md, other P1 issues. gh gets five seconds.

--document with a path takes that file with your edits, cleared of secrets but not cut to the budget. If its lane is gone,
you get a copy that says so, for the main worktree or for --lane.

A launch is refused in the wrong directory or on the wrong branch. Loose ends do not hold up a session that is limited,
gone, or in no team. The successor keeps the agent's arguments unless --client is given. Claude Code also gets
CLAUDE_HANDOFF_AUTO_LAUNCH_FLAGS. A client without hooks takes over once it has run for two seconds.
--replace refuses a busy agent or a draft, and closes the old pane only after the successor is up.

Exit 1: nothing was launched, or the successor ended at once, and the old session stays in charge.
Exit 3: the successor is not up after next.wait_seconds, and takes over when it is.

With no terminal to open a pane in, the command to run is printed. From Codex's sandbox, a launch must ask to leave it.
In Windows Terminal a new tab opens, whose session takes no name; that is untested on Windows.`,
		Example: `  handoff next
  handoff next impl --launch --client codex
  handoff next --notes notes.md --launch --dry-run`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), append(args, "")[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&r.notes, "notes", "", "the session's own notes, in a `file` (- for standard input)")
	flags.StringVar(&r.options.Session, "session", "", "hand over the session with this `id`")
	flags.StringVar(&r.options.Document, "document", "", "write nothing new, and use the document with this `id` or path")
	flags.StringVar(&r.options.Lane, "lane", "", "the `lane` that the work must be in (default: the session's)")
	flags.IntVar(&r.options.Budget, "token-budget", 0, "the document's size in `tokens` (default 4000)")
	flags.BoolVar(&r.options.Launch.Wanted, "launch", false, "start the successor beside the old session")
	flags.BoolVar(&r.options.Auto, "auto", false, "launch only if the notes' User Instructions begin with the word auto")
	flags.StringVar(&r.options.Launch.Client, "client", "", "the successor's `client`, with any arguments (default: the same)")
	flags.BoolVar(&r.options.Launch.Replace, "replace", false, "launch in the idle agent's own pane")
	flags.BoolVar(&r.options.Launch.Here, "here", false, "launch in this terminal")
	flags.StringSliceVar(&r.options.Launch.Deferred, "defer", nil,
		"leave these `kinds` of loose end open: jobs, git, questions, turn or all")
	flags.BoolVar(&r.options.DryRun, "dry-run", false, "print the whole document and the launch, and write and start nothing")
	flags.BoolVar(&r.asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("replace", "here", "auto")
	cmd.MarkFlagsMutuallyExclusive("launch", "auto")
	for _, other := range []string{"notes", "token-budget", "session", "auto"} {
		cmd.MarkFlagsMutuallyExclusive("document", other)
	}
	return cmd
}

// parse checks the flags, and completes the options.
func (r *nextRun) parse(name string) error {
	r.options.Name, r.options.Board = name, os.Getenv("HANDOFF_PROJECT_NUM")
	r.options.Launch.Tell = func(note string) { r.remark("%s", note) }
	if name != "" && r.options.Session != "" {
		return fault.Refuse("there is both a name and --session").WithHint("give one of them")
	}
	if r.options.Launch.Here && !r.options.DryRun && !isTerminal(r.in) {
		return fault.Refuse("--here needs a terminal").WithHint("run it in one, or use --launch")
	}
	notes, err := r.readNotes()
	if err != nil {
		return fault.Refuse("cannot read --notes: %w", err).WithHint("give a short text, in a file or on standard input with `--notes -`")
	}
	r.options.Notes = notes
	return nil
}

func (r *nextRun) readNotes() (string, error) {
	var data []byte
	var err error
	switch r.notes {
	case "":
	case "-":
		data, err = files.ReadAtMost(r.in, files.MaxText)
	default:
		data, err = files.Read(r.notes, files.MaxText)
	}
	if err != nil {
		return "", err
	}
	text := files.Text(data)
	return text, files.CheckUTF8(text)
}

func (r *nextRun) run(ctx context.Context, name string) error {
	if err := r.parse(name); err != nil {
		return err
	}
	tokens.PaceCollector()
	h, err := op.Run(ctx, r.here(), op.Next, r.options)
	if err != nil {
		return r.hintAtSandbox(err)
	}
	r.showDocument(h)
	// The document is printed even if its launch is refused.
	launched, launchErr := r.launchIfAsked(ctx, h)
	if r.asJSON {
		if err := r.printJSON(struct {
			*succession.Handoff
			Launch *succession.LaunchResult `json:"launch"`
		}{h, launched}); err != nil {
			return err
		}
	}
	return launchErr
}

// launchIfAsked launches the successor and prints how that went. The result is nil if there is nothing to show.
func (r *nextRun) launchIfAsked(ctx context.Context, h *succession.Handoff) (*succession.LaunchResult, error) {
	options := r.options.Launch
	if !options.IsAsked() && !h.Auto {
		if !r.options.DryRun {
			r.remark("Nothing was started. Give a new session the Starting Prompt, or run `%s`.", h.Command(options))
		}
		return nil, nil
	}
	if r.here().Spool() != "" {
		return nil, fault.Refuse("a sandbox cannot launch a successor").WithHint("ask to run `%s` outside the sandbox", h.Command(options))
	}
	result, err := op.Run(ctx, r.here(), op.LaunchSuccessor, op.SuccessorLaunch{Handoff: h, Options: options})
	// A dry run shows the command also when a check would refuse it.
	showsCommand := r.options.DryRun && result.Command != ""
	if err != nil && !showsCommand {
		return nil, err
	}
	r.showLaunch(h, result)
	return &result, err
}

func (r *nextRun) showDocument(h *succession.Handoff) {
	for _, remark := range h.Remarks {
		r.remark("%s", plain.Text(remark))
	}
	switch {
	case r.asJSON:
	case r.options.DryRun:
		r.print("%s", h.Text)
	default:
		r.print("%s", h.Prompt)
	}
	switch {
	case r.options.Document != "":
	case r.options.DryRun:
		r.remark("Would write these %d tokens to %s, and a copy to %s.", h.Tokens, h.Path, h.Copy)
	default:
		r.remark("Wrote the document %s for S%d (%d tokens).", h.ID, h.Number, h.Tokens)
	}
}

func (r *nextRun) showLaunch(h *succession.Handoff, l succession.LaunchResult) {
	switch {
	case r.options.DryRun:
		if !r.asJSON {
			r.print("%s", plain.Text(fmt.Sprintf("LANE: %s\nWORKTREE: %s\nHANDOFF_DOC: %s\nSHORT_PROMPT: %s\nCOMMAND: %s",
				h.Lane, l.Dir, h.Path, l.Prompt, l.Command)))
		}
	case l.Run != "":
		r.remark("There is no terminal to open the successor in, so nothing was started. Run this in one, in %s:\n  %s", l.Dir, l.Run)
	case l.Pane == "":
		r.remark("Opened S%d (%s) in a new tab. Once it is up, close the old session with /exit.", h.Number, l.Client)
	case r.options.Launch.Replace:
		r.remark("S%d (%s) is up in pane %s, and is now %s.", h.Number, l.Client, l.Pane, l.Agent)
	default:
		r.remark("S%d (%s) is up in pane %s, and is now %s. The old session gets no more mail: close it with /exit.",
			h.Number, l.Client, l.Pane, l.Agent)
	}
}
