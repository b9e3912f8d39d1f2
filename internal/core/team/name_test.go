package team

import (
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/rig/fixture"
)

func TestANameCanBeNeitherAPathNorAFlagNorReserved(t *testing.T) {
	for _, name := range []string{"", "-f", "../up", "a b", "a@host", "é", strings.Repeat("a", maxName+1), "User", "handoff", "FILE", "control"} {
		if CheckAgentName(name) == nil {
			t.Errorf("%q is taken", name)
		}
	}
	fixture.Must(t, CheckAgentName("Impl_2-b"))
}

func TestAnyFolderGivesALegalScopeName(t *testing.T) {
	for repository, want := range map[string]string{
		"/src/shop/.git": "shop", "/src/shop.git": "shop", "/src/my shop (2)": "my-shop-2", "/src/日本/.git": "project",
		"/src/" + strings.Repeat("a", 99): strings.Repeat("a", maxName-8),
	} {
		if got := defaultScopeName(filepath.FromSlash(repository)); got != want || CheckName("scope", got+"-99") != nil {
			t.Errorf("%s is named %q, want %q", repository, got, want)
		}
	}
}
