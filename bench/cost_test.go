//go:build bench

package bench

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/work/budget"
)

func TestCostOfABigStore(t *testing.T) {
	full, empty := bigStore(t), emptyStore(t)
	for _, c := range []struct {
		line     string
		maxRatio float64
	}{
		{"handoff cost", 3}, {"handoff cost --by task", 3}, {"handoff cost --by client", 3}, {"handoff cost --by day", 3},
		{"handoff cost --since 1d", 0}, {"handoff cost --json", 0}, // These grow with what they are asked for.
	} {
		cmd := rig.Cmd{Args: strings.Fields(c.line)}
		ours, baseline := interleave(40, command(full, cmd), command(empty, cmd))
		report(row{name: c.line + " with 100 agents, 10,000 tasks and 1 GB read: CPU, against an empty store", unit: "ms",
			ours: ours.cpu, baseline: baseline.cpu, maxRatio: c.maxRatio})
	}
}

// hookNoise is how far two medians of the same hook lie apart on a busy machine.
const hookNoise = 1.1

func TestCountingInAHook(t *testing.T) {
	plain, counted, limited := newCountedHook(t), newCountedHook(t), newCountedHook(t)
	counted.follow()
	limited.follow()
	limited.setBudget()
	ours, baseline := interleave(300, counted.run, plain.run)
	report(row{name: "hook of an agent whose tokens are counted: CPU, against one whose are not", unit: "ms",
		ours: ours.cpu, baseline: baseline.cpu, maxRatio: hookNoise})
	ours, baseline = interleave(300, limited.run, plain.run)
	report(row{name: "hook of an agent under a budget: CPU, against one whose tokens are not counted", unit: "ms",
		ours: ours.cpu, baseline: baseline.cpu, maxRatio: hookNoise})
	if total, err := usage.OfTask(limited.service.DB, nil, "shop", "limited"); err != nil || total.Requests < 299 {
		t.Fatalf("the measured hook's task has %d requests: %v", total.Requests, err)
	}
}

// countedHook is the tool hook of an agent whose transcript gains a request before each call.
// The test does the courier's counting itself, between the calls, so that each hook finds exactly one unread request.
type countedHook struct {
	world   *rig.World
	service *delivery.Service
	call    func() sample
}

func newCountedHook(t *testing.T) *countedHook {
	w := rig.New(t)
	w.Setenv("HANDOFF_COURIER", "off")
	service, err := delivery.Open(home.Home{Dir: w.StateDir(), Drop: w.Path("~/drop")})
	fixture.Must(t, err)
	t.Cleanup(func() { fixture.Must(t, service.DB.Close()) })
	return &countedHook{world: w, service: service, call: command(w, enrolledToolHook(w))}
}

func (h *countedHook) follow() {
	a, err := team.Get(h.service.DB, "shop", "impl")
	fixture.Must(h.world.T, err)
	fixture.Must(h.world.T, usage.Follow(h.service.DB, a))
}

func (h *countedHook) setBudget() {
	t := h.world.T
	run := &task.Run{Scope: "shop", Began: time.Now(), Budget: task.Amount{USD: 1000}}
	working := &task.Task{ID: "limited", Scope: "shop", Key: "impl", Run: 1, State: task.Working, Stage: task.StageWork,
		Started: time.Now(), Worker: task.Seat{Name: "impl"}, Options: &run.Options}
	fixture.Must(t, h.service.DB.Write(func(tx store.Q) error { return errors.Join(task.SaveRun(tx, run), task.Save(tx, working)) }))
	fixture.Must(t, budget.Observe(t.Context(), h.service, task.View{Run: run, Tasks: []*task.Task{working}}, &task.Facts{}))
}

func (h *countedHook) run() sample {
	t := h.world.T
	fixture.Must(t, usage.Collect(t.Context(), h.service.Home, h.service.DB, "shop"))
	f, err := os.OpenFile(h.world.Path("~/transcript.jsonl"), os.O_WRONLY|os.O_APPEND, 0)
	fixture.Must(t, err)
	_, err = f.WriteString(exchange(rand.Text(), time.Now()))
	fixture.Must(t, errors.Join(err, f.Close()))
	return h.call()
}
