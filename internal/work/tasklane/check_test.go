package tasklane

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"handoff/internal/core/task"
	"handoff/internal/rig/fixture"
)

func TestCheckCommitsOnlyTheWork(t *testing.T) {
	s := newShop(t)
	s.commit(".gitignore", ".env\n", "old", "1\n2\n")
	s.configure(map[string]any{"lane_setup": "echo 1 > lockfile"})
	s.options.Gate = "date +%N > cover.out"
	form := s.start("form")
	s.write(form, ".env", "KEY=1", ".handoff/session.json", "{}", ".bashrc", "", "vendor/dep/x", "1")
	fixture.Must(t, os.Chmod(form.Lane.Dir+"/.bashrc", 0o444))
	fixture.Git(t, form.Lane.Dir+"/vendor/dep", "init", "-q")
	fixture.Git(t, form.Lane.Dir, "add", "-f", ".env", ".handoff")
	empty := s.take(Check, form, task.Rejected, "changes nothing").Checked
	want(t, "what could be approved", empty.Commit, "")

	fixture.Must(t, os.Remove(form.Lane.Dir+"/old"))
	s.handBack(form, "a b/ü*", "1\n", ":x", "1\n2\n")
	want(t, "files", s.git("-c", "core.quotepath=off", "ls-tree", "-r", "--name-only", form.Checked.Commit), ".gitignore\n:x\nREADME.md\na b/ü*")
	mentions(t, form.Checked.Gate, "passed")

	form.Options.Gate = "false"
	want(t, "the same work again, which is not gated", s.take(Check, form, task.Succeeded).Checked, form.Checked)
}

func TestAFailedGateIsRunOnceMore(t *testing.T) {
	s := newShop(t)
	log := filepath.Join(fixture.Dir(t), "log")
	s.options.Gate = "echo gate >> " + log + "; test $(wc -l < " + log + ") != 1"
	form := s.start("form")
	form.Check = "echo check >> " + log + "; echo TestForm is missing; test -e form"
	s.write(form, "other", "1")
	failed := s.take(Check, form, task.Rejected, "the check `", "exited 1\nTestForm is missing")
	want(t, "runs", strings.Fields(fixture.Read(t, log)), "[gate gate check check]")
	want(t, "the commit that failed", failed.Checked.Commit, s.git("rev-parse", form.Lane.Branch))
}

func TestAGateThatHangsIsEnded(t *testing.T) {
	s := newShop(t)
	s.configure(map[string]any{"gate_timeout_seconds": 1})
	s.options.Gate = "echo waiting; sleep 600"
	form := s.start("form")
	s.write(form, "form", "1")
	s.take(Check, form, task.Rejected, "time limit of 1 second", "waiting")
}

func TestTheGateJudgesTheCommitAndNotLaterEdits(t *testing.T) {
	s := newShop(t)
	form := s.start("form")
	form.Options.Gate = `[ "$HANDOFF_LANE" = form ] && echo good > form; grep good form`
	s.write(form, "form", "bad\n")
	s.take(Check, form, task.Rejected, "exited 1")
}

func TestALaneCannotChooseItsGateOrWhatIsProtected(t *testing.T) {
	s := newShop(t)
	s.commit(".github/workflows/ci.yml", "on: push\njobs: many\n", "Jenkinsfile", "1\n", "cart_test.go", "func TestA(t *T) {}\nfunc TestB(t *T) {}\n")
	s.options.Protected = []string{".handoff/config.json", ".github/workflows/", "Jenkinsfile"}
	s.options.Gate = "false"
	form := s.start("form")
	fixture.Git(t, form.Lane.Dir, "mv", ".github/workflows/ci.yml", "ci.yml")
	fixture.Git(t, form.Lane.Dir, "rm", "-q", "Jenkinsfile")
	s.write(form, ".handoff/config.json", `{"gate": "true", "tasks": {"protected": []}}`+"\n", "cart_test.go", "func TestA(t *T) {}\n")
	checked := s.take(Check, form, task.Rejected, "`false`").Checked
	want(t, "protected", checked.Protected, "[.handoff/config.json Jenkinsfile .github/workflows/ci.yml]")
	want(t, "deleted tests", checked.DeletedTests, "[cart_test.go: TestB]")
	want(t, "lines", []int{checked.Added, checked.Removed}, "[1 2]")
}

func TestHooksJudgeTheCommit(t *testing.T) {
	s := newShop(t)
	s.git("config", "core.hooksPath", "hooks")
	writeProgram(t, s.root+"/hooks/pre-commit", "! git diff --cached | grep '^+TODO'")
	writeProgram(t, s.root+"/hooks/commit-msg", `head -1 "$1" | grep -q '^feat: ' || { echo 'type is missing'; exit 1; }`)
	s.git("add", "hooks")
	s.git("commit", "-qm", "feat: hooks")
	form := s.start("form")
	s.write(form, "form", "TODO\n", "hooks/pre-commit", "#!/bin/sh\n")
	s.take(Check, form, task.Rejected, "the pre-commit hook exited 1", "+TODO")
	s.write(form, "form", "done\n")
	s.take(Check, form, task.Rejected, "type is missing", "first line of your report")
	form.Report = "feat: add the form\n\nIt has three fields."
	s.finish(s.handBack(form))
	want(t, "subject", s.git("log", "-1", "--format=%s"), "feat: add the form")
}

func TestCheckRefusesALaneInAStrangeState(t *testing.T) {
	s := newShop(t)
	s.git("branch", "theirs")
	form := s.start("form")
	s.write(form, "form", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n", "testdata/conflict", "<<<<<<< a\n>>>>>>> b\n", "x.md", "Heading\n=======\n")
	want(t, "text", s.take(Check, form, task.Rejected).Text, "there are still conflict markers in: form")
	s.write(form, "form", "a\n")
	fixture.Git(t, form.Lane.Dir, "stash", "-q")
	fixture.Git(t, form.Lane.Dir, "switch", "-q", "theirs")
	s.write(form, "form", "a\n")
	s.take(Check, form, task.Rejected, "left its branch")
	want(t, "the user's branch", s.git("rev-parse", "theirs"), s.git("rev-parse", "main"))
}

func TestGatesAtOnce(t *testing.T) {
	s := newShop(t)
	s.configure(map[string]any{"tasks": map[string]any{"gates_at_once": 1}})
	dir := fixture.Dir(t)
	s.options.Gate = "mkdir " + dir + "/busy || touch " + dir + "/met; sleep 0.2; rmdir " + dir + "/busy"
	var jobs []task.Job
	for _, key := range []string{"a", "b", "c"} {
		job := s.start(key)
		s.write(job, key, "1")
		jobs = append(jobs, s.job(job))
	}
	var group sync.WaitGroup
	for _, job := range jobs {
		group.Go(func() {
			if o, err := Check(t.Context(), s.request, job); err != nil || o.Result != task.Succeeded {
				t.Error(o.Text, err)
			}
		})
	}
	group.Wait()
	left, _ := filepath.Glob(dir + "/*")
	want(t, "signs that two gates met", left, "[]")
}
