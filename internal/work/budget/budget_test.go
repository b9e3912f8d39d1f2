package budget

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// scene is a run whose workers each make requests of 1,000 tokens. No courier counts them.
type scene struct {
	t       *testing.T
	service *delivery.Service
	view    task.View
	written map[string]string
}

func newScene(t *testing.T, budget, taskBudget int64, workers ...string) *scene {
	fixture.Slow(t)
	t.Parallel()
	service, err := delivery.Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	fixture.Must(t, err)
	t.Cleanup(func() { fixture.Must(t, service.DB.Close()) })
	began := time.Now().Add(-time.Minute)
	run := &task.Run{Scope: "shop", Began: began, Budget: task.Amount{Tokens: budget}, TaskBudget: task.Amount{Tokens: taskBudget}}
	s := &scene{t: t, service: service, view: task.View{Run: run}, written: map[string]string{}}
	for _, name := range workers {
		s.view.Tasks = append(s.view.Tasks, &task.Task{ID: name, Scope: "shop", Key: name, Run: 1, State: task.Working,
			Stage: task.StageWork, Started: began, Worker: task.Seat{Name: name}})
		a := &team.Agent{Scope: "shop", Name: name, Client: "claude", State: team.Busy,
			Session: client.Session{ID: name, Transcript: service.Home.Path(name + ".jsonl")}}
		fixture.Must(t, errors.Join(team.Save(service.DB, a), usage.Follow(service.DB, a)))
	}
	s.observe()
	return s
}

// observe saves the run as it is, and looks at it as the scheduler does.
func (s *scene) observe() (facts task.Facts) {
	fixture.Must(s.t, s.service.DB.Write(func(tx store.Q) error {
		return errors.Join(task.SaveRun(tx, s.view.Run), task.Save(tx, s.view.Tasks...))
	}))
	fixture.Must(s.t, Observe(s.t.Context(), s.service, s.view, &facts))
	return facts
}

func (s *scene) agent(name string) *team.Agent {
	a, err := team.Get(s.service.DB, "shop", name)
	fixture.Must(s.t, err)
	return a
}

// request records an answer twice, as a stream of two blocks is.
func (s *scene) request(name string) {
	line := fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"id":"%s-%d","model":"m","usage":{"input_tokens":1000}}}`+"\n",
		time.Now().Add(time.Second).Format(time.RFC3339Nano), name, len(s.written[name]))
	s.written[name] += line + line
	fixture.Write(s.t, s.agent(name).Session.Transcript, s.written[name])
}

// hook returns what a hook answers, or "" if it lets the agent go on.
func (s *scene) hook(name string, e client.Event) string {
	out, _, err := AtHook(s.t.Context(), s.service, s.agent(name), e)
	fixture.Must(s.t, err)
	return string(out.Stdout)
}

func (s *scene) isStoppedAfterTool(name string) bool {
	s.request(name)
	return strings.Contains(s.hook(name, client.Event{Kind: client.ToolsDone}), `"continue":false`)
}

func TestAHookCountsWhatAllAgentsHaveJustUsed(t *testing.T) {
	s := newScene(t, 3000, 0, "a", "b")
	if s.isStoppedAfterTool("a") || s.isStoppedAfterTool("b") {
		t.Fatal("an agent is stopped below the budget")
	}
	if !s.isStoppedAfterTool("a") || s.agent("a").State != team.Idle {
		t.Fatalf("at the budget it is %s", s.agent("a").State)
	}
	if facts := s.observe(); facts.RunSpent.Tokens != 3000 || facts.Spent["a"].Tokens != 2000 || s.agent("b").Pause.Reason == "" {
		t.Fatalf("the facts are %+v, and the other agent's pause is %+v", facts, s.agent("b").Pause)
	}
	s.view.Run.Budget.Tokens = 9000
	if s.observe(); s.agent("a").Pause.Reason != "" || s.isStoppedAfterTool("a") {
		t.Error("a raised budget still stops it")
	}
}

func TestATasksBudgetStopsOnlyItsOwnAgent(t *testing.T) {
	s := newScene(t, 0, 2000, "a", "b")
	s.request("a")
	if !s.isStoppedAfterTool("a") || s.isStoppedAfterTool("b") {
		t.Error("the wrong agent is stopped")
	}
}

func TestOnlyThePersonsPromptsGoThroughAtTheLimit(t *testing.T) {
	s := newScene(t, 1000, 0, "a")
	s.request("a")
	if answer := s.hook("a", client.Event{Kind: client.Prompted, Human: true}); answer != "" {
		t.Errorf("the person's prompt gets %s", answer)
	}
	if answer := s.hook("a", client.Event{Kind: client.Prompted}); !strings.Contains(answer, `"block"`) {
		t.Errorf("the news of a finished subagent gets %q", answer)
	}
}

func TestTheEndOfARunLeavesNothingPaused(t *testing.T) {
	s := newScene(t, 1000, 0, "a")
	s.isStoppedAfterTool("a")
	s.view.Tasks = nil
	if s.observe(); s.agent("a").Pause.Reason != "" || AnyIsSet(s.service.Home) {
		t.Error("the budget outlasts its run")
	}
}

func TestAnAgentThatNoHookStopsIsEndedUnlessItIsThePersonsOwn(t *testing.T) {
	s := newScene(t, 1000, 0, "ours", "theirs")
	s.view.Tasks[1].Borrowed = true
	processes := map[string]*exec.Cmd{}
	for _, name := range []string{"ours", "theirs"} {
		cmd := exec.CommandContext(t.Context(), "sleep", "600")
		fixture.Must(t, cmd.Start())
		info, _ := proc.Get(cmd.Process.Pid)
		a := s.agent(name)
		a.Process, processes[name] = info.ID, cmd
		fixture.Must(t, team.Save(s.service.DB, a))
		for range strayRequests {
			s.request(name)
		}
	}
	s.observe()
	if err := processes["ours"].Wait(); err == nil || !s.agent("theirs").Process.Alive() {
		t.Errorf("ours ended with %v, and theirs lives: %t", err, s.agent("theirs").Process.Alive())
	}
}
