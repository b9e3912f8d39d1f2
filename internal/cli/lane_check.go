package cli

import (
	"io"

	"github.com/spf13/cobra"

	"handoff/internal/core/lane"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/work/orchestrate"
)

// laneCheckCommand has the flags and the exit codes of Mercury's lane-assertion.sh.
func laneCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [LANE]",
		Short: "Assert that a lane's marker, this directory and this branch agree",
		Long: `Assert that a marker [LANE=NAME], this directory and this branch name the same lane. The marker comes from the
argument, --marker, MERCURY_LANE_MARKER, BOOTSTRAP_PROMPT or standard input. ` + lane.CheckDisabledVar + `=1 turns it off.

Paths are compared as real paths, and a subdirectory passes. A lane that LANES.md lists may be on lane/SHORT/*,
feature/lane-NAME/TASK-*, develop, master or main, and the lane main also on feature/TASK-*. Any other lane must be on the
branch that handoff made it with.

Exit 0: aligned. 1: no marker. 2: wrong directory. 3: wrong branch. 4: unknown lane, or no worktree path.
5: bad arguments. 6: more than one worktree path.`,
		Example: `  handoff lane check coupons
  handoff lane check --marker '[LANE=coupons]' --json`,
		Args: func(cmd *cobra.Command, args []string) error {
			return badCheckArguments(cmd, cobra.MaximumNArgs(1)(cmd, args))
		},
	}
	cmd.SetFlagErrorFunc(badCheckArguments)
	var opts orchestrate.CheckOptions
	f := cmd.Flags()
	f.StringVar(&opts.Marker, "marker", "", "a `text` whose first word is [LANE=NAME]")
	f.StringVar(&opts.LanesFile, "lanes-file", "", "the `path` of LANES.md")
	f.StringVar(&opts.MemoryDir, "memory-dir", "", "the `folder` that holds LANES.md")
	f.StringVar(&opts.Root, "repo-root", "", "a `folder` of the repository")
	f.StringVar(&opts.Dir, "cwd", ".", "the `directory` to check")
	f.StringVar(&opts.Branch, "branch", "", "the `branch` to check (default: the one there)")
	format := f.String("format", "text", "`text` or json")
	asJSON := f.Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *format != "text" && *format != "json" {
			return badCheckArguments(cmd, fault.Refuse("unknown format %q", *format).WithHint("use text or json"))
		}
		if len(args) > 0 {
			opts.Lane = &args[0]
		}
		if opts.Root != "" {
			opts.Root = files.Real(opts.Root)
		}
		opts.Dir, opts.ReadPrompt, opts.Local = files.Real(opts.Dir), a.readPipedPrompt, a.laneLocal()
		result, err := op.Run(cmd.Context(), a.here(), op.CheckLane, opts)
		if err != nil {
			return badCheckArguments(cmd, err)
		}
		if *asJSON || *format == "json" {
			return a.printCheckJSON(result)
		}
		return a.printCheck(result)
	}
	return cmd
}

// badCheckArguments gives an error an exit code of its own, because 1 means a missing marker here. It passes nil through.
func badCheckArguments(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	hint := fault.Of(err).Hint
	if hint == "" {
		hint = "run `" + cmd.CommandPath() + " --help`"
	}
	return fault.Refuse("%w", err).Exits(lane.BadArguments).WithHint("%s", hint)
}

// readPipedPrompt returns the start of standard input. A hook's script passes its own input on,
// so only a terminal, and a file that a shell loop has begun to read, are left alone.
func (a *app) readPipedPrompt() string {
	if offset, _ := a.in.Seek(0, io.SeekCurrent); offset > 0 || isTerminal(a.in) {
		return ""
	}
	prompt, _ := io.ReadAll(io.LimitReader(a.in, 64<<10)) // What cannot be read holds no marker.
	return files.Text(prompt)
}

func (a *app) printCheckJSON(result lane.CheckResult) error {
	if err := writeJSON(a.out, result, ""); err != nil {
		return err
	}
	if result.Exit != 0 {
		return fault.Silent(result.Exit)
	}
	return nil
}

func (a *app) printCheck(result lane.CheckResult) error {
	switch {
	case result.Exit != 0:
		return fault.Refuse("BLOCKED — %s", result.Reason).WithHint("%s", result.Remedy).Exits(result.Exit)
	case result.Verdict == lane.VerdictDisabled:
		a.print("The check is off: %s=1.", lane.CheckDisabledVar)
	default:
		a.say("aligned — lane=%s cwd=%s branch=%s", result.Lane, result.Cwd, result.Branch)
	}
	if result.Warning != "" {
		a.warnAll([]string{result.Warning})
	}
	return nil
}
