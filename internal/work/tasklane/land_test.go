package tasklane

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"handoff/internal/core/task"
	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
)

func TestEachTaskLandsAsOneCommit(t *testing.T) {
	for land, parents := range map[task.Land]int{task.LandMerge: 2, task.LandSquash: 1} {
		t.Run(string(land), func(t *testing.T) {
			s := newShop(t)
			s.options.Land = land
			first := s.git("rev-parse", "main")
			table, form := s.start("table"), s.start("form")
			s.handBack(s.handBack(form, "form", "1"), "form", "2")
			s.finish(s.handBack(table, "table", "1"))
			form.Approval = task.Approval{Reviewer: "codex", Text: "Looks right.\nShip it."}
			landed := s.take(Land, form, task.Succeeded).Commit
			want(t, "a second landing", s.take(Land, form, task.Succeeded).Commit, landed)
			want(t, "remark", s.finish(form), "")
			want(t, "history", s.history(first, "main"), "Add table, Add form")
			want(t, "parents", len(strings.Fields(s.git("log", "-1", "--format=%P"))), parents)
			mentions(t, s.git("log", "-1", "--format=%b"), "Task: form (id-form)", "Verdict: approved by codex: Looks right. Ship it.")
			want(t, "the main worktree", fixture.Read(t, s.root+"/form"), "2")
			s.wantTidy("main")
			want(t, "trash", s.trashed(), "[]")
		})
	}
}

func TestOnlyTheApprovedCommitLands(t *testing.T) {
	s := newShop(t)
	form := s.handBack(s.start("form"), "form", "1")
	s.write(form, "unreviewed", "1")
	fixture.Commit(t, form.Lane.Dir, "More")
	s.write(form, "notes", "mine")
	mentions(t, s.finish(form), "handoff/form is kept", "trash: notes")
	want(t, "main", s.filesOf("main"), "README.md form")
	want(t, "the branch", s.filesOf("handoff/form"), "README.md form unreviewed")
}

func TestWorkThatWasMergedByHandIsDone(t *testing.T) {
	s := newShop(t)
	s.options.Land = task.LandSquash
	form := s.handBack(s.start("form"), "form", "1")
	s.git("merge", "-q", form.Lane.Branch)
	s.finish(form)
	want(t, "main", s.git("rev-parse", "main"), form.Checked.Commit)
}

func TestTheBranchIsNeverRed(t *testing.T) {
	s := newShop(t)
	s.options.Gate = "if [ -e table ] && [ -e form ] && [ ! -e glue ]; then echo they clash; exit 1; fi"
	table, form := s.handBack(s.start("table"), "table", "1"), s.handBack(s.start("form"), "form", "1")
	s.finish(table)
	for range 2 {
		s.take(Land, form, task.Rejected, "merged with main, the gate", "\nthey clash")
	}
	want(t, "main", s.git("rev-parse", "main"), table.Commit)
	want(t, "the lane has what it clashes with", files.Exists(form.Lane.Dir+"/table"), true)
	s.finish(s.handBack(form, "glue", "1"))
	want(t, "base", form.Checked.Base, table.Commit)
}

func TestTheCheckRunsOnTheMergedTreeWithoutTheLanesIgnoredFiles(t *testing.T) {
	s := newShop(t)
	s.commit(".gitignore", "local\n")
	form := s.start("form")
	form.Check = "test -e local"
	s.take(Land, s.handBack(form, "form", "1", "local", "1"), task.Rejected, "the check")
}

// resolve keeps both sides of each conflict, as a worker who can only edit files would.
func (s *shop) resolve(t *task.Task, file string) {
	s.t.Helper()
	markers := regexp.MustCompile(`(?m)^(<{7}|={7}|>{7}).*\n`)
	s.handBack(t, file, markers.ReplaceAllString(fixture.Read(s.t, filepath.Join(t.Lane.Dir, file)), ""))
}

