package e2e

import (
	"os/user"
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestHooksThatOnlyLookLikeOursStay(t *testing.T) {
	c := newCrew(t)
	c.Write(rig.ClaudeSettings, `{"hooks": {
  "Stop": [{"hooks": [{"command": "/opt/session-handoff hook claude"}]}],
  "SessionEnd": [{"hooks": [{"command": "HANDOFF_HOME=/mine handoff hook claude; say bye"}]}]}}`)
	before := c.snapshot()
	c.mentions(c.Handoff("setup", "--yes", "--client=claude").OK(), "your own hooks.SessionEnd")
	c.mentions(c.Read(rig.ClaudeSettings), "/opt/session-handoff hook claude", "say bye")
	c.mentions(c.Handoff("uninstall", "--yes").OK(), "your own command under hooks.SessionEnd")
	c.unchanged(before)
}

func TestWhatTheUserAddedToOurServerSurvivesAMove(t *testing.T) {
	c := newCrew(t)
	c.Handoff("setup", "--yes", everyClient).OK()
	c.SetJSON("~/.claude.json", "/mine", "mcpServers", "handoff", "env", "HANDOFF_HOME")
	c.Write(rig.CodexConfig, c.Read(rig.CodexConfig)+"\n[mcp_servers.handoff.env]\nHANDOFF_HOME = '/mine'\n")
	c.SetJSON(rig.GeminiSettings, map[string]any{"command": "another-program"}, "mcpServers", "handoff")
	c.Run(c.copyOfHandoff(), "setup", "--yes", everyClient).OK()
	c.mentions(c.Read("~/.claude.json"), "/mine", "pt dir")
	c.mentions(c.Read(rig.CodexConfig), "/mine", "pt dir")
	c.Handoff("uninstall", "--yes").OK()
	if c.mentions(c.Read(rig.GeminiSettings), "another-program"); c.Exists("~/.claude.json") || c.Exists(rig.CodexConfig) {
		t.Error("our server is left")
	}
}

func TestSetupAfterTheRecordWasLostIsStillUndone(t *testing.T) {
	c := newCrew(t)
	c.Write(rig.ClaudeSettings, "{\n  \"model\": \"opus\"\n}\n")
	c.Handoff("setup", "--yes").OK()
	c.shell("rm -r ~/.local/state/handoff")
	c.Handoff("setup", "--yes").OK()
	c.Handoff("uninstall", "--yes").OK()
	if left := c.Read(rig.ClaudeSettings) + c.Read("~/.claude.json"); strings.Contains(left, "handoff") {
		t.Errorf("something is left:\n%s", left)
	}
}

func TestUninstallFindsARelativeConfigFolder(t *testing.T) {
	c := newCrew(t)
	before := c.snapshot()
	c.shell("cd; CLAUDE_CONFIG_DIR=mine handoff setup --yes --client=claude")
	c.Handoff("uninstall", "--yes").OK()
	c.unchanged(before)
}

func TestSetupRefusesSudoInTheUsersHome(t *testing.T) {
	c := newCrew(t)
	u, err := user.Lookup("daemon")
	rig.Need(t, err == nil, "this test names the user daemon")
	r := c.Do(rig.Cmd{Args: []string{"handoff", "setup", "--dry-run"}, Env: []string{"SUDO_USER=daemon", "HOME=" + u.HomeDir, "HANDOFF_HOME=" + c.Path("~/state")}})
	c.mentions(r.Exits(1).Stderr, "without sudo")
}

func TestCopilotGetsHooksWhenThoseOfSetupNameADeletedCopy(t *testing.T) {
	c := newCrew(t)
	c.Program("copilot", `echo "$*" > ~/args.new; mv ~/args.new ~/args; sleep 600`)
	c.Run(c.copyOfHandoff(), "setup", "--yes").OK()
	c.shell(`rm -r "$HOME/o'pt dir"`)
	c.Handoff("start", "--detach", "impl=copilot").OK()
	c.Eventually("it has started", func() bool { return c.Exists("~/args") })
	c.mentions(c.Read("~/args"), "--plugin-dir")
}

func TestSettingsPastALimitAreRefusedUnderAMemoryCap(t *testing.T) {
	c := newCrew(t)
	setup := underCap(t, "262144", "handoff setup --yes")
	c.bloat("~/.claude.json", "{}", 8<<30)
	c.mentions(c.Do(setup).Exits(1).Stderr, ".claude.json", "limit of 32 MiB", "leave claude out")
	c.Write("~/.claude.json", `{"a": `+strings.Repeat("[", 8<<20))
	c.mentions(c.Do(setup).Exits(1).Stderr, ".claude.json, line 1", "levels deep")
	if c.Exists(rig.ClaudeSettings) {
		t.Error("another file was written")
	}
}
