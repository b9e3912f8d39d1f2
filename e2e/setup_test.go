package e2e

import (
	"encoding/xml"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

const everyClient = "--client=claude,codex,gemini,copilot"

// snapshot describes every file, link and folder in the home, but for handoff's state and the repository.
func (c *crew) snapshot() map[string]string {
	c.T.Helper()
	all := map[string]string{}
	err := filepath.WalkDir(c.Home, func(path string, e fs.DirEntry, err error) error {
		if path == c.Repo || path == c.Path("~/.local/state") {
			return fs.SkipDir
		}
		info, _ := os.Lstat(path)
		var data []byte
		if e.Type().IsRegular() {
			data, _ = os.ReadFile(path)
		}
		link, _ := os.Readlink(path)
		if path != c.Path("~/.local") {
			all[path] = fmt.Sprintf("%v %s %q", info.Mode(), link, data)
		}
		return err
	})
	if err != nil {
		c.T.Fatal(err)
	}
	return all
}

func (c *crew) unchanged(since map[string]string) {
	c.T.Helper()
	now := c.snapshot()
	for _, path := range slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(since))) {
		if now[path] != since[path] {
			c.T.Fatalf("%s was %s\nand is %s", path, since[path], now[path])
		}
	}
}

func (c *crew) shell(script string) string {
	c.T.Helper()
	return c.Run("sh", "-ec", script).OK()
}

// copyOfHandoff puts the program in a second place, whose name needs quoting.
func (c *crew) copyOfHandoff() string {
	c.shell(`mkdir "$HOME/o'pt dir"; cp "$(command -v handoff)" "$HOME/o'pt dir/"`)
	return c.Path("~/o'pt dir/handoff")
}

const theirSettings = `{
  // my own
  "model": "opus",
  "permissions": {"allow": ["Bash(ls:*)", "Bash(handoff send:*)"]},
  "hooks": {
    "Stop": [
      {"hooks": [{"type": "command", "command": "rtk hook claude"}]} /* theirs */
    ],
    "SessionEnd": [ ]
  },
  "mcpServers": {"notes": {"command": "notes", "env": {"KEY": "made-up-secret"}}}
}
`

const theirTOML = "# mine\nmodel = \"gpt\"  # a comment\n\n[mcp_servers.notes]\ncommand = 'notes'\n"

func sharedFiles() []string {
	return []string{rig.ClaudeSettings, "~/.claude.json", "~/.codex/hooks.json", rig.GeminiSettings, "~/.copilot/mcp-config.json"}
}

func TestUninstallGivesBackTheSameBytes(t *testing.T) {
	t.Parallel()
	for name, saved := range map[string]func(string) string{
		"as written":       func(s string) string { return s },
		"BOM and CRLF":     func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"tabs":             func(s string) string { return strings.ReplaceAll(s, "  ", "\t") },
		"no final newline": strings.TrimSpace,
		"trailing comma":   func(s string) string { return strings.Replace(s, "}}}\n", "}},},\n", 1) },
		"one line":         func(s string) string { return strings.NewReplacer("// my own", "", "\n  ", "").Replace(s) },
		"empty":            func(string) string { return "" },
		"absent":           nil,
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			if saved != nil {
				for _, file := range sharedFiles() {
					c.Write(file, saved(theirSettings))
				}
				c.Write(rig.CodexConfig, saved(theirTOML))
				c.Write("~/.handoff/tmux.conf", "# the Node tool's\n")
				c.shell(`cd; mkdir dotfiles; mv .claude/settings.json dotfiles; ln -s ../dotfiles/settings.json .claude; chmod 640 dotfiles/*`)
			}
			before := c.snapshot()
			c.mentions(c.Handoff("setup", "--dry-run", everyClient).OK(), "~/.claude/settings.json", "~/.codex/config.toml")
			c.mentions(c.Handoff("setup", everyClient).Exits(1).Stderr, "--yes")
			c.unchanged(before)

			c.Handoff("setup", "--yes", "--compat", everyClient).OK()
			c.mentions(c.Read(rig.ClaudeSettings), "handoff hook claude", "Bash(handoff claim:*)")
			c.mentions(c.Read(rig.CodexConfig), "[mcp_servers.handoff]")
			installed := c.snapshot()
			if saved != nil {
				c.mentions(installed[c.Path(rig.ClaudeSettings)], "../dotfiles/settings.json")
				c.mentions(installed[c.Path("~/dotfiles/settings.json")], "-rw-r-----")
			}
			c.mentions(c.Handoff("setup", "--compat", everyClient).OK(), "set up already")
			c.Handoff("uninstall", "--dry-run").OK()
			c.unchanged(installed)

			c.Handoff("uninstall", "--yes").OK()
			c.unchanged(before)
			c.mentions(c.Handoff("uninstall").OK(), "nothing to undo")
		})
	}
}

