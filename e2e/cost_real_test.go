package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/rig"
)

// perRequest is what the scripted model serves for each request.
const perRequest = 1005

func (c *crew) cost(flags ...string) (report usage.Report) {
	c.T.Helper()
	c.Handoff(append([]string{"cost", "--json"}, flags...)...).JSON(&report)
	return report
}

// countsAllBut waits until the courier has counted exactly what the model has served, but for some requests.
func (c *crew) countsAllBut(isLeftOut rig.Match) int64 {
	c.T.Helper()
	var served, counted int64
	db := c.store()
	isEqual := rig.Poll(func() bool {
		served = perRequest * int64(len(slices.DeleteFunc(c.Model.All(), isLeftOut)))
		total, err := usage.OfScope(db, nil, "shop")
		counted = total.Tokens
		return err == nil && counted == served
	})
	if !isEqual {
		c.T.Fatalf("%d tokens were served, and %d counted", served, counted)
	}
	c.T.Logf("%d tokens counted, of %d requests in all", counted, len(c.Model.All()))
	return counted
}

// isUnrecorded matches the requests of which a client's transcripts say nothing. The manual lists them.
func isUnrecorded(r rig.Request) bool {
	isCompaction := strings.Contains(strings.ToLower(r.New), "summary")
	switch r.Client {
	case rig.Claude:
		return !r.Main || strings.Contains(r.New, "create a detailed summary")
	case rig.Gemini:
		return !r.Main
	}
	return !r.Main && !isCompaction
}

func delegates(client rig.Client, prompt string) rig.Reply {
	return map[rig.Client]rig.Reply{
		rig.Claude:  rig.Call("Agent", arguments{"description": "An errand", "prompt": prompt}),
		rig.Codex:   rig.Call("multi_agent_v1.spawn_agent", arguments{"message": prompt}),
		rig.Gemini:  rig.Call("invoke_agent", arguments{"agent_name": "generalist", "prompt": prompt}),
		rig.Copilot: rig.Call("task", arguments{"name": "errand", "prompt": prompt, "agent_type": "general-purpose", "description": "An errand"}),
	}[client]
}

func TestTokensCountOnceThroughASubagentACompactionAndAResume(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		if client == rig.Gemini {
			c.Handoff("setup", "--yes").OK()
		}
		c.start("impl=" + string(client) + map[rig.Client]string{rig.Gemini: " --yolo", rig.Copilot: " --allow-all"}[client])
		finish := rig.Say("errand done")
		if client == rig.Gemini {
			finish = rig.Call("complete_task", arguments{"result": "errand done"})
		}
		c.Model.On(rig.Has("delegate this"), delegates(client, "run along"))
		c.Model.On(rig.Has("run along"), rig.Shell("echo step-$((1+1))"))
		c.Model.On(rig.Has("step-2"), finish)
		c.reaches(c.send("impl", "delegate this"), "read")
		c.Model.Wait(rig.Has("step-2"))
		c.becomes("impl", "idle")
		c.countsAllBut(isUnrecorded)

		if client == rig.Claude || client == rig.Codex {
			c.pane("impl").Submit("/compact")
			c.pane("impl").WaitFor("ompacted")
		}
		c.reaches(c.send("impl", "after the compaction"), "read")
		c.becomes("impl", "idle")
		c.countsAllBut(isUnrecorded)

		a, err := team.Get(c.store(), "shop", "impl")
		if err != nil {
			t.Fatal(err)
		}
		c.pane("impl").Close()
		c.Eventually("the client to end", func() bool { return !a.Process.Alive() })
		c.Handoff("restore").OK()
		c.reaches(c.send("impl", "after the resume"), "read")
		c.mentions(c.Model.Wait(rig.Has("after the resume")).Text, "after the compaction")
		c.becomes("impl", "idle")
		counted := c.countsAllBut(isUnrecorded)
		if rows := c.cost().Rows; len(rows) != 1 || rows[0].Name != "impl" || rows[0].Tokens != counted {
			t.Errorf("of %d tokens, cost shows %+v", counted, rows)
		}
	}, rig.Claude, rig.Codex, rig.Gemini, rig.Copilot)
}

func TestATasksTokensCountThroughAFailoverAndAReview(t *testing.T) {
	c := newCartRun(newCrew(t, rig.With(rig.Claude, rig.Codex)), rig.Codex)
	before := c.countsAllBut(isUnrecorded)
	c.Model.On(rig.From(rig.Claude).Has(toWorker), rig.Shell("echo step-$((1+1))"))
	c.Model.Always(rig.From(rig.Claude), rig.Limit(time.Now().Add(time.Hour)))
	c.finishesOn(rig.From(rig.Codex).Has(toWorker))
	// The reviewer's last words are never served, since the task may close before its client has recorded them.
	c.Model.On(rig.Has(toReviewer), rig.Shell("handoff verdict approve"), rig.Say("Never said").Held(c.Model.Gate()))
	c.do("--client", "claude", "--client", "codex", "--review", "codex")
	c.lands(task.EventDied)

	review := c.Model.Wait(rig.Has(toReviewer))
	wasRefused := rig.From(rig.Claude).And(rig.After(c.Model.Wait(rig.From(rig.Claude).Has(toWorker))))
	wasHeld := rig.Session(review.Session).And(rig.After(review))
	counted := c.countsAllBut(func(r rig.Request) bool { return isUnrecorded(r) || wasRefused(r) || wasHeld(r) }) - before
	var listed []task.Summary
	c.Handoff("task", "list", "--all", "--json").JSON(&listed)
	if byTask := c.cost("--by", "task").Rows; listed[0].Tokens != counted || byTask[0].Name != "cart" || byTask[0].Tokens != counted {
		t.Errorf("of %d tokens, the task has %d, and cost shows %+v", counted, listed[0].Tokens, byTask)
	}
}

