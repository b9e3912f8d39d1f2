package taskpull

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
	"handoff/internal/rig/hub"
)

func TestThereIsOnePullRequestWhereverPublishingIsCutOff(t *testing.T) {
	s := newScene(t)
	form := s.approved("form")
	s.hub.SetGitOffline(true)
	s.expect(form, task.StepPublish, task.Postponed, "cannot reach origin")
	s.hub.SetGitOffline(false)
	s.hub.FailNext("POST pulls", 502, "Bad Gateway")
	s.expect(form, task.StepPublish, task.Postponed, "GitHub cannot be reached")
	s.hub.LoseNextAnswer("POST pulls")
	s.expect(form, task.StepPublish, task.Postponed)
	s.tryStep(form, task.StepPublish)
	s.expect(form, task.StepPublish, task.Succeeded)

	pulls := s.hub.Pulls()
	if len(pulls) != 1 || form.PR != "https://github.com/me/shop/pull/1" || s.hub.Tip(pulls[0].Head) != form.Checked.Commit {
		t.Fatalf("the task has %q, and the hub %+v", form.PR, pulls)
	}
	s.mentions(pulls[0].Body, "Add the form", "the gate `true` passed", "Nobody has reviewed it.")
}

func TestADescriptionIsInertRedactedAndBounded(t *testing.T) {
	s := &scene{T: t}
	form := &task.Task{ID: "id", Title: "Form", Body: "Fixes #9 for @all\r```\r\n<img src=x>\ntoken " + secret, Report: strings.Repeat("é\n", 100_000),
		Origin: "issue https://github.com/me/shop/issues/4", Issue: "4", Approval: task.Approval{Reviewer: "codex", Text: "Good. " + secret}}
	body := describe(form)
	s.mentions(body, "\nCloses me/shop#4\n", "    Fixes #9 for @all", "    Approved by codex.\n    Good. [REDACTED]")
	s.lacks(body, secret, "\r")
	for line := range strings.Lines(body) {
		isOurs := strings.HasPrefix(line, "### ") || strings.HasPrefix(line, "<!-- ") || strings.HasPrefix(line, "Closes ") || line == "\n"
		if !isOurs && !strings.HasPrefix(line, "    ") {
			t.Errorf("%q is outside a code block", line)
		}
	}
	if len(body) > 65_536 {
		t.Errorf("it has %d bytes", len(body))
	}

	form.Approval.Text = "Better."
	if got, want := redescribe("Above.\n"+body+"\nBelow.", form), "Above.\n"+describe(form)+"\nBelow."; got != want {
		t.Errorf("what people wrote around it is lost: %.200q", got)
	}
	if got := redescribe("All my own.", form); got != "All my own." {
		t.Errorf("a rewritten description became %.200q", got)
	}
}

func TestOthersCommitsAreMergedAndGatedAndNeverOverwritten(t *testing.T) {
	rig.Slow(t)
	s := newScene(t)
	form := s.published("form")
	s.hub.Allow("lead", "write")
	s.hub.Add("issues/1/comments", hub.Comment("lead", "Add a test."))
	s.hub.Push(branchOf(form), "early.txt", "theirs\n")
	s.expect(form, task.StepFollowPull, task.Commented)
	if got := fixture.Read(t, filepath.Join(form.Lane.Dir, "early.txt")); got != "theirs\n" {
		t.Errorf("the worker sees %q", got)
	}
	s.handBack(form, "test.txt", "ours\n")

	s.hub.Push(branchOf(form), "late.txt", "theirs\n")
	s.expect(form, task.StepPublish, task.Merged)
	s.expect(form, task.StepCheck, task.Succeeded)
	last := s.hub.Push(branchOf(form), "test.txt", "theirs\n")
	s.expect(form, task.StepPublish, task.Conflicted, "someone else pushed", "test.txt")
	s.handBack(form, "test.txt", "both\n")
	s.expect(form, task.StepPublish, task.Succeeded)

	fixture.Git(t, s.hub.Bare, "merge-base", "--is-ancestor", last, branchOf(form))
	if got := s.filesOn(branchOf(form)); got != "README.md early.txt form.txt late.txt test.txt" {
		t.Errorf("the pull request has %s", got)
	}
	s.mentions(s.hub.Pulls()[0].Body, form.Checked.Commit[:7])
}

func TestADeclinedPushMakesTheTaskStuck(t *testing.T) {
	rig.Slow(t)
	s := newScene(t)
	form := s.approved("form")
	hook := filepath.Join(s.hub.Bare, "hooks", "pre-receive")
	fixture.Write(t, hook, "#!/bin/sh\necho 'commits must be signed'; exit 1\n")
	fixture.Must(t, os.Chmod(hook, 0o755))
	s.expect(form, task.StepPublish, task.Blocked, "commits must be signed")
	s.mentions(form.Why.String(), "handoff task retry form")
}

func TestARunsOwnBranchIsPushedAsTheBase(t *testing.T) {
	rig.Slow(t)
	s := newScene(t)
	fixture.Git(t, s.run.Root, "branch", "night")
	s.run.Options.Onto = "night"
	s.published("form")
	if base := s.hub.Pulls()[0].Base; base != "night" || s.filesOn(base) != "README.md" {
		t.Errorf("the base %s has %s", base, s.filesOn(base))
	}
}

func TestWorkThatCameAfterTheMergeIsKept(t *testing.T) {
	s := newScene(t)
	form := s.published("form")
	s.hub.FailJob(form.Checked.Commit, 5, "lint", "")
	s.expect(form, task.StepFollowPull, task.Commented)
	s.hub.Merge(1)
	s.handBack(form, "late.txt", "ours\n")
	s.expect(form, task.StepPublish, task.Succeeded)
	s.expect(form, task.StepFollowPull, task.Succeeded)
	s.expect(form, task.StepCleanUp, task.Succeeded, "its work is on the branch handoff/form")
	fixture.Git(t, s.run.Root, "cat-file", "-e", "handoff/form:late.txt")
	if pulls := s.hub.Pulls(); len(pulls) != 1 {
		t.Errorf("the hub has %+v", pulls)
	}
}

func TestReadyNamesWhatIsMissing(t *testing.T) {
	s := newScene(t)
	refuses := func(words ...string) {
		t.Helper()
		err := Ready(t.Context(), s.run.Root)
		if err == nil {
			t.Fatalf("there is no refusal with %q", words)
		}
		s.mentions(err.Error()+" "+fault.Of(err).Hint, words...)
	}
	fixture.Must(t, Ready(t.Context(), s.run.Root))
	t.Setenv("GH_TOKEN", "expired")
	refuses("not logged in", "gh auth login")
	t.Setenv("GH_TOKEN", "")
	refuses("not logged in", "gh auth login")
	t.Setenv("GH_TOKEN", hub.Token)
	fixture.Git(t, s.run.Root, "remote", "set-url", "origin", s.hub.Bare)
	refuses("this repository is on GitHub")
	fixture.Must(t, os.Remove(filepath.Join(filepath.SplitList(os.Getenv("PATH"))[0], "gh")))
	refuses("gh is not installed")
	fixture.Git(t, s.run.Root, "remote", "remove", "origin")
	refuses("git remote add origin")
}
