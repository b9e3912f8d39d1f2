package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"handoff/internal/storage/home"
)

func loadRepo(t *testing.T, repo string) *Config {
	root := t.TempDir()
	err := os.Mkdir(filepath.Join(root, ".handoff"), 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(root, ".handoff", "config.json"), []byte(repo), 0o600)
	}
	c, loadErr := Load(home.Home{Dir: t.TempDir()}, root)
	if err != nil || loadErr != nil {
		t.Fatal(err, loadErr)
	}
	return c
}

func TestARepositorysCommandNeedsTrustHoweverItsKeyIsSpelled(t *testing.T) {
	h := home.Home{Dir: t.TempDir()}
	for _, text := range []string{
		`{"Gate": "x", "AGENTS": {"own": {"Command": "y"}}}`,
		`{"gate": "z", "GATE": "x", "agentſ": {"own": {"command": "z", "COMMAND": "y"}}}`,
	} {
		c := loadRepo(t, text)
		if c.Gate != "x" || c.Agents["own"].Command != "y" || c.MayRun(h, "gate") == nil || c.MayRun(h, "agents", "own", "command") == nil {
			t.Errorf("%s gives %q and %q, and one of them may run", text, c.Gate, c.Agents["own"].Command)
		}
	}
}

func TestKeysThatSetNothingAreListed(t *testing.T) {
	c := loadRepo(t, `{"gait": "x", "mail": {"max_hop": 3, "max_hops": 4}, "agents": {"own": {"command": "y", "cmd": "y"}}}`)
	if want := []string{c.repo.path + ": agents.own.cmd, gait, mail.max_hop"}; !slices.Equal(c.Unknown(), want) || c.Mail.MaxHops != 4 {
		t.Errorf("%q", c.Unknown())
	}
}
