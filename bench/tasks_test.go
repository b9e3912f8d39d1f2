//go:build bench

package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// doPlan returns the command that has stand-ins work a plan to its end. Each runs a script, and hands back.
func doPlan(w *rig.World, plan, script string, flags ...string) rig.Cmd {
	w.Program("work", script+"\nhandoff handback 'It is in.'")
	rules := w.Write("~/worker.json", `[{"when": "That is the task", "run": ["work"]}]`)
	return rig.Cmd{Args: append([]string{"handoff", "do", "--yes", "--wait", "--plan", w.Write("~/PLAN.md", plan),
		"--client", "stand-in --rules " + rules, "--review", "none", "--gate", "test -f README.md"}, flags...)}
}

// Ours lasts from the moment at which main moves until the next worker has its task and acts on it.
func TestFromALandingToTheNextLaunch(t *testing.T) {
	const tasks = 15
	w := rig.New(t)
	plan := "- [ ] Add a part (id: part0)\n"
	for i := 1; i <= tasks; i++ {
		plan += fmt.Sprintf("- [ ] Add part %d (id: part%[1]d) (after: part%d)\n", i, i-1)
	}
	command(w, doPlan(w, plan, `touch ~/began-$HANDOFF_TASK; touch -r ~/shop/.git/refs/heads/main ~/landed-$HANDOFF_TASK; echo >$HANDOFF_TASK`))()
	changed := func(path string) time.Time {
		info, err := os.Stat(w.Path(path))
		fixture.Must(t, err)
		return info.ModTime()
	}
	var ours, bare []float64
	for i := 1; i <= tasks; i++ {
		ours = append(ours, ms(changed(fmt.Sprint("~/began-part", i)).Sub(changed(fmt.Sprint("~/landed-part", i)))))
		const launch = `git worktree add -q -b "$0" "../$0" && tmux new-window -d -c ~/"$0" "tmux wait-for -S $0" \; wait-for "$0"`
		bare = append(bare, command(w, rig.Cmd{Args: []string{"sh", "-c", launch, fmt.Sprint("bare", i)}})().wall)
	}
	report(row{name: "from a task's landing to the launch of the next, against bare git and tmux", unit: "ms",
		ours: median(ours), baseline: median(bare), maxExtra: 1000})
}

// One task waits for an answer, one for the person's verdict, and one for both of them.
func TestAWaitingRun(t *testing.T) {
	w := rig.New(t, rig.With(rig.Claude))
	w.Model.On(rig.Has("That is the task tax"), rig.Shell("handoff send user --type question 'Which tax?'"), rig.Say("I wait."))
	w.Model.On(rig.Has("That is the task cart"), rig.Call("Write", map[string]any{"file_path": w.Path("~/shop_cart/cart.txt"), "content": "a cart"}),
		rig.Shell("handoff handback 'It is in.'"), rig.Say("Handed back."))
	plan := w.Write("~/PLAN.md", "- [ ] Add tax (id: tax)\n- [ ] Add the cart (id: cart)\n- [ ] Add the form (after: tax, cart)\n")
	w.Handoff("do", "--yes", "--wait", "--plan", plan, "--client", "claude", "--review", "me").Exits(1)
	idle(w, "tax")
	idle(w, "cart")
	var courier struct{ PID int }
	w.Handoff("courier", "status", "--json").JSON(&courier)
	w.Observe(courier.PID, 5*time.Second) // The last turns are still being proved and counted.

	before := len(w.Model.All())
	cpu, _ := w.Observe(courier.PID, 30*time.Second)
	report(row{name: "courier of a waiting run: CPU over 30 s", unit: "%", ours: cpu, max: 0.1})
	db, err := store.Peek(home.Home{Dir: w.StateDir()}, rig.Patience)
	fixture.Must(t, err)
	defer db.Close()
	run, err := task.LastRun(db, "shop")
	fixture.Must(t, err)
	cpu, _ = w.Observe(run.Keeper.PID, 15*time.Second)
	report(row{name: "keeper of a waiting run: CPU over 15 s", unit: "%", ours: cpu, max: 0.1})
	requests := len(w.Model.All()) - before
	report(row{name: "model requests of a waiting run in 45 s", ours: float64(requests)})
	if requests > 0 {
		t.Errorf("a waiting run made %d model requests", requests)
	}
}

func TestTaskListAfterTenThousandTasks(t *testing.T) {
	full, empty := emptyStore(t), emptyStore(t)
	db, err := store.Open(home.Home{Dir: full.StateDir()})
	fixture.Must(t, err)
	fixture.Must(t, db.Write(func(tx store.Q) error {
		run := &task.Run{Scope: "shop", Root: full.Repo, Began: time.Now().Add(-bigSpan), Ended: time.Now()}
		fixture.Must(t, task.SaveRun(tx, run))
		for i := range bigTasks {
			fixture.Must(t, task.Save(tx, finishedTask(i, run, run.Began)))
		}
		return nil
	}))
	fixture.Must(t, db.Close())
	var all []task.Summary
	if full.Handoff("task", "list", "--all", "--json").JSON(&all); len(all) != bigTasks {
		t.Fatalf("the store has %d tasks", len(all))
	}
	list := rig.Cmd{Args: []string{"handoff", "task", "list"}}
	ours, baseline := interleave(200, command(full, list), command(empty, list))
	report(row{name: "task list with 10,000 finished tasks: CPU, against an empty store", unit: "ms", ours: ours.cpu, baseline: baseline.cpu, maxRatio: 1.2})
}
