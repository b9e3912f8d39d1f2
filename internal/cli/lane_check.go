package cli

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

// laneCheck has the flags of Mercury's lane-assertion.sh.
type laneCheck struct {
	marker, memoryDir, lanesFile, root, cwd, branch, format string
	json                                                    bool
}

func laneCheckCommand(a *app) *cobra.Command {
	// Exit 1 means a missing marker here, so a usage error has a code of its own.
	usage := func(cmd *cobra.Command, err error) error {
		if err == nil {
			return nil
		}
		return fault.Refuse("%w", err).Exits(lane.BadArguments).WithHint("%s", cmp.Or(fault.Of(err).Hint, "run `"+cmd.CommandPath()+" --help`"))
	}
	cmd := &cobra.Command{
		Use:   "check [LANE]",
		Short: "Assert that a lane's marker, this directory and this branch agree",
		Long: `Assert that a marker [LANE=NAME], this directory and this branch name the same lane. The marker comes from the
argument, --marker, MERCURY_LANE_MARKER, BOOTSTRAP_PROMPT or standard input. ` + lane.CheckDisabledVar + `=1 turns it off.

Exit 0: aligned. 1: no marker. 2: wrong directory. 3: wrong branch. 4: unknown lane, or no worktree path.
5: bad arguments. 6: more than one worktree path.`,
		Example: `  handoff lane check coupons
  handoff lane check --marker '[LANE=coupons]' --json`,
		Args: func(cmd *cobra.Command, args []string) error { return usage(cmd, cobra.MaximumNArgs(1)(cmd, args)) },
	}
	cmd.SetFlagErrorFunc(usage)
	var c laneCheck
	f := cmd.Flags()
	f.StringVar(&c.marker, "marker", "", "a `text` whose first word is [LANE=NAME]")
	f.StringVar(&c.lanesFile, "lanes-file", "", "the `path` of LANES.md")
	f.StringVar(&c.memoryDir, "memory-dir", "", "the `folder` that holds LANES.md")
	f.StringVar(&c.root, "repo-root", "", "a `folder` of the repository")
	f.StringVar(&c.cwd, "cwd", ".", "the `directory` to check")
	f.StringVar(&c.branch, "branch", "", "the `branch` to check (default: the one there)")
	f.StringVar(&c.format, "format", "text", "`text` or json")
	f.BoolVar(&c.json, "json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if c.format != "text" && c.format != "json" {
			return usage(cmd, fault.Refuse("unknown format %q", c.format).WithHint("use text or json"))
		}
		v := lane.CheckResult{Verdict: "disabled"}
		if os.Getenv(lane.CheckDisabledVar) != "1" {
			s, err := c.open(cmd.Context())
			if err != nil {
				return usage(cmd, err)
			}
			a.warnAll(s.LanesFile.Problems)
			v = s.Check(c.name(a, args), c.cwd, c.branch)
		}
		return c.report(a, v)
	}
	return cmd
}

// open also serves a directory outside any repository, if there is a LANES.md to check it against.
func (c laneCheck) open(ctx context.Context) (s *lane.Repo, err error) {
	h, err := home.Find()
	if err != nil {
		return nil, err
	}
	dir := cmp.Or(c.root, c.cwd)
	if _, inGit := git.Find(dir); !inGit && c.root == "" {
		dir = "."
	}
	s, openErr := lane.Open(ctx, h, dir)
	if openErr != nil {
		s = &lane.Repo{Root: files.Real(dir)}
	}
	if s.LanesFile, err = lane.FindLanesFile(os.Environ(), s.Root, c.lanesFile, c.memoryDir); err == nil && s.LanesFile.Path == "" {
		err = openErr
	}
	return s, err
}

func (c laneCheck) name(a *app, args []string) string {
	if len(args) > 0 {
		return cmp.Or(lane.Marker(args[0]), lane.Marker("[LANE="+args[0]+"]"))
	}
	name := cmp.Or(lane.Marker(c.marker), lane.Marker(os.Getenv("MERCURY_LANE_MARKER")), lane.Marker(os.Getenv("BOOTSTRAP_PROMPT")))
	// A hook's script passes its own input on, so only a file that a loop has begun to read is left alone.
	if offset, _ := a.in.Seek(0, io.SeekCurrent); name == "" && !isTerminal(a.in) && offset <= 0 {
		prompt, _ := io.ReadAll(io.LimitReader(a.in, 64<<10)) // what cannot be read holds no marker
		name = lane.Marker(files.Text(prompt))
	}
	return name
}

func (c laneCheck) report(a *app, v lane.CheckResult) error {
	switch {
	case c.json || c.format == "json":
		if err := writeJSON(a.out, v, ""); err != nil || v.Exit == 0 {
			return err
		}
		return fault.Silent(v.Exit)
	case v.Exit != 0:
		return fault.Refuse("BLOCKED — %s", v.Reason).WithHint("%s", v.Remedy).Exits(v.Exit)
	case v.Verdict == "disabled":
		a.print("The check is off: %s=1.", lane.CheckDisabledVar)
	default:
		a.say("aligned — lane=%s cwd=%s branch=%s", v.Lane, v.Cwd, v.Branch)
	}
	if v.Warning != "" {
		a.warnAll([]string{v.Warning})
	}
	return nil
}
