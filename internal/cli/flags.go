package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
)

// withListAsText keeps a last argument that begins with a bullet, as a plan or a report may, from being read as flags.
func withListAsText(args []string) []string {
	last := len(args) - 1
	if last < 1 || !strings.HasPrefix(args[last], "- ") || slices.Contains(args, "--") {
		return args
	}
	if mayBeItsFlag := strings.HasPrefix(args[last-1], "-"); mayBeItsFlag {
		return args
	}
	return slices.Insert(slices.Clone(args), last, "--")
}

// scoped gives commands the flag --scope, and returns them.
func scoped(a *app, commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		cmd.Flags().StringVar(&a.scope, "scope", "", "the team's `name` (default: yours, or this repository's)")
	}
	return commands
}

// projectDirFlag gives a command the flag --dir, which aims it at another project.
func projectDirFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("dir", "d", ".", "a `directory` of the project")
}

// workDir returns the folder that a command is aimed at.
func workDir(cmd *cobra.Command) string {
	if flag := cmd.Flags().Lookup("dir"); flag != nil && flag.Changed {
		return flag.Value.String()
	}
	return "."
}

// timeoutFlag gives a command that waits the flag --timeout.
func timeoutFlag(cmd *cobra.Command) *seconds {
	timeout := seconds(delivery.DefaultWait)
	cmd.Flags().Var(&timeout, "timeout", "how long to wait before exiting 3")
	return &timeout
}

// seconds is a duration flag that also takes a bare number.
type seconds time.Duration

func (s *seconds) String() string { return time.Duration(*s).String() }
func (s *seconds) Type() string   { return "duration" }

func (s *seconds) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("write a time such as 30s or 5m")
	}
	*s = seconds(d)
	return nil
}
