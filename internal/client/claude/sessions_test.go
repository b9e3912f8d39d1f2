package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/platform/proc"
)

func TestAProjectsFolderIsNamedAsClaudeCodeNamesIt(t *testing.T) {
	name := func(dir string) string { return filepath.Base(projectDir(proc.Env{"HOME=/h"}, dir)) }
	if got := name("/nowhere/my_app.v2 [é]🎉"); got != "-nowhere-my-app-v2------" {
		t.Errorf("got %s", got)
	}
	if long := "/" + strings.Repeat("a", 220); name(long) == name(long+"b") || len(name(long)) > 208 {
		t.Errorf("a long path is %s", name(long))
	}
}

func TestFreshArgsDropTheSessionAndThePrompt(t *testing.T) {
	got := Client{}.FreshArgs([]string{"do it", "--model", "opus", "--resume", "id", "-c", "-r", "--verbose", "--session-id=x", "--", "prompt"})
	if !slices.Equal(got, []string{"--model", "opus", "--verbose"}) {
		t.Errorf("got %q", got)
	}
}
