package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"handoff/internal/storage/home"
)

// project writes the user's settings and a repository's, and returns the repository.
func project(t *testing.T, user, repo string) string {
	t.Helper()
	dir := t.TempDir()
	put(t, filepath.Join(dir, ".handoffrc"), user)
	put(t, filepath.Join(dir, "shop", ".handoff", "config.json"), repo)
	return filepath.Join(dir, "shop")
}

// homeBeside returns the home of the user whose folder holds root.
func homeBeside(root string) home.Home {
	dir := filepath.Dir(root)
	return home.Home{Dir: filepath.Join(dir, "state"), User: dir}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, root string) *Config {
	t.Helper()
	c, err := LoadWorktree(homeBeside(root), root)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func asJSON(t *testing.T, c *Config) string {
	t.Helper()
	data, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const (
	guards = `{"gate": "make test", "lane_setup": "make deps", "merge_needs_approval": true, "notifications": {"command": "notify"},
		"mail": {"max_hops": 10, "keep_days": 30}, "agents": {"own": {"oneLine": true, "exitCommand": "/quit"}}}`
	loosened = `{"gate": "", "lane_setup": " ", "merge_needs_approval": false, "allow_gate": true, "stale_seconds": 0,
		"notifications": {"command": "true", "via": "off", "mute": ["halt"]}, "review": {"read_only": false, "max_rounds": 0},
		"mail": {"max_hops": 11, "max_rings_per_hour": 0, "keep_days": 1, "limit_retry_seconds": 1},
		"agents": {"own": {"oneLine": false, "exitCommand": "x"}}}`
)

func TestOnlyTrustLetsARepositoryLoosenAGuard(t *testing.T) {
	want := asJSON(t, mustLoad(t, project(t, guards, "")))
	root := project(t, guards, loosened)
	c := mustLoad(t, root)
	if got := asJSON(t, c); got != want {
		t.Errorf("untrusted, the settings are\n%s\nand not\n%s", got, want)
	}
	if said := strings.Join(c.Warnings(), "\n"); !strings.Contains(said, "mail.max_hops") || !strings.Contains(said, "handoff trust") {
		t.Errorf("the warnings are %q", said)
	}
	if err := c.Trust(homeBeside(root)); err != nil {
		t.Fatal(err)
	}
	if c = mustLoad(t, root); c.Gate != "" || c.Mail.MaxHops != 11 || c.Loop.ReadOnly || c.GateAllowed() || len(c.Warnings()) > 0 {
		t.Errorf("trusted, the settings are %s, with the warnings %q", asJSON(t, c), c.Warnings())
	}
}

func TestAnUntrustedRepositoryMayTighten(t *testing.T) {
	c := mustLoad(t, project(t, `{"review": {"read_only": false, "max_rounds": 0}}`,
		`{"merge_needs_approval": true, "review": {"read_only": true, "max_rounds": 9}, "mail": {"max_hops": 3, "keep_days": 0}, "max_diff_lines": 7}`))
	if !c.MergeNeedsApproval || !c.Loop.ReadOnly || c.Loop.MaxRounds != 9 || c.Mail.MaxHops != 3 || c.MaxDiffLines != 7 || len(c.Warnings()) > 0 {
		t.Errorf("the settings are %s, with the warnings %q", asJSON(t, c), c.Warnings())
	}
}

func TestAKeyWithNoRuleNeedsTrust(t *testing.T) {
	var later struct {
		Fresh int `json:"fresh"`
	}
	var tight tightener
	kept := tight.filter(map[string]any{"fresh": 1.0}, reflect.ValueOf(later), "", "")
	if len(kept) > 0 || !slices.Equal(tight.withheld, []string{"fresh"}) {
		t.Errorf("%v is kept and %v withheld", kept, tight.withheld)
	}
}

func TestEveryRuleFitsItsField(t *testing.T) {
	kinds := map[string]reflect.Kind{onlyOn: reflect.Bool, onlyLower: reflect.Int, checkedAtUse: reflect.String, checkedAtLaunch: reflect.String,
		onlyCheaper: reflect.String, onlyMore: reflect.Slice}
	var check func(reflect.Type)
	check = func(parent reflect.Type) {
		if parent.Kind() == reflect.Map {
			parent = parent.Elem()
		}
		for _, f := range fieldsOf(parent) {
			if !slices.Contains([]string{"", anyValue}, f.rule) && kinds[f.rule] != f.kind.Kind() {
				t.Errorf("%s is a %s with the rule %q", f.name, f.kind, f.rule)
			}
			check(f.kind)
		}
	}
	check(reflect.TypeFor[Config]())
}

func TestBrokenSettingsOfARepositoryLeaveTheUsersInForce(t *testing.T) {
	root := project(t, guards, "{")
	c, err := LoadLenient(homeBeside(root), root)
	if err == nil || c.Mail.MaxHops != 10 {
		t.Errorf("max_hops is %d, and the error %v", c.Mail.MaxHops, err)
	}
}

func TestALaneKeepsTheMainWorktreesSettings(t *testing.T) {
	root := project(t, `{"exclude_patterns": ["mine/"]}`, `{"exclude_patterns": ["private/", "!mine/"], "integration_branch": "dev", "gate": "make"}`)
	lane := root + "_x"
	gitDir := filepath.Join(root, ".git", "worktrees", "x")
	put(t, filepath.Join(root, ".git", "HEAD"), "ref: refs/heads/main\n")
	put(t, filepath.Join(gitDir, "HEAD"), "ref: refs/heads/x\n")
	put(t, filepath.Join(gitDir, "commondir"), "../..\n")
	put(t, filepath.Join(lane, ".git"), "gitdir: "+gitDir+"\n")
	put(t, filepath.Join(lane, ".handoff", "config.json"), `{"exclude_patterns": ["!private/"], "integration_branch": "x", "gate": "true", "max_diff_lines": 7}`)
	c := mustLoad(t, lane)
	if c.IntegrationBranch != "x" || c.Gate != "make" || c.MaxDiffLines != 7 {
		t.Errorf("the lane has %s", asJSON(t, c))
	}
	if want := []string{"!private/", "private/", "!mine/", "mine/"}; !slices.Equal(c.ExcludePatterns, want) {
		t.Errorf("the patterns are %q", c.ExcludePatterns)
	}
	if trusted := c.TrustedExcludes(home.Home{Dir: t.TempDir()}); !slices.Equal(trusted, []string{"mine/"}) {
		t.Errorf("a reviewer would not hear of %q", trusted)
	}
}

func TestMailIsKeptByDefault(t *testing.T) {
	if days := mustLoad(t, project(t, "", `{"mail": {"keep_days": 1}}`)).Mail.KeepDays; days != 0 {
		t.Errorf("mail is deleted after %d days", days)
	}
}

func TestNearMissesAreReadAsMeantOrNamed(t *testing.T) {
	c := mustLoad(t, project(t, `{"mergeNeedsApproval": true, "Mail": {"max-hops": 3}, "notifications": {"via": "Off "}, "$schema": "x", "ipc": {}}`, ""))
	if !c.MergeNeedsApproval || c.Mail.MaxHops != 3 || c.Notifications.Via != "off" || len(c.Warnings()) > 0 {
		t.Errorf("the settings are %s, with the warnings %q", asJSON(t, c), c.Warnings())
	}
	for text, want := range map[string]string{
		`{"merge_need_approval": true}`:             `did you mean "merge_needs_approval" at the top?`,
		`{"review": {"gate": "make"}}`:              `did you mean "gate" at the top?`,
		`{"max_hops": 3}`:                           `did you mean "max_hops" inside "mail"?`,
		`{"mail.max_hops": 3}`:                      `did you mean "max_hops" inside "mail"?`,
		`{"exclude": ["a"]}`:                        `"exclude" is no setting`,
		`{"mail": {"max_hops": -1}}`:                "cannot be below 0",
		`{"gate": "a", "gate": "b"}`:                "set twice",
		`{"notifications": {"mute": ["approvel"]}}`: `"approvel", which is none of`,
	} {
		c := mustLoad(t, project(t, text, ""))
		if said := strings.Join(c.Warnings(), "\n"); !strings.Contains(said, want) || c.Mail.MaxHops != Defaults().Mail.MaxHops {
			t.Errorf("%s gives %q, and max_hops %d", text, said, c.Mail.MaxHops)
		}
	}
}

func TestPatternsWrittenForAShell(t *testing.T) {
	root := t.TempDir()
	for written, want := range map[string]string{
		"cafe\u0301": "caf\u00e9", "./private/": "/private/", `.\private\`: "/private/", `private\*.csv`: "private/*.csv", " private": "private",
		"*.{pem,key}": "*.key", "a/, b/": "b/", filepath.Join(root, "private"): "/private", "!./public": "!/public", `\#notes`: `\#notes`,
	} {
		if got := ignorePatterns(written, root); got[0] != written || got[len(got)-1] != want {
			t.Errorf("%q is read as %q", written, got)
		}
	}
}

func TestSettingsAndTrustComeOnlyFromTheGivenHome(t *testing.T) {
	root := project(t, `{"log_max_kb": 1}`, `{"allow_gate": true, "mail": {"max_hops": 99}}`)
	own := homeBeside(root)
	t.Setenv("HOME", own.User)
	t.Setenv("HANDOFF_HOME", own.Dir)
	if err := mustLoad(t, root).Trust(own); err != nil {
		t.Fatal(err)
	}
	if c := mustLoad(t, root); c.LogMaxKB != 1 || c.Mail.MaxHops != 99 {
		t.Errorf("its own home gives %s", asJSON(t, c))
	}
	t.Chdir(own.Dir) // Without a home, the record of trust must not be looked for here.
	for _, other := range []home.Home{{Dir: t.TempDir(), User: t.TempDir()}, {}} {
		c, err := Load(other, root)
		if err != nil || c.LogMaxKB == 1 || c.Mail.MaxHops == 99 {
			t.Errorf("the home %+v gives %s, %v", other, asJSON(t, c), err)
		}
	}
}
