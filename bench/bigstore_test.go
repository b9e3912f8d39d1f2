//go:build bench

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

const (
	bigAgents = 100
	bigTasks  = 10_000
	// Each request takes 10 kB of a transcript, so the agents and the tasks have 500 MB each.
	requestsOfAgent = 500
	requestsOfTask  = 5
	// bigSpan is the time over which all of that has happened.
	bigSpan = 30 * 24 * time.Hour
)

// bigStore returns a World whose scope has 100 agents and 10,000 finished tasks, with 1 GB of transcripts already read.
func bigStore(t *testing.T) *rig.World {
	w := emptyStore(t)
	h := home.Home{Dir: w.StateDir()}
	db, err := store.Open(h)
	fixture.Must(t, err)
	defer db.Close()
	began := time.Now().Add(-bigSpan - time.Hour)
	var transcribed []*team.Agent
	current := map[string]bool{}
	fixture.Must(t, db.Write(func(tx store.Q) error {
		for i := range bigAgents {
			a := transcribedAgent(w, fmt.Sprint("w", i), requestsOfAgent, began, bigSpan/requestsOfAgent)
			transcribed, current[a.Session.ID] = append(transcribed, a), true
			fixture.Must(t, team.Save(tx, a))
		}
		run := &task.Run{Scope: "shop", Root: w.Repo, Began: began, Ended: began.Add(bigSpan)}
		fixture.Must(t, task.SaveRun(tx, run))
		for i := range bigTasks {
			done := finishedTask(i, run, began.Add(time.Duration(i)*(bigSpan/bigTasks)))
			transcribed = append(transcribed, transcribedAgent(w, done.Key, requestsOfTask, done.Started, time.Second))
			fixture.Must(t, task.Save(tx, done))
		}
		return nil
	}))
	for _, a := range transcribed {
		fixture.Must(t, usage.Follow(db, a))
	}
	fixture.Must(t, usage.Collect(t.Context(), h, db, "shop"))
	fixture.Must(t, usage.Retire(db, time.Now().Add(time.Hour), current))
	total, err := usage.OfScope(db, nil, "shop")
	if want := int64(bigAgents*requestsOfAgent + bigTasks*requestsOfTask); err != nil || total.Requests != want {
		t.Fatalf("%d of %d requests were counted: %v", total.Requests, want, err)
	}
	return w
}

// emptyStore returns a World with a store and a scope, and nothing in them.
func emptyStore(t *testing.T) *rig.World {
	w := rig.New(t)
	w.Handoff("cost").OK()
	return w
}

func finishedTask(i int, run *task.Run, started time.Time) *task.Task {
	key := fmt.Sprint("task-", i)
	t := &task.Task{ID: fmt.Sprintf("t%07d", i), Scope: "shop", Key: key, Title: "Add part " + key, Body: strings.Repeat("Some words. ", 40),
		Run: run.N, Options: &run.Options, State: task.Done, Stage: task.StageClosed, Rounds: 1, Created: started, Started: started,
		Worker: task.Seat{Name: key, Client: "claude"}, Reviewer: task.Seat{Name: task.ReviewerName(key)}, Commit: strings.Repeat("a", 40)}
	t.Note(task.EventDone, "", started.Add(time.Minute))
	return t
}

// transcribedAgent returns an agent of Claude Code whose transcript has that many requests.
func transcribedAgent(w *rig.World, name string, requests int, first time.Time, apart time.Duration) *team.Agent {
	var text strings.Builder
	for i := range requests {
		text.WriteString(exchange(fmt.Sprint(name, "-", i), first.Add(time.Duration(i)*apart)))
	}
	path := w.Write("~/transcripts/"+name+".jsonl", text.String())
	fixture.Must(w.T, os.Chtimes(path, first, first.Add(time.Duration(requests)*apart)))
	return &team.Agent{Scope: "shop", Name: name, Client: "claude", State: team.Gone, Session: client.Session{ID: "of-" + name, Transcript: path}}
}

// exchange returns Claude Code's records of one request and of its tool's result.
func exchange(id string, at time.Time) string {
	const format = `{"type":"assistant","timestamp":%q,"message":{"id":"msg_%s","model":"claude-opus-5-5","content":[{"type":"text","text":%q}],` +
		`"usage":{"input_tokens":12,"cache_read_input_tokens":60000,"cache_creation_input_tokens":2500,"output_tokens":300}}}` + "\n" +
		`{"type":"user","message":{"content":[{"type":"tool_result","content":%q}]}}` + "\n"
	return fmt.Sprintf(format, at.UTC().Format(time.RFC3339Nano), id, strings.Repeat("word ", 200), strings.Repeat("a line of output ", 512))
}
