package tasklane

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
)

// leaveLocks leaves the locks that a git in dir holds on these of its files.
func (s *shop) leaveLocks(dir string, names ...string) {
	for _, name := range names {
		fixture.Write(s.t, fixture.Git(s.t, dir, "rev-parse", "--path-format=absolute", "--git-path", name)+".lock", "")
	}
}

// killGitAt has git and its caller killed once, when git holds its lock on the ref. Only a step of takeAndKill is killed.
func (s *shop) killGitAt(ref string) {
	s.hook("reference-transaction", `[ -n "$KILL_AT" ] && [ "$1" = prepared ] && grep -q ' `+ref+`$' || exit 0
kill -9 $(cat "$CALLS.pid") $PPID`)
}

func TestWorkIsCommittedPastTheLocksOfAKilledGit(t *testing.T) {
	s := newShop(t)
	form := s.start("form")
	s.leaveLocks(form.Lane.Dir, "index", "HEAD", "refs/heads/handoff/form")
	s.handBack(form, "form", "1")

	s.write(form, "half", "half")
	s.leaveLocks(form.Lane.Dir, "HEAD", "refs/heads/handoff/form")
	form.State = task.Cancelled
	s.take(Close, form, task.Succeeded)
	want(t, "kept", s.filesOf("handoff/form"), "README.md form half")

	s.leaveLocks(s.root, "refs/heads/handoff/form")
	s.take(Make, form, task.Succeeded)
	want(t, "uncommitted again", fixture.Git(t, form.Lane.Dir, "status", "--porcelain"), "?? half")
}

func TestTheLockOfAGitThatStillRunsStays(t *testing.T) {
	s := newShop(t)
	form := s.start("form")
	s.write(form, "form", "1")
	s.leaveLocks(form.Lane.Dir, "HEAD")
	running := exec.Command("git", "-C", form.Lane.Dir, "cat-file", "--batch-check")
	input, err := running.StdinPipe()
	fixture.Must(t, err)
	output, err := running.StdoutPipe()
	fixture.Must(t, err)
	fixture.Must(t, running.Start())
	// Its answer shows that it has entered the lane.
	_, err = input.Write([]byte("HEAD\n"))
	fixture.Must(t, err)
	_, err = output.Read(make([]byte, 100))
	fixture.Must(t, err)

	_, err = Check(t.Context(), s.request, s.job(form))
	wantRefusal(t, err, "HEAD.lock")
	fixture.Must(t, input.Close())
	fixture.Must(t, running.Wait())
	s.handBack(form)
}

func TestALaneIsMadeAfterGitWasKilledWithItsBranchLocked(t *testing.T) {
	s := newShop(t)
	s.killGitAt("refs/heads/handoff/form")
	form := s.newTask("form")
	want(t, "killed", s.takeAndKill(task.StepMakeLane, form, 0), true)
	want(t, "the branch", s.take(Make, form, task.Succeeded).Lane.Branch, "handoff/form")
}

func TestATaskLandsAfterGitWasKilledWithTheRunsBranchLocked(t *testing.T) {
	s := newShop(t)
	s.git("branch", "night")
	s.options.Onto, s.options.Land = "night", task.LandSquash
	s.killGitAt("refs/heads/night")
	form := s.handBack(s.start("form"), "form", "1")
	want(t, "killed", s.takeAndKill(task.StepLand, form, 0), true)
	s.leaveLocks(s.root, "refs/handoff/landed/"+form.ID, "refs/heads/handoff/form")
	s.finish(form)
	want(t, "history", s.history("main", "night"), "Add form")
	s.wantTidy("main night")
}

func TestALockOnTheRunsBranchThatNoLandingLeftStays(t *testing.T) {
	s := newShop(t)
	s.git("branch", "night")
	s.options.Onto = "night"
	form := s.handBack(s.start("form"), "form", "1")
	s.leaveLocks(s.root, "refs/heads/night")
	for range 2 {
		_, err := Land(t.Context(), s.request, s.job(form))
		wantRefusal(t, err, "night.lock")
	}
}

func TestBranchesAreDeletedAfterGitWasKilledWhileDeletingOne(t *testing.T) {
	s := newShop(t)
	form := s.handBack(s.start("form"), "form", "1")
	form.Commit, form.State = s.take(Land, form, task.Succeeded).Commit, task.Done
	s.git("pack-refs", "--all")
	s.killGitAt("refs/heads/handoff/form")
	want(t, "killed", s.takeAndKill(task.StepCleanUp, form, 0), true)
	s.take(Close, form, task.Succeeded)
	s.wantTidy("main")
}

func TestALockOnThePackedRefsThatAnotherGitLeftStays(t *testing.T) {
	s := newShop(t)
	form := s.start("form")
	s.leaveLocks(s.root, "packed-refs")
	theirs, yesterday := s.root+"/.git/packed-refs.lock", time.Now().AddDate(0, 0, -1)
	fixture.Must(t, os.Chtimes(theirs, yesterday, yesterday))
	s.leaveLocks(form.Lane.Dir, "HEAD")
	s.handBack(form, "form", "1")
	want(t, "their lock is there", files.Exists(theirs), true)
}
