package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
)

// warnOfSettings names the settings that will have no effect, before a command acts on the others.
// Mail commands and their like stay quiet, since agents run them all day.
func (a *app) warnOfSettings(cmd *cobra.Command) {
	top := cmd
	for top.HasParent() && top.Parent().HasParent() {
		top = top.Parent()
	}
	actsOnSettings := slices.Contains([]string{"Team", "Review loop", "Briefs", "Succession", "Lanes"}, top.GroupID)
	if !actsOnSettings && top.Name() != "setup" && top.Name() != "do" {
		return
	}
	settings, err := config.LoadWorktree(home.OrNone(os.Getenv), project.Root(workDir(cmd)))
	if err != nil {
		return // A command that needs the settings reports this itself.
	}
	for _, warning := range settings.Warnings() {
		a.remark("warning: %s", plain.Text(warning))
	}
}
