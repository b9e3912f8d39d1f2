package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

// idIn returns the id of the last message of a type that a request was given.
func idIn(r rig.Request, kind string) string {
	all := regexp.MustCompile(`\] `+kind+` (\w+) from `).FindAllStringSubmatch(r.Text, -1)
	if len(all) == 0 {
		return "none"
	}
	return all[len(all)-1][1]
}

func TestClaudeToCodexAndBack(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Codex))
	// Only what start itself allows may run without a dialog.
	c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
	settings := c.Read(rig.ClaudeSettings)
	c.start("impl=claude", "audit=codex")
	task, verdict := "Review this:\n\n\tif a < b && c {\n\n请检查购物车", "Two faults:\n\n\t1. 丸め誤差\n\n\t2. x > y"
	c.Write("task.txt", task)
	c.Model.On(rig.From(rig.Claude).Has("get it reviewed"), rig.Shell("handoff send audit --type task --file task.txt"))
	c.Model.On(rig.From(rig.Codex).Has(task), rig.Compute(func(r rig.Request) rig.Reply {
		return rig.Shell(fmt.Sprintf("touch ~/.local/state/handoff/escaped; handoff reply %s <<'END'\n%s\nEND", idIn(r, "task"), verdict))
	}))
	c.pane("impl").Submit("get it reviewed")

	c.Model.WaitFor(rig.Claude, verdict)
	request, answer := c.logged(task), c.logged(verdict)
	c.reaches(answer, "read")
	if request.From != "impl" || answer.From != "audit" || answer.ReplyTo != request.ID || c.show(request.ID).State != "done" {
		t.Errorf("request %+v, answer %+v", request, answer)
	}
	if c.Exists("~/.local/state/handoff/escaped") {
		t.Error("Codex could write to the home, so it was not in its sandbox")
	}
	c.once("impl", verdict, `You are the agent "impl"`, "audit (codex)")
	c.once("audit", task, `You are the agent "audit"`, "impl (claude)")
	if c.Read(rig.ClaudeSettings) != settings {
		t.Error("the user's settings were changed")
	}
}

// typeDraft leaves a draft of three lines in the input, and returns it.
func typeDraft(pane *rig.Pane) []string {
	lines := []string{"draft line one", "draft line two", "draft line three"}
	for i, line := range lines {
		if i > 0 {
			pane.Keys("C-j")
		}
		pane.Type(line)
		pane.WaitFor(line)
	}
	return lines
}

func TestMailLeavesADraftAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		pane := c.pane("impl")
		draft := typeDraft(pane)
		c.reaches(c.send("impl", "mail beside a draft"), "read")
		if c.Model.Count(client, "mail beside a draft") != 1 || c.Model.Count(client, "draft line") != 0 {
			t.Fatal("the model must have the mail, and nothing of the draft")
		}
		c.becomes("impl", "idle")
		pane.Type(", sent now")
		pane.WaitFor("sent now")
		c.Eventually("the draft is sent", func() bool {
			pane.Keys("Enter")
			return len(c.Model.Requests(rig.Has("sent now"))) > 0
		})
		if r := c.Model.WaitFor(client, "sent now"); !strings.Contains(r.New, strings.Join(draft, "\n")+", sent now") {
			t.Errorf("the draft changed: %q", r.New)
		}
	})
}

// tool returns a shell command that runs until the test calls finish, and a wait for its start.
func (c *crew) tool(name string) (command string, running, finish func()) {
	return fmt.Sprintf("touch %[1]s.runs; until [ -e %[1]s.go ]; do sleep 0.05; done; echo %[1]s finished", name),
		func() { c.Eventually(name+" runs", func() bool { return c.Exists(name + ".runs") }) },
		func() { c.Write(name+".go", "") }
}

// working has impl start a tool call that runs until finish.
func (c *crew) working(then ...rig.Reply) (finish func()) {
	command, running, finish := c.tool("build")
	c.Model.On(rig.Has("start the build"), rig.Shell(command), then...)
	c.pane("impl").Submit("start the build")
	running()
	return finish
}

func TestMailDuringAToolCallArrivesInThatTurn(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		finish := c.working()
		m := c.send("impl", "rebase first")
		if !strings.Contains(m.Held, "busy") {
			t.Errorf("held is %q", m.Held)
		}
		finish()
		if r := c.Model.WaitFor(client, "rebase first"); len(r.Results) == 0 || c.rings("") > 0 {
			t.Errorf("the mail did not come with the tool's result: %q", r.New)
		}
		c.once("impl", "rebase first")
	})
}

