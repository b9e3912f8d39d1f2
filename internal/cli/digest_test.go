package cli

import (
	"testing"

	"github.com/spf13/cobra"

	"handoff/internal/work/digest"
)

func TestEveryCommandThatADigestGivesAScopeTakesOne(t *testing.T) {
	for _, name := range digest.ScopedCommands() {
		cmd, _, err := Root().Find([]string{name})
		if err != nil || cmd.Name() != name {
			t.Errorf("there is no command %s: %v", name, err)
			continue
		}
		leaves := []*cobra.Command{cmd}
		if cmd.HasSubCommands() {
			leaves = cmd.Commands()
		}
		for _, leaf := range leaves {
			if leaf.Flag("scope") == nil {
				t.Errorf("%s has no --scope", leaf.CommandPath())
			}
		}
	}
}
