package activity

import (
	"testing"

	"handoff/internal/client"
)

func FuzzShellCommands(f *testing.F) {
	for _, seed := range []string{"gh issue edit 12 --add-assignee @me && gh issue close '#12' -c done", "gh issue close - --=", "A=1; cd ; git -C",
		"(gh issue close $N) | cat <<E\ngh issue close 3\nE", "env A=1 sh -c 'gh issue close 4'", "if ! gh issue; then \"", "gh issue close ''"} {
		f.Add(seed, "Closed issue #12", false)
	}
	f.Fuzz(func(t *testing.T, command, output string, failed bool) {
		changes, _ := Read([]client.ToolCall{{Command: command, Output: output, Failed: failed}}, "/nowhere", "/nobody")
		for _, change := range changes {
			failedSilently := failed && output == ""
			if change.Number == "" || failedSilently {
				t.Errorf("%q is taken for %+v", command, change)
			}
		}
	})
}
