package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/work/succession"
)

func successionCommands(a *app) []*cobra.Command { return scoped(a, nextCommand(a), chainCommand(a)) }

// anyDesk is desk on every system, and needs no team.
func (a *app) anyDesk() (*delivery.Request, error) {
	h, err := home.Find()
	if err != nil {
		return nil, err
	}
	d, err := a.here().Request(op.NeedsStore)
	if c, _ := delivery.SessionIn(os.Environ()); err != nil && c != nil && !proc.CanWrite(h.Dir) {
		err = fault.Refuse("%w", err).WithHint("if this is a sandbox, ask to run the same command outside it")
	}
	return d, err
}

// nextRun is one run of `next`.
type nextRun struct {
	*app
	req            succession.WriteOptions
	notes          string
	launch, asJSON bool
}

func nextCommand(a *app) *cobra.Command {
	r := &nextRun{app: a}
	cmd := &cobra.Command{
		Use:   "next [NAME]",
		Short: "Write the document from which a fresh session goes on, and print its Starting Prompt",
		Long: `Write the document from which a fresh session goes on, and print its Starting Prompt.
It hands over the named agent or session, else the session that calls it, else this directory's latest.
It needs nothing from that session, and starts nothing unless you ask for a launch.`,
		Example: `  handoff next
  handoff next impl --launch --client codex
  handoff next --notes notes.md --launch --dry-run`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), append(args, "")[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&r.notes, "notes", "", "the session's own notes, in a `file` (- for standard input)")
	flags.StringVar(&r.req.Session, "session", "", "hand over the session with this `id`")
	flags.StringVar(&r.req.Document, "document", "", "write nothing new, and use the document with this `id` or path")
	flags.StringVar(&r.req.Lane, "lane", "", "the `lane` that the work must be in (default: the session's)")
	flags.IntVar(&r.req.Budget, "token-budget", 0, "the document's size in `tokens` (default 4000)")
	flags.BoolVar(&r.launch, "launch", false, "start the successor beside the old session")
	flags.BoolVar(&r.req.Auto, "auto", false, "launch only if the notes' User Instructions begin with the word auto")
	flags.StringVar(&r.req.How.Client, "client", "", "the successor's `client`, with any arguments (default: the same)")
	flags.BoolVar(&r.req.How.Replace, "replace", false, "launch in the idle agent's own pane")
	flags.BoolVar(&r.req.How.Here, "here", false, "launch in this terminal")
	flags.StringSliceVar(&r.req.How.Deferred, "defer", nil, "leave these `kinds` of loose end open: jobs, git, questions, turn or all")
	flags.BoolVar(&r.req.DryRun, "dry-run", false, "print the whole document and the launch, and write and start nothing")
	flags.BoolVar(&r.asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("replace", "here", "auto")
	cmd.MarkFlagsMutuallyExclusive("launch", "auto")
	for _, other := range []string{"notes", "token-budget", "session", "auto"} {
		cmd.MarkFlagsMutuallyExclusive("document", other)
	}
	return cmd
}

func (r *nextRun) parse(name string) (err error) {
	r.req.Name, r.req.Dir, r.req.Board = name, files.Real("."), os.Getenv("HANDOFF_PROJECT_NUM")
	switch {
	case name != "" && r.req.Session != "":
		return fault.Refuse("there is both a name and --session").WithHint("give one of them")
	case r.req.How.Here && !r.req.DryRun && !isTerminal(r.in):
		return fault.Refuse("--here needs a terminal").WithHint("run it in one, or use --launch")
	case r.notes == "-":
		var data []byte
		data, err = files.ReadAtMost(r.in, files.MaxText)
		r.req.Notes = files.Text(data)
	case r.notes != "":
		r.req.Notes, err = files.ReadText(r.notes)
	}
	if err == nil {
		err = files.CheckUTF8(r.req.Notes)
	}
	if err != nil {
		return fault.Refuse("cannot read --notes: %w", err).WithHint("give a short text, in a file or on standard input with `--notes -`")
	}
	return succession.CheckDeferred(r.req.How.Deferred)
}

func (r *nextRun) run(ctx context.Context, name string) (err error) {
	if err := r.parse(name); err != nil {
		return err
	}
	var d *delivery.Request
	var h *succession.Handoff
	if sandbox() != "" {
		h, err = op.Run(ctx, r.here(), op.Next, r.req)
	} else if d, err = r.anyDesk(); err == nil {
		h, err = succession.Write(ctx, d, r.req)
	}
	if err != nil {
		return err
	}
	r.showDocument(h)
	var launched *succession.LaunchResult
	switch {
	case !r.launch && !h.Auto && !r.req.How.Replace && !r.req.How.Here:
		if !r.req.DryRun {
			r.remark("Nothing was started. Give a new session the Starting Prompt, or run `%s`.", h.Command(r.req.How))
		}
	case d == nil:
		err = fault.Refuse("a sandbox cannot launch a successor").WithHint("ask to run `%s` outside the sandbox", h.Command(r.req.How))
	default:
		r.req.How.Tell = func(note string) { r.remark("%s", note) }
		var l succession.LaunchResult
		if l, err = h.Launch(ctx, d, r.req.How); err == nil || r.req.DryRun && l.Command != "" {
			launched = &l
			r.showLaunch(h, l)
		}
	}
	if r.asJSON {
		if err := r.printJSON(struct {
			*succession.Handoff
			Launch *succession.LaunchResult `json:"launch"`
		}{h, launched}); err != nil {
			return err
		}
	}
	return err
}

func (r *nextRun) showDocument(h *succession.Handoff) {
	for _, remark := range h.Remarks {
		r.remark("%s", plain.Text(remark))
	}
	switch {
	case r.asJSON:
	case r.req.DryRun:
		r.print("%s", h.Text)
	default:
		r.print("%s", h.Prompt)
	}
	switch {
	case r.req.Document != "":
	case r.req.DryRun:
		r.remark("Would write these %d tokens to %s, and a copy to %s.", h.Tokens, h.Path, h.Copy)
	default:
		r.remark("Wrote the document %s for S%d (%d tokens).", h.ID, h.Number, h.Tokens)
	}
}

func (r *nextRun) showLaunch(h *succession.Handoff, l succession.LaunchResult) {
	switch {
	case r.req.DryRun:
		if !r.asJSON {
			r.print("%s", plain.Text("LANE: "+h.Lane+"\nWORKTREE: "+l.Dir+"\nHANDOFF_DOC: "+h.Path+"\nSHORT_PROMPT: "+l.Prompt+"\nCOMMAND: "+l.Command))
		}
	case l.Run != "":
		r.remark("There is no terminal to open the successor in, so nothing was started. Run this in one, in %s:\n  %s", l.Dir, l.Run)
	case l.Pane == "":
		r.remark("Opened S%d (%s) in a new tab. Once it is up, close the old session with /exit.", h.Number, l.Client)
	case r.req.How.Replace:
		r.remark("S%d (%s) is up in pane %s, and is now %s.", h.Number, l.Client, l.Pane, l.Agent)
	default:
		r.remark("S%d (%s) is up in pane %s, and is now %s. The old session gets no more mail: close it with /exit.", h.Number, l.Client, l.Pane, l.Agent)
	}
}
