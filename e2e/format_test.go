package e2e

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// testdata/format1 is what the first release stored and printed; its `record` script made it. Every later version
// must pass these tests on it unchanged, but for the removals that CHANGELOG.md names. A new format gets a folder of its own:
// testdata/format2 adds tasks, runs and the use of models.

// removals returns each command and flag in the first column of the changelog's tables under "Removed".
func removals(t *testing.T) []string {
	var removed []string
	quoted := regexp.MustCompile("`([^`]+)`")
	inSection := false
	for line := range strings.Lines(page(t, rig.Source("CHANGELOG.md"))) {
		if strings.HasPrefix(line, "#") {
			inSection = strings.HasSuffix(line, "# Removed\n")
		}
		if cells := strings.Split(line, "|"); inSection && len(cells) > 1 {
			for _, match := range quoted.FindAllStringSubmatch(cells[1], -1) {
				removed = append(removed, match[1])
			}
		}
	}
	return removed
}

// departure returns the first thing of old that is not in now. Fields may be added, and those that move with the clock may differ.
func departure(path string, old, now any) string {
	switch old := old.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for key, value := range old {
			got, there := object[key]
			if !there {
				return path + "." + key + " is gone"
			}
			if slices.Contains([]string{"since", "stale", "duration", "age", "generated_at", "last_change", "changed", "held"}, key) {
				continue
			}
			if problem := departure(path+"."+key, value, got); problem != "" {
				return problem
			}
		}
		return ""
	case []any:
		list, ok := now.([]any)
		if !ok || len(list) != len(old) {
			break
		}
		for i := range old {
			if problem := departure(fmt.Sprintf("%s[%d]", path, i), old[i], list[i]); problem != "" {
				return problem
			}
		}
		return ""
	}
	if !reflect.DeepEqual(old, now) {
		return fmt.Sprintf("%s was %v and is %v", path, old, now)
	}
	return ""
}

// recordedHome unpacks the home of a format, and returns a function that runs a script in its repository, with no courier.
func recordedHome(t *testing.T, format string) (run func(script string) string) {
	c := newCrew(t)
	rig.NeedSeal(t)
	// The store names its repository by path, so the home is laid where it was recorded, for these commands alone.
	c.Run("tar", "-xzf", rig.Source("e2e/testdata", format, "home.tar.gz"), "--no-same-owner", "-C", c.Mkdir("~/old")).OK()
	return func(script string) string {
		t.Helper()
		return c.Run("unshare", "-rm", "sh", "-ec", `mount --bind "$0" /home; export HOME=/home/dev HANDOFF_COURIER=off; cd ~/shop; `+script, c.Path("~/old")).OK()
	}
}

// printsWhatWasRecorded demands that each command in a format's json.json still prints all that it did.
func printsWhatWasRecorded(t *testing.T, format string, run func(script string) string) {
	t.Helper()
	var golden []struct {
		Command string
		Output  any
	}
	if err := json.Unmarshal([]byte(page(t, rig.Source("e2e/testdata", format, "json.json"))), &golden); err != nil || len(golden) == 0 {
		t.Fatal(err)
	}
	for _, g := range golden {
		var now any
		if err := json.Unmarshal([]byte(run(g.Command)), &now); err != nil {
			t.Fatalf("%s: %v", g.Command, err)
		}
		if problem := departure("", g.Output, now); problem != "" {
			t.Errorf("%s: %s", g.Command, problem)
		}
	}
}

func TestWhatFormat1StoredOpensWholeAndPrintsTheSameJSON(t *testing.T) {
	run := recordedHome(t, "format1")
	printsWhatWasRecorded(t, "format1", run)
	if out := run(`handoff send impl --json 'one more' | jq .seq; handoff inbox impl`); !regexp.MustCompile(`(?s)^4\n.*still waiting.*one more`).MatchString(out) {
		t.Errorf("mail does not go on from the stored: %s", out)
	}
}

func TestAFormat1StoreMigratesAndLandsATask(t *testing.T) {
	run := recordedHome(t, "format1")
	out := run(`unset HANDOFF_COURIER
		echo '[{"when": "That is the task", "run": ["sh", "-c", "echo a form >form.txt; handoff handback done"]}]' >~/worker.json
		handoff resume
		handoff do 'Add the form' --yes --wait --client "stand-in --rules $HOME/worker.json" --review none --gate true
		git show main:form.txt; cat notes.txt; handoff inbox impl`)
	if !regexp.MustCompile(`(?s)a form\n.*edited since.*still waiting`).MatchString(out) {
		t.Errorf("the task has not landed, or the old edits or mail are gone: %s", out)
	}
}

func TestWhatFormat2StoredOpensWholeAndItsRunGoesOn(t *testing.T) {
	run := recordedHome(t, "format2")
	printsWhatWasRecorded(t, "format2", run)
	out := run(`unset HANDOFF_COURIER
		handoff task cancel export; handoff task approve form
		handoff do --wait || true
		git show main:form.txt; handoff task list --all --json | jq -c 'map([.key, .state])'`)
	if want := "work\nwork\n" + `[["table","done"],["form","done"],["export","cancelled"],["help","review"],["old","cancelled"]]`; !strings.HasSuffix(out, want) {
		t.Errorf("the run did not go on from the stored: %s", out)
	}
}

func TestEveryCommandAndFlagOfFormat1IsStillThere(t *testing.T) {
	c := newCrew(t)
	flag := regexp.MustCompile(`(?m)^ +((?:-\w, )?--[\w-]+)`)
	pages := strings.Split(page(t, rig.Source("e2e/testdata/format1/help.txt")), "$ handoff ")[1:]
	if len(pages) < 50 {
		t.Fatalf("only %d help pages were recorded", len(pages))
	}
	removed := removals(t)
	for _, old := range pages {
		command, text, _ := strings.Cut(old, "\n")
		if name := strings.TrimSuffix(command, " --help"); slices.Contains(removed, name) {
			c.mentions(c.Handoff(strings.Fields(name)...).Exits(1).Stderr, "unknown command")
			continue
		}
		now := c.Handoff(strings.Fields(command)...).OK()
		if usage := "Usage:\n  " + strings.TrimSpace("handoff "+strings.TrimSuffix(command, "--help")); !strings.Contains(now, usage) {
			t.Errorf("`handoff %s` is gone", command)
		}
		for _, name := range flag.FindAllStringSubmatch(text, -1) {
			if !regexp.MustCompile(regexp.QuoteMeta(name[1]) + `[ \[\n]`).MatchString(now) {
				t.Errorf("`handoff %s` no longer has %s", command, name[1])
			}
		}
	}
}