// worksOn has the model answer with 200 tool calls, one after the other, and returns what makes it stop.
func (c cartRun) worksOn(match rig.Match) (stop func()) {
	var calls atomic.Int32
	return c.Model.Always(match, rig.Compute(func(rig.Request) rig.Reply {
		if n := calls.Add(1); n <= 200 {
			return rig.Shell(fmt.Sprintf("echo again %d", n))
		}
		return rig.Say("That was all.")
	}))
}

// stopsAt runs the task until its budget of eight requests is reached, and checks the overshoot.
func (c cartRun) stopsAt(client rig.Client, running int) {
	c.T.Helper()
	const budget = 8 * perRequest
	before := len(c.Model.Requests(rig.Any))
	c.do("--client", string(client), "--review", "none", "--budget", fmt.Sprint(budget))
	c.waitsFor("the run's budget is reached")
	c.Eventually("the worker to stop", func() bool { return c.worker().State == team.Idle || !c.worker().Process.Alive() })
	c.mentions(c.Handoff("do", "--wait").Exits(1).String(), "the run's budget is reached", "--budget MORE")
	made := len(c.Model.Requests(rig.Any)) - before
	c.T.Logf("%d requests under a budget of %d", made, budget/perRequest)
	if over := made - budget/perRequest; over < 0 || over > 2*running {
		c.T.Errorf("it made %d requests under a budget of %d", made, budget/perRequest)
	}
}

// onEveryWorker runs a test on each of the four clients, set up so that a task can start on it.
func onEveryWorker(t *testing.T, test func(t *testing.T, c cartRun, client rig.Client)) {
	onEach(t, func(t *testing.T, crew *crew, client rig.Client) {
		c := newCartRun(crew, client)
		c.trustLanes(client)
		c.Write("~/.handoffrc", `{"tasks": {"allow": ["echo"]}}`)
		c.Handoff("cost").OK() // This makes the store.
		test(t, c, client)
	}, rig.Claude, rig.Codex, rig.Gemini, rig.Copilot)
}

func TestATurnOf200ToolCallsStopsAtItsBudget(t *testing.T) {
	onEveryWorker(t, func(t *testing.T, c cartRun, client rig.Client) {
		c.Model.On(rig.Has(toWorker), c.writes("half.txt"))
		stop := c.worksOn(func(r rig.Request) bool { return len(r.Results) > 0 })
		c.stopsAt(client, 1)

		stop()
		c.finishesOn(rig.Has("was interrupted"))
		c.Handoff("do", "--yes", "--budget", "1M").OK()
		c.lands(task.EventAsks, task.EventDied, task.EventReminded)
		if !c.Exists("half.txt") || c.task().Attempts != 1 {
			t.Errorf("its work was not kept, or it took %d attempts", c.task().Attempts)
		}
	})
}

func TestASubagentStopsAtTheBudgetToo(t *testing.T) {
	onEveryWorker(t, func(_ *testing.T, c cartRun, client rig.Client) {
		c.Model.On(rig.Has(toWorker), delegates(client, "run along"))
		c.worksOn(rig.Any)
		c.stopsAt(client, 2)
		isSubagents := func(r rig.Request) bool {
			return !strings.Contains(r.Text, toWorker) && strings.Contains(r.Text, "run along")
		}
		c.Model.Wait(isSubagents)
	})
}

func TestABudgetEndsNoClientThatHoldsADraft(t *testing.T) {
	c := newCartRun(newCrew(t, rig.With(rig.Codex)), rig.Codex)
	gate := c.Model.Gate()
	c.Model.On(rig.Has(toWorker), rig.Shell("echo the last step").Tokens(50_000).Held(gate))
	c.do("--client", "codex", "--review", "none", "--budget", "20k")
	gate.Wait()
	pane, worker := c.pane("cart"), c.worker()
	pane.Type("half a thought")
	pane.WaitFor("half a thought")
	gate.Open()
	c.waitsFor("budget is reached")
	c.Eventually("the hook to hold the turn", func() bool { return c.worker().Pause.Reason != "" })
	pane.Type(", and more")
	pane.WaitFor("half a thought, and more")

	pane.Keys("C-u")
	c.Eventually("the client to end", func() bool { return !worker.Process.Alive() })
	if later := c.Model.Requests(rig.Has("the last step")); len(later) > 0 {
		t.Error("it made another request")
	}
}

func TestEachClientsOwnReportOfItsWindowIsHeard(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		if client == rig.Claude {
			c.Subscribe()
		}
		c.start("impl=" + string(client))
		c.Model.Always(rig.Any, rig.Say("ok").WindowUsed(85, time.Now().Add(time.Hour)))
		c.reaches(c.send("impl", "hello"), "read")
		c.Eventually("the window to be known", func() bool { return usage.WindowUsed(c.home(), time.Now())[string(client)] == 85 })

		run := cartRun{c}
		run.do("--client", string(client), "--review", "none", "--quota", "80")
		run.waitsFor("usage limit")
		c.Handoff("do", "--yes", "--quota", "90").OK()
		c.Eventually("the task to start", func() bool { return run.task().State == task.Working })
	}, rig.Claude, rig.Codex)
}