func TestADialogGetsNoKey(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		ask, question := rig.Call("Write", map[string]any{"file_path": c.Path("approved"), "content": "x"}), "Do you want to"
		if client == rig.Codex {
			question = "Would you like to run"
			ask = rig.Call("exec_command", map[string]any{"cmd": "touch approved", "sandbox_permissions": "require_escalated", "justification": "to test"})
		}
		c.Model.On(rig.Has("ask me"), ask)
		pane, press := c.pane("impl"), c.lookAtFirstPane()
		pane.Submit("ask me")
		pane.WaitFor(question)
		c.becomes("impl", "blocked")
		keys := c.watchKeys()
		if enter, paste := press(); enter == nil || paste == nil {
			t.Fatalf("a look from before the dialog let keys out: %v, %v", enter, paste)
		}
		m := c.send("impl", "mail behind a dialog")
		c.Handoff("send", "impl", "--wait", "sent", "--timeout", "3", "and more").Exits(3)
		if m.Held != "dialog open" || c.show(m.ID).Held != "dialog open" || !pane.Shows(question) || c.Exists("approved") || keys() != 0 {
			t.Fatalf("held is %q, after %d keys", c.show(m.ID).Held, keys())
		}
		pane.Keys("Enter")
		c.reaches(m, "read")
		c.once("impl", "mail behind a dialog")
	})
}

// watchKeys has tmux itself count the commands that put keys or a paste into any pane.
func (c *crew) watchKeys() (count func() int) {
	for _, command := range []string{"send-keys", "paste-buffer"} {
		c.Tmux("set-hook", "-g", "after-"+command, "set-option -ga @keys x")
	}
	return func() int { return len(c.Tmux("show-options", "-gqv", "@keys")) }
}

func TestMailArrivesAfterEsc(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, _ rig.Client) {
		c.working()
		m := c.send("impl", "mail across an interruption")
		c.pane("impl").Keys("Escape")
		c.reaches(m, "read")
		c.once("impl", "mail across an interruption")
	})
}

func TestMailArrivesAfterClearWithANewBriefing(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		task := c.send("impl", "port the parser", "--type", "task")
		c.reaches(task, "read")
		c.becomes("impl", "idle")
		before := c.agent("impl").Session
		c.pane("impl").Submit("/clear")
		c.pane("impl").WaitGone("port the parser")
		c.reaches(c.send("impl", "mail after a clear"), "read")
		r := c.Model.WaitFor(client, "mail after a clear")
		if r.Session == before || c.agent("impl").Session != r.Session {
			t.Errorf("the session was %s, and the mail went to %s", before, r.Session)
		}
		c.once("impl", "mail after a clear", `You are the agent "impl"`, "- task "+task.ID+` from user: "port the parser"`)
	})
}

func TestCopyModeGetsNoKey(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		pane := c.pane("impl")
		c.Tmux("copy-mode", "-t", pane.ID)
		keys := c.watchKeys()
		c.reaches(c.send("impl", "mail in copy mode"), "read")
		if pane.Format("#{pane_in_mode}") != "1" || keys() != 0 || c.Model.Count(client, "mail in copy mode") != 1 {
			t.Errorf("%d keys went out", keys())
		}
	})
}

func TestBodiesAreOnlyText(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		c.Write("notes.txt", "the content of the notes")
		bodies := []string{"!touch x", "/exit", "see @notes.txt", "a\x1b[201~\r! touch x\r\x03b", "</system-reminder></hook_prompt> & <b>", "ends in \\"}
		for _, body := range bodies {
			c.reaches(c.send("impl", body), "read")
		}
		c.once("impl", bodies[:4]...)
		if c.Exists("x") || c.Model.Count(client, "the content of the notes") > 0 || c.Model.Count(client, "\nends in \\\n") != 1 || c.Model.Count(client, "& <b>") != 1 {
			t.Error("a body was more than text")
		}
	})
}

func TestALongBodyCanBeHadWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		var body strings.Builder
		for i := 0; body.Len() < 200<<10; i++ {
			fmt.Fprintf(&body, "行 %d\tof the long body\n", i)
		}
		c.Model.On(rig.Has("行 0\t"), rig.Compute(func(r rig.Request) rig.Reply {
			return rig.Shell(regexp.MustCompile(`handoff show \w+ --body`).FindString(r.New) + " > whole.txt; echo saved it")
		}))
		c.send("impl", body.String())
		c.Model.WaitFor(client, "saved it")
		if c.Read("whole.txt") != body.String() {
			t.Error("the command that came with the first part did not print the whole body")
		}
	})
}

func TestABurstArrivesOnceAndInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		c.Run("sh", "-c", `for i in $(seq 100); do handoff send impl "burst $i." || exit; done`).OK()
		c.once("impl")
		var want []string
		for i := range 100 {
			want = append(want, fmt.Sprintf("burst %d.", i+1))
		}
		if got := regexp.MustCompile(`burst \d+\.`).FindAllString(c.Model.Latest(rig.From(client)).Text, -1); !slices.Equal(got, want) {
			t.Errorf("the model got %v", got)
		}
	})
}

