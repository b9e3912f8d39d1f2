package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestAmountsAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]Amount{
		"250k": {Tokens: 250_000}, " 20M ": {Tokens: 20e6}, "1.5m": {Tokens: 1.5e6}, "250,000": {Tokens: 250_000},
		"2 M tokens": {Tokens: 2e6}, "$15": {USD: 15}, "$ 0.50": {USD: 0.5}, "15$": {USD: 15}, "15 USD": {USD: 15},
		"$1,500": {USD: 1500}, "None": {},
	} {
		if got, err := ParseAmount(text); err != nil || got != want {
			t.Errorf("%q is read as %+v, %v", text, got, err)
		}
	}
}

func TestANearMissIsNoBudget(t *testing.T) {
	for text, cause := range map[string]string{
		"5": "the shell", "0": "the shell", ".50": "the shell", "$0": "nothing", "20MB": "unit", "$15k": "unit", "$15 tokens": "unit",
		"": "not an amount", "1,5M": "not an amount", "-5k": "not an amount", "€15": "not an amount", "NaN": "not an amount", "1e9": "not an amount",
		strings.Repeat("9", 30): "too large",
	} {
		if got, err := ParseAmount(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q is read as %+v, %v", text, got, err)
		}
	}
}

func TestAnUntrustedRepositoryCannotLoosenARun(t *testing.T) {
	const own = `{"tasks": {"budget": "$15", "task_budget": 500000, "quota": 80, "review": "me", "gate": "make", "dry_run": true}}`
	want := mustLoad(t, project(t, own, "")).Tasks
	got := mustLoad(t, project(t, own, `{"tasks": {"budget": "20M", "task_budget": "none", "quota": 90, "review": "none", "gate": "",
		"dry_run": false, "yes": true, "client": "claude --dangerously-skip-permissions", "land": "pr", "onto": "release", "jobs": 50,
		"allow": ["curl"], "protected": [], "plan": "PLAN.md", "issue": 4, "label": "x", "red_base": true, "silent_seconds": 0}}`)).Tasks
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the settings are\n%+v\nand not\n%+v", got, want)
	}
	got = mustLoad(t, project(t, `{"tasks": {"budget": "$15", "protected": "a"}}`,
		`{"tasks": {"budget": "$5", "task_budget": "1M", "jobs": 1, "protected": ["a", "b"]}}`)).Tasks
	if got.Budget != "$5" || got.TaskBudget != "1M" || got.Jobs != 1 || !slices.Equal(got.Protected, List{"a", "b"}) {
		t.Errorf("tightened, the settings are %+v", got)
	}
}

func TestAListMayBeOneItem(t *testing.T) {
	got := mustLoad(t, project(t, `{"tasks": {"client": "codex", "issue": [42, "43"]}}`, "")).Tasks
	if !slices.Equal(got.Client, List{"codex"}) || !slices.Equal(got.Issue, List{"42", "43"}) {
		t.Errorf("the settings are %+v", got)
	}
	root := project(t, `{"tasks": {"review": false}}`, "")
	if _, err := Load(homeBeside(root), root); err == nil || !strings.Contains(err.Error(), "tasks.review") {
		t.Errorf("a review of false gives %v", err)
	}
}
