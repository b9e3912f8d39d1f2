package install

import (
	"os"
	"strings"
	"testing"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

// newUser returns a machine with an empty home and no program on its PATH.
func newUser(t *testing.T) Machine {
	fixture.Slow(t)
	dir := fixture.Home(t)
	h, err := home.Find()
	fixture.Must(t, err)
	return Machine{Dir: dir, Env: proc.Env{"HOME=" + dir, "PATH=" + dir}, Home: h, Handoff: "/opt/bin/handoff"}
}

func claudeSettings(m Machine) string { return m.inHome(".claude", "settings.json") }

func planClaude(m Machine, parts ...Part) (*Plan, error) {
	return m.Setup(Options{Parts: parts, Clients: []string{"claude"}})
}

func setUpClaude(t *testing.T, m Machine, parts ...Part) {
	t.Helper()
	plan, err := planClaude(m, parts...)
	fixture.Must(t, err)
	fixture.Must(t, plan.Apply(t.Context()))
}

func uninstallAll(t *testing.T, m Machine) {
	t.Helper()
	plan, err := m.Uninstall()
	fixture.Must(t, err)
	fixture.Must(t, plan.Apply(t.Context()))
}

func TestAPlanWritesNothingAndASecondOneHasNothingToDo(t *testing.T) {
	m := newUser(t)
	plan, err := planClaude(m, Hooks, Permissions, MCP)
	fixture.Must(t, err)
	fixture.Want(t, "the plan has written", files.Exists(claudeSettings(m)) || files.Exists(m.Home.Dir), false)
	fixture.Must(t, plan.Apply(t.Context()))
	plan, err = planClaude(m, Hooks, Permissions, MCP)
	fixture.Must(t, err)
	fixture.Want(t, "changes", plan.HasChanges(), false)
}

func TestUninstallGivesBackAFileHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{"{}", "{\r\n\t\"model\": \"opus\"\r\n}\r\n", "\ufeff{\"hooks\": {}}\n"} {
		m := newUser(t)
		fixture.Write(t, claudeSettings(m), text)
		setUpClaude(t, m, Hooks, Permissions)
		fixture.Want(t, "it has our hook", strings.Contains(fixture.Read(t, claudeSettings(m)), m.Handoff), true)
		uninstallAll(t, m)
		fixture.Want(t, "the file", fixture.Read(t, claudeSettings(m)), text)
	}
}

func TestUninstallKeepsWhatTheUserAddedAfterSetup(t *testing.T) {
	m := newUser(t)
	setUpClaude(t, m, Hooks)
	fixture.Write(t, claudeSettings(m), strings.Replace(fixture.Read(t, claudeSettings(m)), "{", `{"model": "opus",`, 1))
	uninstallAll(t, m)
	fixture.Want(t, "the file", strings.Join(strings.Fields(fixture.Read(t, claudeSettings(m))), ""), `{"model":"opus"}`)
}

func TestAMovedProgramReplacesItsHooksAndAddsNoSecondSet(t *testing.T) {
	m := newUser(t)
	setUpClaude(t, m, Hooks)
	want := strings.ReplaceAll(fixture.Read(t, claudeSettings(m)), "/opt/bin/", "/usr/bin/")
	m.Handoff = "/usr/bin/handoff"
	setUpClaude(t, m, Hooks)
	fixture.Want(t, "the file", fixture.Read(t, claudeSettings(m)), want)
}

func TestSettingsThatDoNotParseRefuseTheWholeSetup(t *testing.T) {
	m := newUser(t)
	fixture.Write(t, claudeSettings(m), `{"model": `)
	_, err := planClaude(m, Hooks, Skills)
	fixture.WantRefusal(t, err, "settings.json")
}

func TestASkillOfTheUsersOwnIsNeitherReplacedNorRemoved(t *testing.T) {
	m := newUser(t)
	own := m.inHome(".claude", "skills", "handoff", "SKILL.md")
	fixture.Write(t, own, "Mine\n")
	setUpClaude(t, m, Skills)
	uninstallAll(t, m)
	fixture.Want(t, "the skill", fixture.Read(t, own), "Mine\n")
}

func TestUninstallMakesNoHomeWhereSetupNeverRan(t *testing.T) {
	m := newUser(t)
	uninstallAll(t, m)
	fixture.Want(t, "the home exists", files.Exists(m.Home.Dir), false)
}

func TestAnUnknownPartOrClientIsRefused(t *testing.T) {
	_, err := ParseParts([]string{"hooks", "hook"})
	fixture.WantRefusal(t, err, `no part "hook"`)
	_, err = Machine{}.Setup(Options{Clients: []string{"claud"}})
	fixture.WantRefusal(t, err, `no client "claud"`)
}

func TestVersionsAreComparedByNumber(t *testing.T) {
	for pair, want := range map[[2]string]bool{{"2.10.0", "2.9.9"}: true, {"2.9", "2.9.1"}: false, {"3.3a", "3.3"}: false} {
		fixture.Want(t, pair[0]+" after "+pair[1], isNewer(pair[0], pair[1]), want)
	}
}

func TestOnlyAGitThatIsTooOldForLanesFailsTheCheck(t *testing.T) {
	for version, want := range map[string]bool{"2.9.5": false, "2.37.0": true, "3.0.0": true} {
		fixture.Want(t, version, IsHealthy([]Finding{judgeGit(version)}), want)
	}
}

func TestAHooksFailureIsQuotedForADay(t *testing.T) {
	m := Machine{Home: home.Home{Dir: t.TempDir()}}
	fixture.Write(t, m.Home.Path("hook.log"), "earlier\nthe disk is full\n")
	written, err := os.Stat(m.Home.Path("hook.log"))
	fixture.Must(t, err)
	found := m.checkHookLog(written.ModTime().Add(23 * time.Hour))
	if len(found) != 1 || !strings.HasSuffix(found[0].Text, ": the disk is full") {
		t.Errorf("it finds %+v", found)
	}
	fixture.Want(t, "a day later", m.checkHookLog(written.ModTime().Add(24*time.Hour)), []Finding{})
}

func TestADamagedStoreIsNotOpenedAndGetsItsFix(t *testing.T) {
	m := newUser(t)
	fixture.Write(t, m.Home.Store(), strings.Repeat("not a store ", 500))
	finding := m.checkStore(func() error {
		t.Error("it was opened")
		return nil
	})
	fixture.Want(t, "the finding", []any{finding.Status, finding.Fix}, []any{Fail, "handoff repair"})
}