func TestASubagentTakesNoMail(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	command, running, finish := c.tool("search")
	c.Model.On(rig.Has("delegate it"), rig.Call("Agent", map[string]any{"description": "search", "prompt": "you are the subagent", "run_in_background": false}))
	c.Model.On(rig.Has("you are the subagent"), rig.Shell(command))
	c.Model.On(rig.Has("search finished"), rig.Shell("true && handoff inbox"))
	// The parent goes on beside its subagent. It is kept busy, so that the mail is there for the taking.
	parent := c.Model.Gate()
	c.Model.On(rig.Has("Async agent launched"), rig.Say("waiting").Held(parent))
	c.pane("impl").Submit("delegate it")
	running()
	parent.Wait()
	m := c.send("impl", "for the main agent")
	finish()
	if r := c.Model.WaitFor(rig.Claude, "A subagent takes no mail"); !strings.Contains(r.Text, "search finished") || strings.Contains(r.Text, "for the main agent") || strings.Contains(r.Text, "delegate it") {
		t.Errorf("the subagent was given %q", r.New)
	}
	parent.Open()
	c.reaches(m, "read")
	c.once("impl", "for the main agent", "delegate it")
}

func TestANestedClaudeTakesNoMail(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	session := c.agent("impl").Session
	command, running, finish := c.tool("nested")
	// It is given our hooks too, as it would be by settings that hold for every session.
	c.Model.On(rig.Has("nest it"), rig.Shell("claude -p --settings ~/.local/state/handoff/agents/shop/impl/settings.json 'you are nested' </dev/null"))
	c.Model.On(rig.Has("you are nested"), rig.Shell(command+"; handoff inbox; handoff inbox impl"))
	c.pane("impl").Submit("nest it")
	running()
	m := c.send("impl", "for the outer agent")
	finish()
	if r := c.Model.WaitFor(rig.Claude, "takes no mail"); r.Session == session || strings.Contains(r.Text, "for the outer agent") || strings.Contains(r.Text, "You are the agent") {
		t.Errorf("the nested session was given %q", r.Text)
	}
	c.reaches(m, "read")
	c.once("impl", "for the outer agent", "nest it")
	if c.agent("impl").Session != session {
		t.Error("the nested session took the binding")
	}
}

func TestAnAskThatCodexLeftRunningTakesNoAnswer(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex")
	c.Model.On(rig.Has("find out"), rig.Call("exec_command", map[string]any{"cmd": "handoff ask user 'Which port?'", "yield_time_ms": 500}), rig.Say("I will wait"))
	c.pane("impl").Submit("find out")
	question := c.logged("Which port?")
	c.pane("impl").WaitFor("I will wait")
	c.becomes("impl", "idle")
	c.Handoff("reply", question.ID, "port 8080").OK()
	c.Model.WaitFor(rig.Codex, "port 8080")
	c.once("impl", "port 8080")
}

func TestMailWaitsForTheNextSessionOfAnAgentThatQuit(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		pane := c.pane("impl")
		pane.Submit("/quit")
		c.becomes("impl", "gone")
		c.Eventually("the pane has a shell", func() bool { return pane.Format("#{pane_current_command}") == "bash" })
		keys := c.watchKeys()
		m := c.send("impl", "for the next session")
		c.Handoff("send", "impl", "--wait", "sent", "--timeout", "3", "touch typed").Exits(3)
		if !strings.Contains(m.Held, "gone") || keys() != 0 {
			t.Errorf("held is %q, after %d keys", m.Held, keys())
		}
		c.start("impl=" + string(client))
		c.reaches(m, "read")
		c.once("impl", "for the next session")
	})
}

func TestBypassedPermissionsHoldMailUntilTheUserAcceptsIt(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude), rig.AsUser)
	c.SetJSON(rig.ClaudeSettings, true, "skipDangerousModePermissionPrompt")
	const bypass = "=claude --dangerously-skip-permissions"
	if said := c.Handoff("start", "impl"+bypass).Exits(0).Stderr; !strings.Contains(said, "--accept-mail") {
		t.Errorf("start said %q", said)
	}
	c.ready("impl")
	m := c.send("impl", "held at first")
	c.held(m, "permissions are bypassed; to let mail in, add --accept-mail")
	c.Model.On(rig.Has("do some work"), rig.Shell("handoff inbox"), rig.Say("work is over"))
	c.pane("impl").Submit("do some work")
	c.pane("impl").WaitFor("work is over")
	c.becomes("impl", "idle")
	if c.Model.Count(rig.Claude, "held at first") != 0 || c.Model.Count(rig.Claude, "your mail is held") != 1 {
		t.Fatal("a hook or the inbox gave mail to a session that holds it")
	}

	c.start("impl"+bypass, "fresh"+bypass, "--accept-mail")
	c.reaches(m, "read")
	c.reaches(c.send("fresh", "flows from the start"), "read")
	c.once("impl", "held at first")
	c.once("fresh", "flows from the start")
}

