package tasklane

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

// jobVar names a file with a job. The test program then takes that step and ends, so that it can be killed.
const jobVar = "TASKLANE_TEST_JOB"

type step func(context.Context, *delivery.Request, task.Job) (task.Outcome, error)

var steps = map[task.StepKind]step{task.StepMakeLane: Make, task.StepCheck: Check, task.StepLand: Land, task.StepCleanUp: Close}

func takeStepFrom(file string) int {
	var job task.Job
	data, _ := os.ReadFile(file)
	h, _ := home.Find()
	err := json.Unmarshal(data, &job)
	if err == nil {
		_, err = steps[job.Step.Kind](context.Background(), &delivery.Request{Service: &delivery.Service{Home: h}}, job)
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// killer stands in for git. It kills the process that takes the step at one of its calls of git: before git starts,
// or after it has ended. Calls may run side by side, so each finds its number by its process id.
const killer = `echo $$ >> "$CALLS"
echo $PPID > "$CALLS.pid"
n=$(awk -v pid=$$ '$1 == pid { n = NR } END { print n }' "$CALLS")
[ $((2 * n - 1)) = "$KILL_AT" ] && kill -9 $PPID && exit 1
[ $((2 * n)) = "$KILL_AT" ] || exec "$REAL_GIT" "$@"
"$REAL_GIT" "$@"
kill -9 $PPID`

// takeAndKill takes a step in another process, which is killed at a point. It reports whether the step got that far.
func (s *shop) takeAndKill(kind task.StepKind, t *task.Task, point int) bool {
	s.t.Helper()
	dir := fixture.Dir(s.t)
	realGit, err := exec.LookPath("git")
	fixture.Must(s.t, err)
	writeProgram(s.t, filepath.Join(dir, "git"), killer)
	job := s.job(t)
	job.Step.Kind = kind
	data, err := json.Marshal(job)
	fixture.Must(s.t, err)
	fixture.Write(s.t, filepath.Join(dir, "job"), string(data))
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), jobVar+"="+filepath.Join(dir, "job"), "PATH="+dir+":"+os.Getenv("PATH"),
		"REAL_GIT="+realGit, "CALLS="+filepath.Join(dir, "calls"), fmt.Sprint("KILL_AT=", point))
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() > 0 {
		s.t.Fatalf("%s: %v: %s", kind, err, out)
	}
	if err == nil && point == 0 {
		s.t.Logf("%s calls git %d times", kind, strings.Count(fixture.Read(s.t, filepath.Join(dir, "calls")), "\n"))
	}
	return err != nil
}

func TestAKillJustAfterTheBranchHasMovedLandsOnce(t *testing.T) {
	for _, land := range []task.Land{task.LandMerge, task.LandSquash} {
		s := newShop(t)
		s.options.Land = land
		s.hook("post-merge", `[ -z "$KILL_AT" ] || kill -9 $(cat "$CALLS.pid")`)
		first := s.git("rev-parse", "main")
		form := s.handBack(s.start("form"), "form", "1")
		want(t, "killed", s.takeAndKill(task.StepLand, form, 0), true)
		landed := s.git("rev-parse", "main")
		s.commit("later", "1")
		s.finish(form)
		want(t, "the task's commit", form.Commit, landed)
		want(t, "history", s.history(first, "main"), "Add form, Write later")
		s.wantTidy("main")
	}
}

func TestEachStepSurvivesAKillAtEachCallOfGit(t *testing.T) {
	rig.Slow(t)
	s := newShop(t)
	s.configure(map[string]any{"lane_setup": "echo made > installed"})
	first := s.git("rev-parse", "main")
	var titles []string
	for point, killed := 0, true; killed || point == 1; point++ {
		// Both ways to land see kills before and after git.
		s.options.Land = []task.Land{task.LandMerge, task.LandSquash}[point/2%2]
		job := s.newTask(fmt.Sprint("t", point))
		titles = append(titles, job.Title)

		killed = s.takeAndKill(task.StepMakeLane, job, point)
		job.Lane = s.take(Make, job, task.Succeeded).Lane
		want(t, "lane", job.Lane, task.Lane{Name: job.Key, Dir: s.root + "_" + job.Key, Branch: "handoff/" + job.Key, Base: s.git("rev-parse", "main")})

		s.write(job, "count", job.Key, job.Key+"/new", "new")
		killed = s.takeAndKill(task.StepCheck, job, point) || killed
		s.handBack(job)
		want(t, "the lane's commits", s.history(job.Lane.Base, job.Lane.Branch), job.Title)

		killed = s.takeAndKill(task.StepLand, job, point) || killed
		job.Commit, job.State = s.take(Land, job, task.Succeeded).Commit, task.Done
		want(t, "the landed commit", job.Commit, s.git("rev-parse", "main"))
		want(t, "the landed files", s.git("diff", "--name-only", "main^", "main"), "count\n"+job.Key+"/new")

		killed = s.takeAndKill(task.StepCleanUp, job, point) || killed
		s.take(Close, job, task.Succeeded)
		s.wantTidy("main")
		if t.Failed() {
			t.Fatalf("after a kill at point %d", point)
		}
	}
	want(t, "history", s.history(first, "main"), strings.Join(titles, ", "))
	if len(titles) < 30 {
		t.Errorf("only %d points were tried", len(titles))
	}
}

func TestAConflictSurvivesAKill(t *testing.T) {
	rig.Slow(t)
	s := newShop(t)
	job := s.handBack(s.start("tax"), "README.md", "ours\n")
	s.commit("README.md", "theirs\n")
	for point := 1; s.takeAndKill(task.StepLand, job, point); point += 3 {
		s.take(Land, job, task.Conflicted, "README.md")
		mentions(t, fixture.Read(t, filepath.Join(job.Lane.Dir, "README.md")), "<<<<<<< ", "ours", "theirs")
		fixture.Git(t, job.Lane.Dir, "merge", "--abort")
	}
	want(t, "main", s.git("show", "main:README.md"), "theirs")
}

func TestWhatAKilledCommandHasMadeIsNotCommitted(t *testing.T) {
	s := newShop(t)
	const die = `; [ -z "$KILL_AT" ] || kill -9 $PPID`
	s.configure(map[string]any{"lane_setup": "touch installed" + die})
	s.options.Gate = "touch cover.out" + die
	want(t, "killed in the set-up", s.takeAndKill(task.StepMakeLane, s.newTask("form"), 0), true)
	form := s.start("form")
	s.write(form, "form", "1")
	want(t, "killed in the gate", s.takeAndKill(task.StepCheck, form, 0), true)
	s.handBack(form)
	want(t, "killed in the merge's set-up", s.takeAndKill(task.StepLand, form, 0), true)
	s.finish(form)
	want(t, "files", s.filesOf("main"), "README.md form")
	s.wantTidy("main")
}
