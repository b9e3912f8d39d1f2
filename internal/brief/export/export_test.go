package export

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/internal/brief"
	"handoff/internal/brief/decision"
	"handoff/internal/platform/fault"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func open(t *testing.T, root string) *brief.Project {
	t.Helper()
	p, err := Open(t.Context(), home.OrNone(os.Getenv), root)
	fixture.Must(t, err)
	t.Cleanup(p.Close)
	return p
}

func run(t *testing.T, root string, options Options) *Result {
	t.Helper()
	result, err := Run(t.Context(), open(t, root), options)
	fixture.Must(t, err)
	return result
}

func TestABudgetImpliesCompressionAndAFlagBeatsTheSetting(t *testing.T) {
	for _, c := range []struct {
		options Options
		enabled bool
		want    int
	}{
		{Options{}, false, 0},
		{Options{}, true, 8000},
		{Options{Compress: new(true)}, false, 8000},
		{Options{Compress: new(false)}, true, 0},
		{Options{Compress: new(false), Budget: new(500)}, false, 500},
	} {
		settings := &config.Config{}
		settings.Compression.Enabled = c.enabled
		settings.Compression.TokenBudget = 8000
		settings.Compression.PriorityThreshold = "low"
		if layout, err := c.options.layout(settings); err != nil || layout.Budget != c.want {
			t.Errorf("%+v has a budget of %d: %v", c, layout.Budget, err)
		}
	}
}

func TestAnUnknownFormatAndAnEmptyBudgetAreRefused(t *testing.T) {
	for _, options := range []Options{{Format: "pdf"}, {Budget: new(0)}} {
		if _, err := options.layout(&config.Config{}); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestASummaryThatIsNotUTF8IsRefusedByItsLine(t *testing.T) {
	_, err := Run(t.Context(), &brief.Project{}, Options{Message: "fine\ncaf\xe9"})
	if err == nil || !strings.Contains(err.Error(), "line 2 is not UTF-8") {
		t.Errorf("got %v", err)
	}
}

func TestAFolderAsOutputGetsTheFormatsFileName(t *testing.T) {
	root := fixture.Dir(t)
	for output, want := range map[string]string{"": "HANDOFF.json", root: "HANDOFF.json", root + "/new/": "new/HANDOFF.json", root + "/new": "new"} {
		if got, err := outputPath(root, output, brief.JSON); err != nil || got != filepath.Join(root, want) {
			t.Errorf("%q gives %s: %v", output, got, err)
		}
	}
}

func TestTheDefaultOutputFollowsNoLinkOutOfTheProject(t *testing.T) {
	root := fixture.Dir(t)
	private := filepath.Join(fixture.Dir(t), "private")
	fixture.Write(t, private, "mine")
	fixture.Must(t, os.Symlink(private, filepath.Join(root, "HANDOFF.md")))
	if path, err := outputPath(root, "", brief.Markdown); err == nil {
		t.Errorf("it would write to %s", path)
	}
}

func TestAnExportKeepsACopyOfTheUsersTextAndNoneOfItsOwn(t *testing.T) {
	root := fixture.Repo(t)
	fixture.Write(t, filepath.Join(root, "HANDOFF.md"), "my notes\n")
	run(t, root, Options{})
	run(t, root, Options{Message: "again"})
	copies, err := filepath.Glob(filepath.Join(root, ".handoff", "replaced-*"))
	fixture.Must(t, err)
	if len(copies) != 1 || fixture.Read(t, copies[0]) != "my notes\n" {
		t.Errorf("the copies are %q", copies)
	}
}

func TestAnAgentIsSentEachChangeOnce(t *testing.T) {
	root := fixture.Repo(t)
	options := Options{To: "codex", Output: Stdout}
	fixture.Write(t, filepath.Join(root, "first.txt"), "1\n")
	if first := run(t, root, options); first.Delta != nil || first.Total != 1 {
		t.Errorf("the first brief is %+v", first)
	}
	fixture.Write(t, filepath.Join(root, "second.txt"), "2\n")
	second := run(t, root, options)
	if second.Delta == nil || second.Delta.Unchanged != 1 || strings.Contains(second.Text, "first.txt") {
		t.Errorf("the second brief is %+v", second)
	}
}

func TestACommitThatStatesAChoiceIsSuggestedAndNotRecorded(t *testing.T) {
	root := fixture.Repo(t)
	fixture.Write(t, filepath.Join(root, "a.txt"), "a\n")
	fixture.Commit(t, root, "Switch from floats to cents")
	run(t, root, Options{Since: "HEAD~1", Output: Stdout})
	pending, err := decision.Pending(root)
	fixture.Must(t, err)
	if recorded, _ := decision.Load(root); len(pending) != 1 || len(recorded) != 0 {
		t.Errorf("%v are pending, and %v recorded", pending, recorded)
	}
}

func TestDiffRefusesARevisionGivenAsAPath(t *testing.T) {
	root := fixture.Repo(t)
	_, err := Diff(t.Context(), open(t, root), root, DiffOptions{Paths: []string{"main"}})
	if refusal, ok := errors.AsType[*fault.Error](err); !ok || !strings.Contains(refusal.Hint, "handoff diff --since main") {
		t.Errorf("got %#v", err)
	}
}

func TestOnlyAStrictValidationFailsOnAWarning(t *testing.T) {
	const stale = "---\nhandoff_version: \"2.0\"\nsession_id: s\nworking_dir: /shop\ncreated_at: 2026-01-02T03:04:05Z\n" +
		"changes: {modified: 1, added: 0, deleted: 0}\n---\n"
	for _, strict := range []bool{false, true} {
		result := Validate(t.Context(), home.Home{}, "", ValidateOptions{Text: stale, Strict: strict}, time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC))
		if result.Valid == strict {
			t.Errorf("with Strict %v: %+v", strict, result)
		}
	}
}