func TestTenTasksThatEditTheChangelogAllLand(t *testing.T) {
	s := newShop(t)
	s.commit("CHANGES", "old\n")
	first := s.git("rev-parse", "main")
	var all []*task.Task
	for i := range 10 {
		job := s.start(fmt.Sprint("t", i))
		job.Options.Land = []task.Land{task.LandMerge, task.LandSquash}[i%2]
		all = append(all, s.handBack(job, "CHANGES", job.Key+"\nold\n"))
	}
	s.finish(all[0])
	for _, job := range all[1:] {
		s.take(Land, job, task.Conflicted, "- CHANGES")
		s.resolve(job, "CHANGES")
		want(t, "its own change", []int{job.Checked.Added, job.Checked.Removed}, "[1 0]")
		s.finish(job)
	}
	want(t, "changelog", strings.Fields(s.git("show", "main:CHANGES")), "[t9 t8 t7 t6 t5 t4 t3 t2 t1 t0 old]")
	want(t, "commits", s.git("rev-list", "--first-parent", "--count", first+"..main"), 10)
	s.wantTidy("main")
	want(t, "trash", s.trashed(), "[]")
}

func TestAConflictMustBeResolvedWhole(t *testing.T) {
	s := newShop(t)
	form := s.handBack(s.start("form"), "README.md", "ours\n")
	s.commit("README.md", "theirs\n")
	s.take(Land, form, task.Conflicted)
	s.take(Check, form, task.Rejected, "conflict markers in: README.md")
	s.write(form, "README.md", "ours\r\n=======\r\ntheirs\r\n")
	s.take(Check, form, task.Rejected, "conflict markers in: README.md")

	s.write(form, "README.md", "ours\n")
	resolved := s.take(Check, form, task.Succeeded).Checked
	want(t, "the tree is as before", resolved.Tree, form.LastTree)
	want(t, "it counts as the same work", form.IsSameWork(resolved), false)
	s.finish(s.handBack(form))
}

func TestAConflictWithADeletion(t *testing.T) {
	s := newShop(t)
	form := s.handBack(s.start("form"), "README.md", "ours\n")
	s.git("rm", "-q", "README.md")
	s.commit("other", "1")
	s.take(Land, form, task.Conflicted, "- README.md")
	s.finish(s.handBack(form))
	want(t, "files", s.filesOf("main"), "README.md other")
}

func TestAPersonsWorkInTheWayMakesTheTaskWait(t *testing.T) {
	cases := map[string]func(s *shop) (file string){
		"an edit":             func(*shop) string { return "README.md" },
		"an untracked file":   func(*shop) string { return "dir/new file" },
		"a file for a folder": func(*shop) string { return "dir" },
		"an ignored file": func(s *shop) string {
			s.commit(".gitignore", "dir/\n")
			return "dir/new file"
		},
	}
	for name, prepare := range cases {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			form := s.handBack(s.start("form"), "README.md", "ours\n", "dir/new file", "ours\n")
			file := prepare(s)
			fixture.Write(t, filepath.Join(s.root, file), "mine")
			fixture.Write(t, s.root+"/unrelated", "mine")
			before := s.git("rev-parse", "main")
			waiting := s.take(Land, form, task.Postponed, "in the way: "+file)
			want(t, "main", s.git("rev-parse", "main"), before)
			want(t, "the person's file", fixture.Read(t, filepath.Join(s.root, file)), "mine")
			if out, err := exec.Command("sh", "-c", waiting.Command).CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", waiting.Command, err, out)
			}
			s.finish(form)
			want(t, "status", s.git("status", "--porcelain"), "?? unrelated")
		})
	}
}

func TestATaskWaitsForThePersonsRebase(t *testing.T) {
	s := newShop(t)
	s.commit("mine", "1")
	form := s.handBack(s.start("form"), "form", "1")
	s.git("-c", "sequence.editor=echo break >>", "rebase", "-q", "-i", "HEAD^")
	mentions(t, s.take(Land, form, task.Postponed, "a rebase is unfinished").Command, "status")
	s.git("rebase", "--continue")
	s.finish(form)
}

func TestACommitDuringTheGateIsKept(t *testing.T) {
	s := newShop(t)
	form := s.handBack(s.start("form"), "form", "1")
	form.Options.Gate = `[ -e mine ] || { cd "$HANDOFF_MAIN" && touch mine && git add mine && git commit -qm Mine; }`
	want(t, "what the person must do", s.take(Land, form, task.Postponed, "moved").Command, "")
	s.finish(form)
	want(t, "files", s.filesOf("main"), "README.md form mine")
}

func TestARunsOwnBranchLeavesMainAlone(t *testing.T) {
	s := newShop(t)
	s.options.Onto = "night/run"
	_, err := TryBase(t.Context(), s.request, BaseOptions{Root: s.root, Options: s.options})
	fixture.Must(t, err)
	table := s.handBack(s.start("table"), "table", "1")
	s.finish(table)
	s.finish(s.handBack(s.start("form", table), "form", "1"))
	want(t, "history", s.history("main", "night/run"), "Add table, Add form")
	want(t, "main", s.filesOf("main"), "README.md")
	s.wantTidy("main night/run")
}

