package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
	"handoff/internal/storage/project"
)

// warnOfSettings names what the settings ask for in vain, before a command acts on them.
// The commands of mail and the like stay quiet, since agents run them all day.
func (a *app) warnOfSettings(cmd *cobra.Command) {
	top := cmd
	for top.HasParent() && top.Parent().HasParent() {
		top = top.Parent()
	}
	actsOnSettings := slices.Contains([]string{"Team", "Review loop", "Briefs", "Succession", "Lanes"}, top.GroupID)
	if !actsOnSettings && top.Name() != "setup" {
		return
	}
	settings, err := config.LoadWorktree(project.Root(workDir(cmd)))
	if err != nil {
		return // A command that needs the settings reports this itself.
	}
	for _, warning := range settings.Warnings() {
		a.remark("warning: %s", plain.Text(warning))
	}
}

// workDir is the folder that a command is aimed at.
func workDir(cmd *cobra.Command) string {
	if flag := cmd.Flags().Lookup("dir"); flag != nil && flag.Changed {
		return flag.Value.String()
	}
	return "."
}