func TestUninstallKeepsLaterEditsAndMail(t *testing.T) {
	c := newCrew(t)
	c.Write(rig.ClaudeSettings, strings.Replace(theirSettings, "[ ]", "[]", 1))
	c.Write(rig.CodexConfig, theirTOML)
	c.Handoff("setup", "--yes", everyClient).OK()
	if strings.Contains(c.Read("~/.local/state/handoff/setup.json"), `"before":"`) {
		t.Error("the record holds a needless copy of settings, and so of their keys")
	}
	kept := c.send("user", "keep me")
	edit := strings.NewReplacer(`"opus"`, `"sonnet"`, "[ ]", "[]").Replace
	const trust = "\n[projects.\"/work\"]\ntrust_level = \"trusted\"\n"
	const skill = "~/.claude/skills/handoff-brief/SKILL.md"
	c.Write(rig.ClaudeSettings, edit(c.Read(rig.ClaudeSettings)))
	c.Write(rig.CodexConfig, c.Read(rig.CodexConfig)+trust)
	c.SetJSON(rig.GeminiSettings, "dark", "theme")
	c.Write(skill, "my way")

	// A second copy takes the entries over, and adds none.
	c.Run(c.copyOfHandoff(), "setup", "--yes", everyClient).OK()
	for _, file := range []string{rig.ClaudeSettings, rig.CodexConfig, rig.GeminiSettings, "~/.codex/hooks.json"} {
		if text := c.Read(file); strings.Contains(text, c.Bin) || !strings.Contains(text, "pt dir") {
			t.Errorf("%s does not name the new copy alone:\n%s", file, text)
		}
	}
	c.Handoff("uninstall", "--yes").OK()
	for file, want := range map[string]string{rig.ClaudeSettings: edit(theirSettings), rig.CodexConfig: theirTOML + trust,
		rig.GeminiSettings: "{\n  \"theme\": \"dark\"\n}\n", skill: "my way"} {
		if got := c.Read(file); got != want {
			t.Errorf("%s is\n%s\nwant\n%s", file, got, want)
		}
	}
	if c.show(kept.ID).Body != "keep me" {
		t.Error("the mail is gone")
	}
}

func TestUninstallWithoutItsRecord(t *testing.T) {
	c := newCrew(t)
	const theirs = "{\n  \"model\": \"opus\"\n}\n"
	c.Write(rig.ClaudeSettings, theirs)
	c.Handoff("setup", "--yes").OK()
	c.shell("rm -r ~/.local/state/handoff")
	c.Handoff("uninstall", "--yes").OK()
	if got := c.Read(rig.ClaudeSettings); got != theirs || c.Exists("~/.claude/skills/handoff-brief/SKILL.md") {
		t.Errorf("something is left:\n%s", got)
	}
}

func TestSetupRefusesAndTouchesNothing(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ spoil, says string }{
		"truncated":     {`printf '{\n  "a": 1,\n  "b": [' > .gemini/settings.json`, ".gemini/settings.json, line 3"},
		"wrong kind":    {`printf '{\n  "hooks": []\n}' > .gemini/settings.json`, "line 2: hooks must be an object"},
		"bad TOML":      {`printf 'a = 1\nb\n' > .codex/config.toml`, ".codex/config.toml, line 2"},
		"read-only":     {`echo {} > .gemini/settings.json; chmod 444 .gemini/settings.json`, "chmod u+w"},
		"dangling link": {`ln -s gone .gemini/settings.json`, "neither a file nor a link to one"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.shell("cd; mkdir .gemini .codex; " + test.spoil)
			before := c.snapshot()
			c.mentions(c.Handoff("setup", "--yes", everyClient).Exits(1).Stderr, test.says)
			c.unchanged(before)
		})
	}
}