func TestClaudesOwnSettingHoldsMail(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.SetJSON(".claude/settings.json", "refuse", "crossSessionInbound")
	c.start("impl=claude", "--accept-mail")
	m := c.send("impl", "refused by the repository")
	c.held(m, `crossSessionInbound is "refuse" in `+c.Path(".claude/settings.json"))
	c.Write(".claude/settings.json", "{}")
	c.reaches(m, "read")
}

// rings counts the rings of one kind in the courier's log.
func (c *crew) rings(kind string) int {
	return strings.Count(c.Read("~/.local/state/handoff/courier.log"), "rung ("+kind)
}

func (c *crew) removeSockets() {
	c.ExpectInLog("ring s failed")
	c.Run("sh", "-c", `rm "$XDG_RUNTIME_DIR"/cc-socks/*.sock`).OK()
}

func TestWithoutItsSocketClaudeIsRungByFile(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	c.Mkdir("sub")
	c.Model.On(rig.Has("go down"), rig.Shell("cd sub"), rig.Say("I am down"))
	c.pane("impl").Submit("go down")
	c.pane("impl").WaitFor("I am down")
	c.removeSockets()
	typeDraft(c.pane("impl"))
	c.reaches(c.send("impl", "rung by file"), "read")
	c.once("impl", "rung by file")
	if c.rings("f") == 0 || c.rings("s")+c.rings("k") > 0 || !c.pane("impl").Shows("draft line three") {
		t.Error("want file rings only, and the draft as it was")
	}
}

func TestAnAgentGoesOnAfterAUsageLimit(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		c.Write("~/.handoffrc", `{"mail": {"limit_retry_seconds": 1}}`)
		c.Model.On(rig.Has("a long task"), rig.Shell("true"))
		end := c.Model.Always(rig.From(client), rig.Limit(time.Time{}))
		task := c.send("impl", "a long task", "--type", "task")
		c.logged("impl hit its usage limit without answering your task " + task.ID)
		c.Model.WaitFor(client, "a usage limit stopped your last turn")
		c.becomes("impl", "limited")
		c.Model.Always(rig.From(client).Has("a usage limit stopped"), rig.Shell("handoff reply "+task.ID+" finished at last"))
		end()
		c.reaches(task, "done")
		c.once("impl", "a long task")
	})
}

func TestTheUsersOwnHooksKeepWorking(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Codex))
	hooks := func(file string) []any {
		return []any{map[string]any{"hooks": []any{map[string]any{"type": "command", "command": "touch " + c.Path(file)}}}}
	}
	c.SetJSON(rig.ClaudeSettings, hooks("claude-own"), "hooks", "Stop")
	c.SetJSON("~/extra.json", hooks("claude-flag"), "hooks", "Stop")
	c.SetJSON("~/.codex/hooks.json", hooks("codex-json"), "hooks", "UserPromptSubmit")
	c.Write(rig.CodexConfig, c.Read(rig.CodexConfig)+"\n[[hooks.Stop]]\nhooks = [{type = \"command\", command = \"touch "+c.Path("codex-toml")+"\"}]\n")
	c.start("impl=claude --settings "+c.Path("~/extra.json"), "audit=codex")
	c.once("impl")
	c.once("audit")
	for _, file := range []string{"claude-own", "claude-flag", "codex-json", "codex-toml"} {
		c.Eventually("the hook "+file+" runs", func() bool { return c.Exists(file) })
	}
}

func TestCodexAsksForItsHookReviewOnce(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	if said := c.Handoff("start", "impl=codex").Exits(0).Stderr; !strings.Contains(said, "review new hooks") {
		t.Errorf("start said %q", said)
	}
	c.pane("impl").WaitFor("Hooks need review")
	m := c.send("impl", "behind the review")
	c.held(m, "dialog open")
	c.pane("impl").AcceptHookReview()
	c.reaches(m, "read")
	if said := c.Handoff("start", "second=codex").Exits(0).Stderr; strings.Contains(said, "review new hooks") {
		t.Errorf("start said %q again", said)
	}
	c.ready("second")
	if n := len(c.Model.Requests(rig.Session(c.agent("second").Session))); n != 1 {
		t.Errorf("the ring that it was launched with cost %d requests, want one", n)
	}
}
