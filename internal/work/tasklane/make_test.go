package tasklane

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"handoff/internal/client"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/store"
)

func TestMakeNeverTakesWhatIsTheUsers(t *testing.T) {
	s := newShop(t)
	s.git("branch", "handoff/form")
	s.git("worktree", "add", "-q", "-b", "mine", s.root+"_form-2")
	fixture.Write(t, s.root+"_form-3/notes", "mine")
	s.git("update-ref", "refs/remotes/origin/handoff/form-4", "HEAD")
	form := s.start("form")
	want(t, "lane", form.Lane.Name+" "+form.Lane.Branch, "form-5 handoff/form-5")
	want(t, "the same step again", s.take(Make, s.newTask("form"), task.Succeeded).Lane, form.Lane)
	want(t, "a task named main", s.start("main").Lane.Name, "worktree")
}

func TestMakeBesideABranchNamedHandoff(t *testing.T) {
	s := newShop(t)
	s.git("branch", "handoff")
	want(t, "branch", s.start("form").Lane.Branch, "handoff-form")
}

func TestEightLanesAtOnceHaveTheirOwnPorts(t *testing.T) {
	s, other := newShop(t), fixture.Repo(t)
	s.configure(map[string]any{"lane_setup": "echo $HANDOFF_PORT > port"})
	outcomes := make([]task.Outcome, 9)
	var group sync.WaitGroup
	for i := range outcomes {
		job := s.job(s.newTask("form"))
		job.Task.ID = fmt.Sprint("id", i)
		if i == 0 {
			job.Run.Root = other
		}
		group.Go(func() {
			var err error
			if outcomes[i], err = Make(t.Context(), s.request, job); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	ports := map[string]bool{}
	for _, o := range outcomes {
		ports[strings.TrimSpace(fixture.Read(t, filepath.Join(o.Lane.Dir, "port")))] = true
	}
	if len(ports) != len(outcomes) || ports[""] {
		t.Errorf("the lanes have the ports %v", ports)
	}
}

func TestAFailedSetUpIsTriedAgain(t *testing.T) {
	s := newShop(t)
	s.configure(map[string]any{"lane_setup": "echo no network; exit 3"})
	_, err := Make(t.Context(), s.request, s.job(s.newTask("form")))
	wantRefusal(t, err, "exited 3", "no network")
	s.configure(map[string]any{"lane_setup": "touch ready"})
	want(t, "set up", files.Exists(s.start("form").Lane.Dir+"/ready"), true)
}

func TestAnUntrustedSetUpNeverRuns(t *testing.T) {
	s := newShop(t)
	s.commit(".handoff/config.json", `{"lane_setup": "touch ran"}`)
	mentions(t, s.take(Make, s.newTask("form"), task.Blocked).Command, "handoff trust")
	s.wantTidy("main")
}

func TestALaneHasTheWorkOfTasksThatDidNotLand(t *testing.T) {
	s := newShop(t)
	s.commit("CHANGES", "old\n")
	s.options.Land = task.LandNone
	table, tax := s.start("table"), s.start("tax")
	mentions(t, s.finish(s.handBack(table, "table", "1", "CHANGES", "table\nold\n")), "on the branch handoff/table")
	s.finish(s.handBack(tax, "tax", "1", "CHANGES", "tax\nold\n"))

	want(t, "after one", s.start("next", table).Lane.Base, table.Commit)

	form := s.newTask("form", table, tax)
	form.Lane = s.take(Make, form, task.Succeeded, "conflicts in", "- CHANGES").Lane
	want(t, "files", s.filesOf(form.Lane.Branch), "CHANGES README.md table tax")
	s.write(form, "form", "1")
	s.take(Check, form, task.Rejected, "conflict markers in: CHANGES")
	s.handBack(form, "CHANGES", "table\ntax\nold\n")
	want(t, "its own change", s.git("diff", "--name-only", form.Checked.Base, form.Checked.Commit), "CHANGES\nform")
}

func TestALaneForAPullRequestStartsFromTheRemote(t *testing.T) {
	s := newShop(t)
	s.options.Land = task.LandPR
	remote := fixture.Repo(t)
	s.git("remote", "add", "origin", remote)
	fixture.Write(t, filepath.Join(remote, "merged"), "1")
	fixture.Commit(t, remote, "Merge a pull request")
	s.commit("unpushed", "1")
	form := s.handBack(s.start("form"), "form", "1")
	want(t, "files", s.filesOf(form.Checked.Commit), "README.md form merged")
	want(t, "base", form.Checked.Base, fixture.Git(t, remote, "rev-parse", "HEAD"))
}

func TestALaneStartsFromARebasedBranch(t *testing.T) {
	s := newShop(t)
	table := s.handBack(s.start("table"), "table", "1")
	s.finish(table)
	s.git("commit", "-q", "--amend", "-m", "Reworded")
	want(t, "base", s.start("form", table).Lane.Base, s.git("rev-parse", "main"))
}

func TestACancelledTaskGetsItsWorkBack(t *testing.T) {
	s := newShop(t)
	s.hook("pre-commit", "! test -e half")
	form := s.handBack(s.start("form"), "done", "1")
	s.write(form, "half", "half")
	form.State = task.Cancelled
	for range 2 {
		s.take(Close, form, task.Succeeded, "on the branch handoff/form")
	}
	s.wantTidy("handoff/form main")
	want(t, "kept", s.filesOf("handoff/form"), "README.md done half")
	patch, err := Diff(t.Context(), s.request, s.root, form)
	fixture.Must(t, err)
	mentions(t, patch, "b/done", "b/half")

	s.commit("later", "1")
	want(t, "the lane again", s.take(Make, form, task.Succeeded).Lane, form.Lane)
	want(t, "uncommitted again", fixture.Git(t, form.Lane.Dir, "status", "--porcelain"), "?? half")

	s.take(Close, form, task.Succeeded)
	s.git("switch", "-q", "handoff/form")
	moved := s.take(Make, form, task.Succeeded).Lane
	want(t, "beside the person's checkout", moved.Branch+" "+fixture.Read(t, moved.Dir+"/half"), "handoff/form-2 half")
}

func TestARetriedTaskLeavesAnothersBranchAlone(t *testing.T) {
	s := newShop(t)
	first := s.start("form")
	first.State = task.Cancelled
	want(t, "remark", s.take(Close, first, task.Succeeded).Text, "")
	s.wantTidy("main")
	second := s.newTask("form")
	second.ID, second.Options.Land = "second", task.LandNone
	second.Lane = s.take(Make, second, task.Succeeded).Lane
	s.finish(s.handBack(second, "other", "1"))
	want(t, "files", s.filesOf(s.take(Make, first, task.Succeeded).Lane.Branch), "README.md")
}

func TestARemovedLaneIsMadeAgain(t *testing.T) {
	s := newShop(t)
	form := s.start("form")
	s.write(form, "form", "1")
	fixture.Commit(t, form.Lane.Dir, "Add the form")
	fixture.Must(t, os.RemoveAll(form.Lane.Dir))
	want(t, "files", s.filesOf(s.handBack(form).Checked.Commit), "README.md form")
}

func TestABorrowedTaskUsesAndKeepsItsAgentsLane(t *testing.T) {
	s := newShop(t)
	dir := s.root + "_impl"
	s.git("worktree", "add", "-q", "-b", "impl", dir)
	borrow := func(name, dir string) *task.Task {
		a := &team.Agent{Scope: "shop", Name: name, Client: "claude", Session: client.Session{Dir: dir}}
		fixture.Must(t, s.request.DB.Write(func(tx store.Q) error { return team.Save(tx, a) }))
		job := s.newTask(name)
		job.Borrowed, job.Worker.Name = true, name
		job.Lane = s.take(Make, job, task.Succeeded).Lane
		return job
	}
	fixture.Must(t, s.request.DB.Write(func(tx store.Q) error { _, err := team.CreateScope(tx, s.root); return err }))
	fixture.Write(t, dir+"/earlier", "1\n")
	fixture.Commit(t, dir, "Earlier work")
	job := s.handBack(borrow("impl", dir), "form", "1\n")
	want(t, "all that would land is counted", job.Checked.Added, 2)
	s.finish(job)
	want(t, "the lane", fixture.Git(t, dir, "branch", "--show-current"), "impl")

	job = borrow("lead", s.root)
	s.write(job, "notes", "the person's")
	s.take(Check, job, task.Blocked, "commits nothing")
	want(t, "the main worktree", s.git("status", "--porcelain"), "?? notes")
}
