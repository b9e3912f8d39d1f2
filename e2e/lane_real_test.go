package e2e

import (
	"fmt"
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestOrchestratorRunsThreeWorkers(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Codex))
	c.Write("~/.handoffrc", `{"gate": "test -s price"}`)
	c.commitIn(".", "price", "10\n")
	c.Write(".git/hooks/pre-commit", "#!/bin/sh\necho \"$PWD\" >> ~/hooked\n")
	c.Run("chmod", "+x", ".git/hooks/pre-commit").OK()
	settings := c.Read(rig.ClaudeSettings)
	team := []string{"--worktrees", "lead=claude", "ann=claude", "bob=claude", "cy=codex"}
	started := c.Handoff(append([]string{"start", "--detach"}, team...)...)
	c.mentions(started.Exits(0).Stderr, "cy: its sandbox forbids .git", "asks you to approve", "review new hooks")
	c.pane("cy").AcceptHookReview()
	for _, name := range []string{"lead", "ann", "bob", "cy"} {
		c.ready(name)
	}
	of := func(name string) rig.Match { return rig.Session(c.agent(name).Session) }
	lead := of("lead")
	work := map[string]string{
		"ann": "echo 11 > price && git commit -qam 'Raise the price'",
		"bob": "echo 9 > price", // and never commits
		"cy":  "echo code > coupon && git add coupon; handoff lane commit -m 'Add a coupon' && handoff merge",
	}
	gates := map[string]*rig.Gate{}
	for name, command := range work {
		gates[name] = c.Model.Gate()
		c.Model.On(of(name).Has("job of "+name), rig.Compute(func(r rig.Request) rig.Reply {
			return rig.Shell(fmt.Sprintf("%s; handoff reply %s '%s has finished'", command, idIn(r, "task"), name)).Held(gates[name])
		}))
	}
	c.Model.On(lead.Has("hand it out"), rig.Shell("handoff dispatch ann 'job of ann' && handoff dispatch bob 'job of bob' && handoff dispatch cy 'job of cy'"), rig.Say("handed out"))
	c.Model.On(lead.Has("cy has finished"), rig.Shell("handoff conflicts"), rig.Compute(func(r rig.Request) rig.Reply {
		if !strings.Contains(r.New, "conflict  ann and bob: price") {
			return rig.Say("I see no conflict")
		}
		return rig.Shell("handoff merge cy && handoff merge ann && handoff sync").Held(gates["lead"])
	}))
	gates["lead"] = c.Model.Gate()
	c.pane("lead").Submit("hand it out")
	c.pane("lead").WaitFor("handed out")
	// Each report finds the orchestrator idle, and must wake it.
	for _, name := range []string{"ann", "bob", "cy"} {
		c.becomes("lead", "idle")
		gates[name].Open()
		c.Model.Wait(lead.Has(name + " has finished"))
		c.becomes(name, "idle")
	}
	gates["lead"].Open()

	c.mentions(c.Model.Wait(lead.Has("Merged cy into main")).New, "Merged ann into main", "`test -s price` passed", "ann: updated", "bob: dirty (price)", "cy: updated")
	if got := c.Read("price") + c.Read("coupon") + c.Read("~/shop_cy/price") + c.Read("~/shop_bob/price"); got != "11\ncode\n11\n9\n" {
		t.Errorf("the files hold %q", got)
	}
	codex := c.Model.Latest(rig.From(rig.Codex)).Text
	c.mentions(codex, "index.lock", "Committed", "the user has not allowed that")
	if hooked := c.Read("~/hooked"); strings.Contains(hooked, "shop_cy") {
		t.Errorf("a hook ran for the sandbox: %s", hooked)
	}
	c.once("cy", "Your lane cy was merged into main", "Your lane cy was brought up to main")

	// Both clients have the skills, and neither a lane nor the user's settings show it.
	for _, skill := range []string{"orchestrate-panes", "pane-inbox", "send-to-pane", "merge-to-develop", "sync-panes-with-develop", "focus-worktree"} {
		c.mentions(string(c.Model.Latest(lead).Raw), skill)
		c.mentions(codex, skill)
	}
	_, path, _ := strings.Cut(codex, "fits the task, read ")
	path, _, _ = strings.Cut(path, "NAME")
	c.Model.On(rig.Has("use the skill"), rig.Shell("cat "+path+"merge-to-develop/SKILL.md"))
	c.send("cy", "use the skill")
	c.Model.WaitFor(rig.Codex, "# Land a lane")
	if status := c.Git("-C", c.Path("~/shop_cy"), "status", "--porcelain", "--ignored"); status != "" || c.Read(rig.ClaudeSettings) != settings {
		t.Errorf("the lane or the settings were changed: %s", status)
	}

	// With the user's leave, the sandbox merges through the gate.
	c.Write("~/.handoffrc", `{"gate": "test -s price", "allow_gate": true}`)
	c.becomes("cy", "idle")
	c.Model.On(rig.Has("land it yourself"), rig.Shell("echo more >> coupon; handoff lane commit -m 'Add another' && handoff merge"))
	c.send("cy", "land it yourself")
	c.Model.WaitFor(rig.Codex, "1 commit, 1 file; `test -s price` passed")
	c.mentions(c.Read("coupon"), "more")
}

func TestNativeMessageSettlesTheAnswer(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("lead=claude", "ann=claude")
	native := func(to, text string) rig.Reply {
		return rig.Call("SendMessage", map[string]any{"to": to, "message": text, "summary": "A report"})
	}
	c.Model.On(rig.Has("hand it out"), rig.Shell("handoff dispatch ann 'count the stock'"))
	c.Model.On(rig.Session(c.agent("ann").Session).Has("count the stock"), native("nobody", "a lost word"), native("lead", "seven crates"))
	c.pane("lead").Submit("hand it out")

	answer, task := c.logged("seven crates"), c.logged("count the stock")
	if answer.From != "ann" || answer.To != "lead" || answer.ReplyTo != task.ID || answer.Label != "SendMessage" || task.State != "done" {
		t.Errorf("task %+v, answer %+v", task, answer)
	}
	c.Model.Wait(rig.Session(c.agent("lead").Session).Has("seven crates"))
	c.becomes("ann", "idle")
	c.once("lead", "seven crates")
	if all := c.log(); len(all) != 3 {
		t.Errorf("the log should hold the task, the answer and the last word: %+v", all)
	}

	// A native message names its sender by a socket, and that is where a model replies.
	_, socket, _ := strings.Cut(c.Model.Wait(rig.Session(c.agent("lead").Session).Has("seven crates")).New, `from="`)
	socket, _, _ = strings.Cut(socket, `"`)
	c.Model.On(rig.Has("write back"), native(socket, "and the barrels?"))
	c.send("lead", "write back")
	if note := c.logged("and the barrels?"); note.To != "ann" || note.Type != "note" || note.State != "read" {
		t.Errorf("by way of %s: %+v", socket, note)
	}
}