func TestBuildOutputLeavesNoTrashAndEachWorktreeIsTornDown(t *testing.T) {
	s := newShop(t)
	log := filepath.Join(fixture.Dir(t), "log")
	s.commit(".gitignore", "dist/\n.env\n*.txt\n")
	s.configure(map[string]any{
		"lane_setup":    "date +%N > .env; echo up $HANDOFF_LANE $HANDOFF_PORT >> " + log,
		"lane_teardown": "echo down $HANDOFF_LANE $HANDOFF_PORT >> " + log,
	})
	s.options.Gate = "mkdir -p dist; date +%N > dist/app"
	form := s.handBack(s.handBack(s.start("form"), "form", "1"), "form", "2")
	want(t, "remark", s.finish(form), "")
	want(t, "trash", s.trashed(), "[]")
	words := strings.Fields(fixture.Read(t, log))
	own, merges := words[2], words[5]
	want(t, "log", words, fmt.Sprintf("[up form %s up merge_form %s down merge_form %[2]s down form %[1]s]", own, merges))
	if own == merges {
		t.Errorf("the lane and its merge share the port %s", own)
	}

	tax := s.handBack(s.start("tax"), "tax", "1")
	s.write(tax, ".env", "edited by hand", "notes.txt", "mine")
	s.configure(map[string]any{"lane_teardown": "echo no daemon; exit 1"})
	mentions(t, s.finish(tax), "not torn down", "no daemon")
	want(t, "trash", s.trashed(), "[.env notes.txt]")
}

func TestCloseKeepsALaneThatWasPutToAnotherUse(t *testing.T) {
	s := newShop(t)
	form := s.start("form")
	fixture.Git(t, form.Lane.Dir, "switch", "-q", "--detach")
	s.write(form, "form", "1")
	fixture.Commit(t, form.Lane.Dir, "On no branch")
	form.State = task.Cancelled
	_, err := Close(t.Context(), s.request, s.job(form))
	wantRefusal(t, err, "is kept in "+form.Lane.Dir, "handoff lane close form")
}

func TestATaskThatIsCancelledInAConflictKeepsIt(t *testing.T) {
	s := newShop(t)
	form := s.handBack(s.start("form"), "README.md", "ours\n")
	s.commit("README.md", "theirs\n")
	s.take(Land, form, task.Conflicted)
	form.State = task.Cancelled
	s.take(Close, form, task.Succeeded, "handoff/form")
	s.take(Make, form, task.Succeeded)
	s.take(Check, form, task.Rejected, "conflict markers")
	s.resolve(form, "README.md")
	s.finish(form)
	want(t, "main", s.git("show", "main:README.md"), "ours\ntheirs")
}

func TestSubmodulesComeAlong(t *testing.T) {
	s := newShop(t)
	library := fixture.Repo(t)
	s.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library, "lib")
	fixture.Commit(t, s.root, "Add the library")
	s.options.Gate = "test -e lib/README.md"
	want(t, "remark", s.finish(s.handBack(s.start("form"), "form", "1")), "")
	s.wantTidy("main")
	want(t, "trash", s.trashed(), "[]")
}

func TestFilesInAMergesWorktreeAreKeptWhileSomebodyIsThere(t *testing.T) {
	s := newShop(t)
	form := s.handBack(s.start("form"), "form", "1")
	pipe := filepath.Join(fixture.Dir(t), "pipe")
	// The visitor stays until the test writes to the pipe.
	form.Options.Gate = fmt.Sprintf("echo idea > notes; mkfifo %s; cat %[1]s > /dev/null 2>&1 &", pipe)
	s.finish(form)
	fixture.Must(t, os.WriteFile(pipe, nil, 0o600))
	want(t, "trash", s.trashed(), "[notes]")
}

func TestASquashTakesTheWorkersSubjectIfAHookRefusesTheTitle(t *testing.T) {
	s := newShop(t)
	s.options.Land = task.LandSquash
	s.hook("commit-msg", `head -1 "$1" | grep -q '^feat: '`)
	form := s.start("form")
	s.write(form, "form", "1")
	fixture.Commit(t, form.Lane.Dir, "feat: the form")
	s.finish(s.handBack(form))
	mentions(t, s.git("log", "-1", "--format=%B"), "feat: the form\n\nTask: form")
}
