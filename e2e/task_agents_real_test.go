package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/rig"
)

// The words by which the scripted model knows the message of a worker and that of a reviewer.
const (
	toWorker   = "which the user has given you"
	toReviewer = "Review the task cart"
)

// cartRun is a run of the one task cart on real clients, for a person who has allowed their clients nothing.
type cartRun struct{ *crew }

func newCartRun(c *crew, clients ...rig.Client) cartRun {
	c.T.Helper()
	c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
	if slices.Contains(clients, rig.Codex) { // The person trusts its hooks, once.
		c.start("once=codex")
		c.Handoff("remove", "once").OK()
	}
	return cartRun{c}
}

// trustLanes does what a person must do once before Gemini CLI works in a new lane without a dialog.
func (c cartRun) trustLanes(client rig.Client) {
	if client == rig.Gemini {
		c.TrustFolder("..")
		c.Handoff("setup", "--yes").OK()
	}
}

func onEachWorker(t *testing.T, test func(t *testing.T, c cartRun, client rig.Client)) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) { test(t, newCartRun(c, client), client) }, rig.Claude, rig.Codex)
}

func (c cartRun) do(flags ...string) rig.Result {
	c.T.Helper()
	plan := c.Write("~/plan.md", "Prices are in cents.\n\n- [ ] Build the cart (id: cart)\n")
	result := c.Handoff(append([]string{"do", "--yes", "--plan", plan, "--gate", "test -f cart.txt", "--red-base"}, flags...)...)
	result.OK()
	return result
}

func (c cartRun) task() *task.Task {
	c.T.Helper()
	t, err := task.Find(c.store(), "shop", "cart")
	if err != nil {
		c.T.Fatal(err)
	}
	return t
}

