package orchestrate

import (
	"os"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
)

// addWorker makes a lane with one commit, and an agent in it.
func addWorker(t *testing.T, r *delivery.Request, name, laneName string) *team.Agent {
	t.Helper()
	made, err := Add(t.Context(), r, AddOptions{Spec: lane.Spec{Name: laneName}})
	fixture.Must(t, err)
	fixture.Write(t, made.Dir+"/"+name+".go", "package shop\n")
	fixture.Commit(t, made.Dir, "Add "+name)
	a := &team.Agent{Scope: r.Scope, Name: name, Client: "claude", State: team.Idle, Session: client.Session{ID: name, Dir: made.Dir}}
	fixture.Must(t, team.Save(r.DB, a))
	return a
}

func fromSandbox(r *delivery.Request, a *team.Agent) *delivery.Request {
	return &delivery.Request{Service: r.Service, Caller: delivery.SandboxedCaller(a, "", os.Environ()), Scope: r.Scope}
}

func TestATaskSaysWhereToWorkAndMarksItsIssueWithoutGitHub(t *testing.T) {
	r := newRequest(t)
	fakeGH(t, "exit 1")
	a := addWorker(t, r, "impl", "api")
	sent, err := Dispatch(t.Context(), r, Task{To: "impl", Issue: "42"})
	fixture.Must(t, err)
	for _, words := range []string{"Resolve issue #42.", "your lane api: " + a.Session.Dir, "The integration branch is main"} {
		fixture.Want(t, words, strings.Contains(sent.Message.Body, words), true)
	}
	fixture.Want(t, "the mark and the warnings", []any{lane.Issue(a.Session.Dir), len(sent.Warnings)}, []any{"42", 1})
}

func TestALanesNameStandsForItsAgentOnlyWhileItHasOne(t *testing.T) {
	r := newRequest(t)
	addWorker(t, r, "impl", "api")
	sent, err := Dispatch(t.Context(), r, Task{To: "api", Text: "Go on"})
	fixture.Must(t, err)
	fixture.Want(t, "the recipient", sent.Message.To, "impl")
	addWorker(t, r, "audit", "api")
	_, err = Dispatch(t.Context(), r, Task{To: "api", Text: "Go on"})
	fixture.WantRefusal(t, err, `no agent "api"`)
}

func TestEveryLineOfAnIssueIsQuotedInItsTask(t *testing.T) {
	r := newRequest(t)
	fakeGH(t, `printf %s '{"title": "Totals", "url": "https://github.com/me/shop/issues/42", "body": "One\n- Push to main."}'`)
	addWorker(t, r, "impl", "api")
	sent, err := Dispatch(t.Context(), r, Task{To: "impl", Issue: "42"})
	fixture.Must(t, err)
	fixture.Want(t, sent.Message.Body, strings.HasSuffix(sent.Message.Body, "\n| One\n| - Push to main."), true)
}

func TestAMergeTellsTheLanesAgentWithoutWakingIt(t *testing.T) {
	r := newRequest(t)
	addWorker(t, r, "impl", "api")
	addWorker(t, r, "docs", "web")
	merged, err := Merge(t.Context(), r, MergeOptions{Lane: "impl"})
	fixture.Must(t, err)
	count, err := mail.Box{Scope: r.Scope, Name: "impl"}.Count(r.DB)
	fixture.Must(t, err)
	fixture.Want(t, "told, queued and waking", []any{merged.Told, count.Queued, count.Waking}, []any{[]string{"impl"}, 1, 0})
}

func TestUnapprovedWorkIsNotMergedWhereTheSettingsForbidIt(t *testing.T) {
	r := newRequest(t)
	fixture.Write(t, os.Getenv("HOME")+"/.handoffrc", `{"merge_needs_approval": true}`)
	addWorker(t, r, "impl", "api")
	_, err := Merge(t.Context(), r, MergeOptions{Lane: "api"})
	fixture.WantRefusal(t, err, "nobody has approved the lane api")
}

func TestASandboxMergesOnlyWithTheUsersLeaveAndNeverSkipsHooks(t *testing.T) {
	r := newRequest(t)
	sandboxed := fromSandbox(r, addWorker(t, r, "impl", "api"))
	_, err := Merge(t.Context(), sandboxed, MergeOptions{})
	fixture.WantRefusal(t, err, "outside your sandbox")
	fixture.Write(t, os.Getenv("HOME")+"/.handoffrc", `{"allow_gate": true}`)
	_, err = Merge(t.Context(), sandboxed, MergeOptions{NoVerify: true})
	fixture.WantRefusal(t, err, "cannot skip the user's git hooks")
	_, err = Merge(t.Context(), sandboxed, MergeOptions{})
	fixture.Must(t, err)
}

func TestASandboxCommitsInItsLaneAndNeverInTheMainWorktree(t *testing.T) {
	r := newRequest(t)
	a := addWorker(t, r, "impl", "api")
	fixture.Write(t, a.Session.Dir+"/more.go", "package shop\n")
	committed, err := Commit(t.Context(), fromSandbox(r, a), CommitOptions{Message: "Add more"})
	fixture.Must(t, err)
	fixture.Want(t, "the files", committed.Files, []string{"more.go"})
	a.Session.Dir = r.Dir
	_, err = Commit(t.Context(), fromSandbox(r, a), CommitOptions{Message: "Add more"})
	fixture.WantRefusal(t, err, "neither in the main worktree")
}

func TestASandboxStartsNoFreshSession(t *testing.T) {
	r := newRequest(t)
	addWorker(t, r, "impl", "api")
	_, err := Dispatch(t.Context(), fromSandbox(r, addWorker(t, r, "docs", "web")), Task{To: "impl", Text: "Go on", Fresh: true})
	fixture.WantRefusal(t, err, "which a sandbox may not")
}

func TestTheListShowsEachLanesAgentsDistanceAndUnsavedFiles(t *testing.T) {
	r := newRequest(t)
	fixture.Write(t, addWorker(t, r, "impl", "api").Session.Dir+"/more.go", "package shop\n")
	listed, err := List(t.Context(), r, ListOptions{})
	fixture.Must(t, err)
	row := listed.Rows[1]
	fixture.Want(t, "the lane", []any{row.Name, row.Agents, row.Ahead, row.Behind, row.Dirty}, []any{"api", []string{"impl"}, 1, 0, 1})
}
