package tasklane

import (
	"regexp"
	"strings"
	"testing"

	"handoff/internal/core/task"
	"handoff/internal/rig/fixture"
)

// diffed lists the files in a task's diff.
func (s *shop) diffed(t *task.Task) []string {
	s.t.Helper()
	patch, err := Diff(s.t.Context(), s.request, s.root, t)
	fixture.Must(s.t, err)
	var names []string
	for _, groups := range regexp.MustCompile(`(?m)^diff --git a/(\S+)`).FindAllStringSubmatch(patch, -1) {
		names = append(names, groups[1])
	}
	return names
}

func (s *shop) revert(t *task.Task) (RevertResult, error) {
	return Revert(s.t.Context(), s.request, RevertOptions{Root: s.root, Task: t})
}

func TestDiffShowsOnlyTheTasksOwnChangeAtEveryStage(t *testing.T) {
	for _, land := range []task.Land{task.LandMerge, task.LandSquash, task.LandNone} {
		t.Run(string(land), func(t *testing.T) {
			s := newShop(t)
			s.options.Land = land
			s.configure(map[string]any{"lane_setup": "touch installed"})
			want(t, "before it starts", s.diffed(s.newTask("form")), "[]")
			form := s.start("form")
			s.write(form, "a", "1", ".handoff/session.json", "{}")
			want(t, "uncommitted", s.diffed(form), "[a]")
			s.handBack(form)
			s.commit("theirs", "1")
			fixture.Git(t, form.Lane.Dir, "merge", "-q", "--no-edit", "main")
			s.write(form, "b", "1")
			want(t, "what awaits its verdict", s.diffed(form), "[a]")
			want(t, "after a merge", s.diffed(s.handBack(form)), "[a b]")
			s.finish(form)
			s.commit("later", "1")
			s.git("reflog", "expire", "--expire=now", "--all")
			s.git("prune")
			want(t, "at the end", s.diffed(form), "[a b]")
		})
	}
}

func TestRevertLandsTheReverseOnce(t *testing.T) {
	for _, land := range []task.Land{task.LandMerge, task.LandSquash} {
		t.Run(string(land), func(t *testing.T) {
			s := newShop(t)
			s.options.Land = land
			table := s.start("table")
			table.Check = "test -e table"
			_, err := s.revert(table)
			wantRefusal(t, err, "nothing of the task table has landed")
			s.finish(s.handBack(table, "table", "1"))
			form := s.handBack(s.start("form", table), "form", "1")
			s.finish(form)
			s.save(s.newTask("docs", form))
			s.save(s.newTask("other"))

			reverted, err := s.revert(table)
			fixture.Must(t, err)
			want(t, "result", reverted, RevertResult{Commit: s.git("rev-parse", "main"), Onto: "main", Later: []string{"form", "docs"}})
			again, err := s.revert(table)
			fixture.Must(t, err)
			reverted.Already = true
			want(t, "again", again, reverted)
			want(t, "history", s.history(form.Commit, "main"), `Revert "Add table"`)
			want(t, "files", s.filesOf("main"), "README.md form")
			s.wantTidy("main")
		})
	}
}

func TestRevertLeavesTheBranchGreen(t *testing.T) {
	s := newShop(t)
	s.options.Gate = "test -e table || test ! -e form"
	table := s.handBack(s.start("table"), "table", "1")
	s.finish(table)
	s.finish(s.handBack(s.start("form", table), "form", "fields"))
	_, err := s.revert(table)
	wantRefusal(t, err, "the gate", "came after it (form)")

	s.commit("table", "2")
	_, err = s.revert(table)
	wantRefusal(t, err, "the same lines of: table")
	s.wantTidy("main")
	want(t, "trash", s.trashed(), "[]")

	s.git("rm", "-q", "table")
	fixture.Commit(t, s.root, "By hand")
	reverted, err := s.revert(table)
	fixture.Must(t, err)
	want(t, "taken back by hand", reverted.Already, true)
	want(t, "the last commit", s.git("log", "-1", "--format=%s"), "By hand")
}

func TestARevertSaysWhoseOutputFollows(t *testing.T) {
	s := newShop(t)
	s.options.Gate = "echo 3 tests pass"
	table := s.handBack(s.start("table"), "table", "1")
	s.finish(table)
	var shown strings.Builder
	_, err := Revert(t.Context(), s.request, RevertOptions{Root: s.root, Task: table, Output: &shown})
	fixture.Must(t, err)
	want(t, "the output", shown.String(), "Trying the gate on main without the task table.\n3 tests pass\n")
}

func TestARevertThatConflictsNamesTheTasksThatChangedThoseFiles(t *testing.T) {
	s := newShop(t)
	table := s.handBack(s.start("table"), "table", "1")
	s.finish(table)
	s.finish(s.handBack(s.start("form", table), "form", "1"))
	s.finish(s.handBack(s.start("index"), "table", "2"))
	_, err := s.revert(table)
	wantRefusal(t, err, "the same lines of: table", "came after it (index)")
}

func TestARevertShowsOnItsTaskAndNamesWhatLandedSince(t *testing.T) {
	s := newShop(t)
	s.finish(s.handBack(s.start("first"), "first", "1"))
	table := s.handBack(s.start("table"), "table", "1")
	s.finish(table)
	form := s.handBack(s.start("form", table), "form", "1")
	s.finish(form)
	s.finish(s.handBack(s.start("other"), "other", "1"))

	reverted, err := s.revert(form)
	fixture.Must(t, err)
	stored, err := task.Get(s.request.DB, form.ID)
	fixture.Must(t, err)
	mentions(t, stored.Summary().Reason, "reverted with "+reverted.Commit[:7])

	reverted, err = s.revert(table)
	fixture.Must(t, err)
	want(t, "what still rests on it", reverted.Later, "[]")
	want(t, "what landed since", reverted.LandedSince, "[other]")
}