// events returns the texts of the task's events of one kind.
func (c cartRun) events(kind task.EventKind) (texts []string) {
	c.T.Helper()
	history, err := task.History(c.store(), c.task().ID)
	if err != nil {
		c.T.Fatal(err)
	}
	for _, e := range history {
		if e.Kind == kind {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

func (c cartRun) worker() *team.Agent {
	c.T.Helper()
	a, err := team.Get(c.store(), "shop", "cart")
	if err != nil || a == nil {
		c.T.Fatalf("there is no worker: %v", err)
	}
	return a
}

func (c cartRun) waitsFor(reason string) {
	c.T.Helper()
	c.Eventually("the task to say "+reason, func() bool { return strings.Contains(c.task().Why.String(), reason) })
}

// lands waits until the task is done and closed, and checks that it never had one of these events.
func (c cartRun) lands(without ...task.EventKind) {
	c.T.Helper()
	c.Eventually("the task to close", func() bool { return !c.task().IsActive() })
	if t := c.task(); t.State != task.Done || !c.Exists("cart.txt") {
		c.T.Fatalf("the task is %s: %s", t.State, t.Why)
	}
	for _, kind := range append(without, task.EventError) {
		if texts := c.events(kind); len(texts) > 0 {
			c.T.Errorf("it has the event %s: %q", kind, texts)
		}
	}
}

// writes is the model's edit of a file in the folder of the task, by its client's own tool.
func (c cartRun) writes(file string) rig.Reply {
	path := c.Path("../shop_cart/" + file)
	return rig.Compute(func(r rig.Request) rig.Reply {
		switch r.Client {
		case rig.Codex:
			return rig.Shell("echo a cart > " + file)
		case rig.Gemini:
			return rig.Call("write_file", map[string]any{"file_path": path, "content": "a cart\n"})
		case rig.Copilot:
			return rig.Call("create", map[string]any{"path": path, "file_text": "a cart\n"})
		}
		return rig.Call("Write", map[string]any{"file_path": path, "content": "a cart\n"})
	})
}

// finishesOn scripts a worker that does the task once it is given a text.
func (c cartRun) finishesOn(match rig.Match) {
	c.Model.On(match, c.writes("cart.txt"), rig.Shell("handoff handback 'The cart is in'"), rig.Say("Handed back."))
}

// unsandboxed is a command that the model wants to run with the person's rights.
func unsandboxed(client rig.Client, command string) rig.Reply {
	switch client {
	case rig.Codex:
		return rig.Call("exec_command", map[string]any{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "May I?"})
	case rig.Claude:
		return rig.Call("Bash", map[string]any{"command": command, "dangerouslyDisableSandbox": true})
	}
	return rig.Shell(command)
}

func TestATaskRaisesNoDialogOnAnyClient(t *testing.T) {
	onEach(t, func(t *testing.T, crew *crew, client rig.Client) {
		c := newCartRun(crew, client)
		c.trustLanes(client)
		c.Write("~/.handoffrc", `{"tasks": {"allow": ["migrate up"]}}`)
		c.Program("migrate", `touch "$HOME/migrated-$1"`)
		c.Model.OnWithin(toWorker, rig.Has(toWorker), c.writes("cart.txt"),
			unsandboxed(client, "migrate down"), unsandboxed(client, "migrate up"),
			rig.Shell("handoff verdict approve"), rig.Shell("handoff gate"), rig.Shell("handoff send user 'on my way'"),
			rig.Shell("handoff handback <<'END'\nThe cart is in: {\"cents\": true}\nEND"))
		c.Model.On(rig.From(rig.Gemini).Has("not as a here-document"), rig.Shell(`handoff handback 'The cart is in: {"cents": true}'`))
		c.Model.OnWithin(toReviewer, rig.Has(toReviewer), c.writes("mine.txt"), rig.Shell("touch mine-too.txt"),
			rig.Shell("handoff handback 'Mine'"), rig.Shell("handoff verdict changes 'It needs a total'"))
		c.Model.OnWithin(toWorker, rig.Has("| It needs a total").And(rig.Has("asks for changes")), c.writes("total.txt"),
			rig.Shell("handoff handback 'Now with a total'"))
		c.Model.On(rig.Has("Earlier findings"), rig.Shell("handoff verdict approve"))
		lacks(t, "what do says", c.do("--client", string(client), "--review", string(client)).String(), "does not trust")

		c.Eventually("the second round", func() bool { return c.task().Rounds == 2 })
		c.lands(task.EventAsks, task.EventReminded, task.EventDied)
		c.mentions(c.Model.Wait(rig.Has(toWorker)).New, "Build the cart", "Prices are in cents")
		c.mentions(c.Model.Wait(rig.Has(toReviewer)).New, "+a cart", `{"cents": true}`)
		for _, refusal := range []string{"you cannot judge it", "only its worker hands it back"} {
			c.Model.Wait(rig.Has(refusal))
		}
		c.logged("on my way")
		for path, want := range map[string]bool{
			"total.txt": true, "~/migrated-up": true, "~/migrated-down": false, "mine.txt": false, "mine-too.txt": false,
		} {
			if c.Exists(path) != want {
				t.Errorf("%s exists: %t", path, !want)
			}
		}
		if client != rig.Gemini { // Its policy refuses, and tells no hook.
			c.mentions(c.Handoff("task", "show", "cart").OK(), "`migrate down`", `"allow": ["migrate up","migrate down"]`)
		}
		if left := c.Tmux("list-windows", "-a", "-F", "#{window_name}"); strings.Contains(left, "cart") || len(c.storedTeam()) > 0 {
			t.Errorf("the windows are %q, and the agents %v", left, c.storedTeam())
		}
	}, rig.Claude, rig.Codex, rig.Gemini, rig.Copilot)
}

func TestAWorkerRunsCommandsInClaudesSandbox(t *testing.T) {
	c := newCartRun(newCrew(t, rig.With(rig.Claude)))
	for _, program := range []string{"bwrap", "socat"} {
		if err := os.Symlink(rig.Tool(t, program), c.Bin+"/"+program); err != nil {
			t.Fatal(err)
		}
	}
	c.Program("generate", `echo a cart > cart.txt; touch "$HOME/outside"`)
	c.Model.On(rig.Has(toWorker), rig.Shell("generate"), rig.Shell("generate; handoff handback 'The cart is in'"), rig.Say("Handed back."))
	c.do("--client", "claude", "--review", "none")
	c.lands(task.EventAsks, task.EventRefused, task.EventReminded)
	if changed := c.Git("diff", "--name-only", c.task().Lane.Base, "HEAD"); strings.TrimSpace(changed) != "cart.txt" || c.Exists("~/outside") {
		t.Errorf("it landed %q, and wrote outside its lane: %t", changed, c.Exists("~/outside"))
	}
}

func TestWithoutASandboxAWorkerChangesOnlyItsLane(t *testing.T) {
	c := newCartRun(newCrew(t, rig.With(rig.Claude)))
	c.commitIn(".", "old.txt", "old\n")
	kept := c.Write("~/kept.txt", "kept\n")
	c.Model.On(rig.Has(toWorker), rig.Shell("rm "+kept), rig.Shell("cp old.txt ../copy.txt"), c.writes("../written.txt"),
		rig.Shell("mv old.txt cart.txt"), rig.Shell("handoff handback 'The cart is in'"), rig.Say("Handed back."))
	c.do("--client", "claude", "--review", "none")
	c.Model.Wait(rig.Has("is handed back"))
	if !c.Exists(kept) || c.Exists("~/copy.txt") || c.Exists("~/written.txt") || len(c.events(task.EventRefused)) != 3 {
		t.Fatalf("it reached outside its lane, or was refused %q", c.events(task.EventRefused))
	}
	c.lands(task.EventAsks)
}

func TestASubagentOfAWorkerRaisesNoDialog(t *testing.T) {
	c := newCartRun(newCrew(t, rig.With(rig.Claude)))
	c.Program("migrate", `touch "$HOME/migrated"`)
	errand := rig.Call("Agent", map[string]any{"description": "Migrate", "prompt": "an errand", "run_in_background": false})
	c.Model.On(rig.Has(toWorker), errand)
	c.Model.On(rig.Has("an errand"), rig.Shell("migrate down"))
	c.do("--client", "claude", "--review", "none")
	c.Model.Wait(rig.Has("has been denied"))
	c.mentions(strings.Join(c.events(task.EventRefused), "\n"), "migrate down")
}

func TestAWorkerThatDiesGoesOnInItsConversation(t *testing.T) {
	onEachWorker(t, func(t *testing.T, c cartRun, client rig.Client) {
		gate := c.Model.Gate()
		c.Model.On(rig.Has(toWorker), rig.Shell("echo the first step"), rig.Say("Never said").Held(gate))
		c.finishesOn(rig.Has("was interrupted"))
		c.do("--client", string(client), "--review", "none")
		gate.Wait()
		old := c.worker()
		c.Eventually("the step to be on disk", func() bool { return strings.Contains(c.Read(old.Session.Transcript), "the first step") })
		if err := killProcess(old.Process.PID); err != nil {
			t.Fatal(err)
		}

		resumed := c.Model.Wait(rig.Has("was interrupted"))
		c.mentions(resumed.Text, "the first step")
		c.occurs(resumed.Text, toWorker, 1)
		c.lands(task.EventAsks)
		if deaths := c.events(task.EventDied); len(deaths) != 1 || c.task().Attempts != 1 {
			t.Errorf("it died %d times, in %d attempts", len(deaths), c.task().Attempts)
		}
	})
}

func TestAWorkerThatLosesTmuxComesBackOnceAndLeavesNothingRunning(t *testing.T) {
	c := newCartRun(newCrew(t, rig.With(rig.Claude)))
	c.Write("~/.handoffrc", `{"tasks": {"allow": ["migrate up"]}}`)
	c.Program("migrate", `setsid sh -c 'trap "" TERM; echo "$$ $HANDOFF_PORT" > "$HOME/$0"; exec sleep 600' "$2" >/dev/null 2>&1 &`)
	server := func(name string) proc.ID {
		var pid, port int
		c.Eventually("the server "+name, func() bool {
			data, _ := os.ReadFile(c.Path("~/" + name))
			n, _ := fmt.Sscan(string(data), &pid, &port)
			return n == 2
		})
		p, _ := proc.Get(pid)
		return p.ID
	}
	before, after := c.Model.Gate(), c.Model.Gate()
	c.Model.On(rig.Has(toWorker), rig.Shell("migrate up first"), rig.Say("Never said").Held(before))
	c.Model.On(rig.Has("was interrupted"), rig.Shell("migrate up second"), c.writes("cart.txt").Held(after),
		rig.Shell("handoff handback 'The cart is in'"), rig.Say("Handed back."))
	c.do("--client", "claude", "--review", "none")
	before.Wait()
	first := server("first")
	theirs := c.Start(rig.Cmd{Args: []string{"sleep", "600"}, Dir: c.task().Lane.Dir})
	c.Tmux("kill-server")

	after.Wait()
	second := server("second")
	c.Handoff("restore").OK()
	c.occurs(c.Tmux("list-panes", "-a", "-F", "#{@handoff_label} #{window_active}"), "cart", 1)
	c.mentions(c.Tmux("list-panes", "-a", "-F", "#{@handoff_label} #{window_active}"), "cart 0", "control 1")
	if first.Alive() || !second.Alive() {
		t.Errorf("the first session's server runs: %t, and the second's: %t", first.Alive(), second.Alive())
	}
	after.Open()
	c.Eventually("the second server to end", func() bool { return !second.Alive() })
	if theirs.Done() || c.task().State != task.Done {
		t.Errorf("the person's own process was ended, or the task is %s", c.task().State)
	}
}

// A process that has ended cannot wake at the reset, so the test need not wait for that.
func TestAnotherClientTakesOverALimitedWorker(t *testing.T) {
	t.Parallel()
	limits := map[string]struct {
		first, second rig.Client
		reply         rig.Reply
	}{
		"five hours": {rig.Claude, rig.Codex, rig.SubscriptionLimit(rig.FiveHours, time.Now().Add(2*time.Hour))},
		"a week":     {rig.Claude, rig.Codex, rig.SubscriptionLimit(rig.Week, time.Now().Add(72*time.Hour))},
		"codex":      {rig.Codex, rig.Claude, rig.Limit(time.Now().Add(2 * time.Hour))},
	}
	for name, limit := range limits {
		t.Run(name, func(t *testing.T) {
			c := newCartRun(newCrew(t, rig.With(rig.Claude, rig.Codex)), rig.Codex)
			if limit.first == rig.Claude {
				c.Subscribe()
			}
			hit, successor := c.Model.Gate(), c.Model.Gate()
			c.Model.On(rig.From(limit.first).Has(toWorker), c.writes("half.txt"))
			c.Model.Always(rig.From(limit.first), limit.reply.Held(hit))
			c.Model.On(rig.From(limit.second).Has(toWorker), c.writes("cart.txt").Held(successor),
				rig.Shell("handoff handback 'The cart is in'"), rig.Say("Handed back."))
			c.do("--client", string(limit.first), "--client", string(limit.second), "--review", "none")
			hit.Wait()
			old := c.worker()
			hit.Open()

			successor.Wait()
			c.mentions(c.Model.Wait(rig.From(limit.second).Has(toWorker)).Text, "go on from the document", "half.txt", "Build the cart")
			if old.Process.Alive() {
				t.Error("the lane has two workers")
			}
			successor.Open()
			c.lands(task.EventAsks, task.EventDied)
			if !c.Exists("half.txt") || len(c.events(task.EventLimited)) != 1 {
				t.Errorf("the first half was lost, or the limits are %q", c.events(task.EventLimited))
			}
			lacks(t, "the person's mail", c.Handoff("inbox").String(), "usage limit", "has exited")
		})
	}
}

func TestALimitedWorkerWithNoOtherClientGoesOnAtTheReset(t *testing.T) {
	c := newCartRun(newCrew(t, rig.With(rig.Codex)), rig.Codex)
	c.Model.On(rig.Has(toWorker), rig.Shell("echo the first step"),
		rig.Compute(func(rig.Request) rig.Reply { return rig.Limit(time.Now().Add(6 * time.Second)) }))
	c.finishesOn(rig.Has("has now ended"))
	c.do("--client", "codex", "--review", "none")
	c.waitsFor("usage limit")
	c.lands(task.EventDied, task.EventReminded)
	if limits := c.events(task.EventLimited); len(limits) != 1 || c.task().Attempts != 1 {
		t.Errorf("the limits are %q, in %d attempts", limits, c.task().Attempts)
	}
}

func TestASuccessorTakesOverAWorkerWhoseContextIsFull(t *testing.T) {
	onEachWorker(t, func(t *testing.T, c cartRun, client rig.Client) {
		nearlyFull := map[rig.Client]int{rig.Claude: 870_000, rig.Codex: 225_000}[client]
		c.Model.On(rig.Has(toWorker), c.writes("half.txt"), rig.Say("The first half is in.").Tokens(nearlyFull))
		c.finishesOn(rig.Has("was interrupted"))
		c.do("--client", string(client), "--review", "none")
		successor := c.Model.Wait(rig.Has("was interrupted"))
		c.mentions(successor.Text, "go on from the document", "The first half is in", "Build the cart")
		c.lands(task.EventAsks, task.EventDied, task.EventReminded)
		if c.task().Attempts != 2 {
			t.Errorf("it took %d attempts", c.task().Attempts)
		}
	})
}

func TestAWorkersQuestionShowsOnItsTask(t *testing.T) {
	onEachWorker(t, func(t *testing.T, c cartRun, client rig.Client) {
		c.Model.On(rig.Has(toWorker), rig.Shell("handoff send user --type question 'Tax before the discount?'"), rig.Say("I wait."))
		c.finishesOn(rig.Has("After it."))
		c.do("--client", string(client), "--review", "none")
		c.waitsFor("asks: Tax before the discount?; run `handoff reply ")
		c.becomes("cart", "idle")
		c.Handoff("reply", strings.Fields(c.task().Why.Command)[2], "After it.").OK()
		c.lands(task.EventReminded)
	})
}

func TestAWorkersDialogIsLeftToThePerson(t *testing.T) {
	c := newCartRun(newCrew(t, rig.With(rig.Claude)))
	options := []any{map[string]any{"label": "Before", "description": "early"}, map[string]any{"label": "After", "description": "late"}}
	question := map[string]any{"question": "Tax before the discount?", "header": "Tax", "multiSelect": false, "options": options}
	c.Model.On(rig.Has(toWorker), rig.Call("AskUserQuestion", map[string]any{"questions": []any{question}}),
		c.writes("cart.txt"), rig.Shell("handoff handback 'The cart is in'"), rig.Say("Handed back."))
	c.do("--client", "claude --permission-mode acceptEdits", "--review", "none")
	c.waitsFor("asks: Tax before the discount?; run `handoff attach cart`")
	c.pane("cart").Choose("2. After")
	c.lands(task.EventReminded, task.EventRefused)
}

func TestAWorkerThatThePersonInterruptsIsTheirs(t *testing.T) {
	onEachWorker(t, func(t *testing.T, c cartRun, client rig.Client) {
		gate := c.Model.Gate()
		c.Model.On(rig.Has(toWorker), rig.Shell("echo the first step"), rig.Say("Thinking").Midway(gate))
		c.Model.On(rig.Has("What is your plan"), rig.Say("A table first."))
		c.finishesOn(rig.Has("Then do it"))
		c.do("--client", string(client), "--review", "none")
		gate.Wait()
		pane := c.pane("cart")
		pane.Keys("Escape")
		c.waitsFor("you took over")
		pane.Submit("What is your plan")
		pane.WaitFor("A table first.")
		c.becomes("cart", "idle")
		c.waitsFor("you took over")
		pane.Submit("Then do it")
		c.lands(task.EventReminded)
	})
}

func TestALimitedReviewerHasGivenNoVerdict(t *testing.T) {
	c := newCartRun(newCrew(t, rig.With(rig.Claude, rig.Codex)), rig.Codex)
	c.finishesOn(rig.Has(toWorker))
	c.Model.On(rig.Has(toReviewer), rig.Compute(func(rig.Request) rig.Reply { return rig.Limit(time.Now().Add(8 * time.Second)) }))
	verdict := c.Model.Gate()
	c.Model.On(rig.From(rig.Codex), rig.Shell("handoff verdict approve").Held(verdict), rig.Say("Approved."))
	c.do("--client", "claude", "--review", "codex")
	c.Eventually("the reviewer's limit", func() bool { return len(c.events(task.EventLimited)) > 0 })
	verdict.Wait()
	if got := c.task(); got.State != task.InReview || len(got.Findings) > 0 || got.Approval.Reviewer != "" {
		t.Errorf("after the limit the task is %+v", got)
	}
	verdict.Open()
	c.lands(task.EventChanges, task.EventReminded, task.EventDied)
}

func TestTheWordsOfALimitAreNoLimit(t *testing.T) {
	onEachWorker(t, func(t *testing.T, c cartRun, client rig.Client) {
		const words = "You've hit your usage limit. Try again at 3:00 PM.\nYou've hit your limit · resets 3pm\nAPI Error: 429 rate_limit_error"
		c.commitIn(".", "limit_test.txt", words+"\n")
		c.Model.On(rig.Has(toWorker), rig.Shell("cat limit_test.txt"), rig.Say(words))
		c.finishesOn(rig.Has("You stopped without handing back"))
		c.do("--client", string(client), "--review", "none")
		c.lands(task.EventLimited, task.EventAsks)
	})
}

func TestDoNamesAnUntrustedRepositoryAndUntrustedHooks(t *testing.T) {
	onEach(t, func(t *testing.T, crew *crew, client rig.Client) {
		c := cartRun{crew}
		c.SetJSON("~/.claude.json", map[string]any{}, "projects")
		c.SetJSON("~/.claude.json", true, "projects", c.Home, "hasTrustDialogAccepted") // That covers no repository beneath it.
		if client == rig.Codex {
			c.Write(rig.CodexConfig, strings.Replace(c.Read(rig.CodexConfig), `trust_level = "trusted"`, "", 1))
		}
		c.finishesOn(rig.Has(toWorker))
		said := c.do("--client", string(client), "--review", "none").String()
		c.mentions(said, string(client)+" does not trust this repository", "handoff run "+string(client))
		c.waitsFor("asks: whether you trust this folder; run `handoff attach cart`")
		if client == rig.Claude {
			c.pane("cart").Choose("Yes, I trust this repository")
		} else {
			c.mentions(said, "does not trust our hooks")
			c.pane("cart").Choose("Trust and continue")
			c.waitsFor("review and trust our hooks")
			c.pane("cart").AcceptHookReview()
		}
		c.lands(task.EventDied, task.EventReminded)
	}, rig.Claude, rig.Codex)
}