func TestSetupInstallsOnlyWhatIsAskedFor(t *testing.T) {
	c := newCrew(t)
	c.Program("claude", "")
	const theirs = "~/.claude/skills/handoff-brief/SKILL.md"
	c.Write(theirs, "not ours")
	before := c.snapshot()
	c.Handoff("setup", "--yes", "--only", "").Exits(1)
	c.mentions(c.Handoff("setup", "--yes", "--only", "skills").OK(), "keep", "it is not ours")
	for path := range c.snapshot() {
		if before[path] == "" && !strings.HasPrefix(path, c.Path("~/.claude/skills/")) {
			t.Errorf("%s was made", path)
		}
	}
	c.mentions(c.Read("~/.claude/skills/handoff-team/SKILL.md"), "handoff claim")
	c.Handoff("uninstall", "--yes").OK()
	c.unchanged(before)
}

func TestServiceUnderSystemd(t *testing.T) {
	c := newCrew(t)
	const unit = "~/.config/systemd/user/handoff-courier.service"
	c.Program("systemctl", `echo "Failed to connect to bus"; exit 1`)
	c.mentions(c.Handoff("setup", "--yes", "--only", "service").Exits(1).Stderr, "Failed to connect to bus")
	if c.Exists(unit) {
		t.Fatal("a unit that cannot start was left")
	}
	c.Program("systemctl", `echo "$*" >> ~/calls`)
	c.Handoff("setup", "--yes", "--only", "service").OK()
	c.mentions(c.Read(unit), `ExecStart="`+c.Bin+`/handoff" "courier" "run"`, "HANDOFF_HOME="+c.Path("~/.local/state/handoff"))
	if _, err := exec.LookPath("systemd-analyze"); err == nil {
		if r := c.Run("systemd-analyze", "verify", c.Path(unit)); r.Code != 0 || strings.Contains(r.Stderr, "handoff-courier") {
			t.Errorf("systemd does not accept the unit: %s", r)
		}
	}
	c.Handoff("uninstall", "--yes").OK()
	want := "--user daemon-reload\n--user enable U\n--user restart U\n--user disable --now U\n"
	if got := strings.ReplaceAll(c.Read("~/calls"), filepath.Base(unit), "U"); got != want || c.Exists(unit) {
		t.Errorf("systemctl was given\n%s", got)
	}
}

func TestServiceUnderLaunchd(t *testing.T) {
	c := newCrew(t)
	c.Setenv("HANDOFF_HOME", c.Path("~/R&D <state>"))
	// Like launchd, it refuses a job that is loaded, and still shows one for a moment after bootout.
	c.Program("launchctl", `echo "$*" >> ~/calls; cd; case $1 in
		bootstrap) ! test -e loaded && ! test -e ending && touch loaded;; bootout) mv loaded ending;; print) test -e loaded || rm ending;; esac`)
	c.Handoff("setup", "--yes", "--only", "service").OK()
	c.Run(c.copyOfHandoff(), "setup", "--yes", "--only", "service").OK()
	const plist = "~/Library/LaunchAgents/local.agent-mail.courier.plist"
	var read struct {
		Strings   []string `xml:"dict>string"`
		Arguments []string `xml:"dict>array>string"`
	}
	if err := xml.Unmarshal([]byte(c.Read(plist)), &read); err != nil || read.Arguments[0] != c.Path("~/o'pt dir/handoff") {
		t.Fatalf("%+v: %v", read, err)
	}
	if label := read.Strings[0]; strings.Contains(label, "handoff") {
		t.Errorf("the old installer would delete the label %s", label)
	}
	c.Handoff("uninstall", "--yes").OK()
	if c.Exists(plist) || c.Exists("~/loaded") || strings.Count(c.Read("~/calls"), fmt.Sprintf("bootout gui/%d/%s\n", os.Getuid(), read.Strings[0])) != 2 {
		t.Errorf("launchctl was given\n%s", c.Read("~/calls"))
	}
}
