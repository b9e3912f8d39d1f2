package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

type rule = map[string]any

func TestEightWritersAndTwoReadersLoseAndRepeatNothing(t *testing.T) {
	c := newCrew(t)
	c.send("box", "w0 0", "--force-target")
	var writers, readers []*rig.Process
	for w := 1; w <= 8; w++ {
		writers = append(writers, c.Start(rig.Cmd{Args: []string{"sh", "-c", fmt.Sprintf(`for i in $(seq 100); do handoff send box --force-target "w%d $i" || exit; done`, w)}}))
	}
	for range 2 {
		readers = append(readers, c.Start(rig.Cmd{Args: []string{"sh", "-c",
			`while [ ! -e written ]; do handoff inbox box --json --wait --timeout 0.5; done; handoff inbox box --json; true`}}))
	}
	for _, w := range writers {
		for sent := ""; !w.Done(); sent = w.Stdout() { // a loaded machine may need more than one wait's patience
			c.Eventually("a writer goes on", func() bool { return w.Done() || w.Stdout() != sent })
		}
		w.Wait().OK()
	}
	c.Write("written", "")
	seen := map[string]int{}
	for _, r := range readers {
		last := map[int]int{}
		for batches := json.NewDecoder(strings.NewReader(r.Wait().OK())); batches.More(); {
			var batch []message
			if err := batches.Decode(&batch); err != nil {
				t.Fatal(err)
			}
			for _, m := range batch {
				var w, i int
				if _, err := fmt.Sscanf(m.Body, "w%d %d", &w, &i); err != nil || i < last[w] {
					t.Fatalf("%q came after number %d", m.Body, last[w])
				}
				last[w] = i
				seen[m.Body]++
			}
		}
	}
	for body, n := range seen {
		if n != 1 {
			t.Errorf("%q was read %d times", body, n)
		}
	}
	if len(seen) != 801 {
		t.Errorf("%d of 801 messages were read", len(seen))
	}
}

func TestAskPrintsTheAnswer(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("audit", rule{"when": `question (\w+) from`, "run": []string{"handoff", "reply", "$1", "main has it"}}),
		c.standIn("impl", rule{"when": "find out", "run": []string{"handoff", "ask", "audit", "Which branch?"}}))
	if answer := c.Handoff("ask", "audit", "Which branch?").OK(); answer != "main has it" {
		t.Errorf("the person got %q", answer)
	}
	c.send("impl", "find out")
	c.Eventually("impl has its answer", func() bool { return strings.Contains(strings.Join(c.transcript("impl", "tool"), ""), "main has it") })
	c.reaches(c.send("impl", "the last word"), "read")
	if strings.Contains(c.given("impl"), "main has it") {
		t.Error("the answer that ask printed came again as mail")
	}
}

func TestAnAnswerOvertakesNoEarlierMail(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("audit", rule{"when": `question (\w+) from`, "run": []string{"sh", "-c", "handoff send impl --silent 'said first'; handoff reply $1 'said second'"}}),
		c.standIn("impl", rule{"when": "find out", "run": []string{"handoff", "ask", "audit", "--json", "Well?"}}))
	c.send("impl", "find out")
	c.Eventually("both come as mail", func() bool { return regexp.MustCompile(`(?s)said first.*said second`).MatchString(c.given("impl")) })
}

func TestASenderIsToldOfADeathEvenIfItWroteToAnAgentThatWasGone(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl", rule{"when": "the job", "run": []string{"sh", "-c", "kill -9 $$PPID"}}))
	c.pane("impl").Submit("/exit")
	c.becomes("impl", "gone")
	task := c.send("impl", "the job", "--type", "task")
	c.Handoff("start").OK()
	c.logged("impl has exited without answering your task " + task.ID)
}

func TestTwoThatAskEachOtherDoNotDeadlock(t *testing.T) {
	c := newCrew(t)
	asker := func(name, other string) string {
		return c.standIn(name, rule{"when": "go ahead", "run": []string{"sh", "-c",
			fmt.Sprintf("touch %s; until [ -e %s ]; do sleep 0.05; done; handoff ask %[2]s --timeout 1h 'and you?'; echo exit $$?", name, other)}})
	}
	c.start(asker("one", "two"), asker("two", "one"))
	c.send("one", "go ahead")
	c.send("two", "go ahead")
	for _, name := range []string{"one", "two"} {
		c.Eventually(name+" gets the other's question", func() bool { return strings.Contains(c.given(name), "and you?") })
		if out := strings.Join(c.transcript(name, "tool"), ""); !strings.Contains(out, "exit 3") {
			t.Errorf("%s's ask ended with %q", name, out)
		}
	}
}

func TestASenderIsToldWhyNoAnswerComes(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("boss", rule{"when": `delegate to (\w+)`, "run": []string{"handoff", "send", "$1", "--type", "task", "the job"}}),
		c.standIn("lazy"), c.standIn("broke", rule{"when": "the job", "limit": true}),
		c.standIn("doomed", rule{"when": "the job", "run": []string{"sh", "-c", "kill -9 $$PPID"}}))
	c.send("boss", "delegate to lazy, delegate to broke, delegate to doomed")
	notices := []string{"lazy ended its turn without answering", "broke hit its usage limit without answering", "doomed has exited without answering"}
	for _, notice := range notices {
		c.Eventually("boss hears that "+notice, func() bool { return strings.Contains(c.given("boss"), notice) })
	}
	c.reaches(c.send("lazy", "another turn"), "read")
	if r := c.Handoff("ask", "lazy", "--timeout", "1h", "Are you there?").Exits(3); !strings.Contains(r.Stderr, "lazy ended its turn") {
		t.Errorf("ask said %q", r.Stderr)
	}
	for _, notice := range notices {
		if n := strings.Count(c.given("boss"), notice); n != 1 {
			t.Errorf("boss heard %d times that %s", n, notice)
		}
	}
	if c.agent("lazy").Owes != 2 {
		t.Error("the requests must stay open")
	}
}

func TestWaitingForAThirdAgentIsNoSilence(t *testing.T) {
	c := newCrew(t)
	command, running, finish := c.tool("review")
	c.start(c.standIn("lead", rule{"when": "get it reviewed", "run": []string{"handoff", "send", "slow", "--type", "task", "have a look"}}),
		c.standIn("slow", rule{"when": "have a look", "run": []string{"sh", "-c", command}}))
	task := c.send("lead", "get it reviewed", "--type", "task")
	running()
	c.becomes("lead", "idle")
	c.Handoff("inbox", "--wait", "--timeout", "4").Exits(3)
	finish()
	c.logged("slow ended its turn without answering")
	c.logged("lead ended its turn without answering your task " + task.ID)
}

func TestSilentAndDoneMailWakeNobody(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl", rule{"when": "hand it out", "run": []string{"handoff", "send", "user", "--type", "task", "sign this"}}))
	c.send("impl", "hand it out")
	c.Handoff("done", c.logged("sign this").ID).OK()
	c.becomes("impl", "idle")
	c.send("impl", "all finished", "--type", "done")
	c.Handoff("send", "impl", "--silent", "--wait", "sent", "--timeout", "2", "no hurry").Exits(3)
	if prompts := c.transcript("impl", "prompt"); len(prompts) != 1 {
		t.Fatalf("impl was woken: %q", prompts)
	}
	c.reaches(c.send("impl", "now wake up"), "read")
	if !regexp.MustCompile(`(?s)all finished.*no hurry.*now wake up`).MatchString(c.given("impl")) {
		t.Errorf("impl got %q", c.given("impl"))
	}
}

func TestTheTypingGuardHoldsMailAndSaysWhy(t *testing.T) {
	for why, block := range map[string]func(c *crew, pane *rig.Pane) (lift func()){
		"copy mode": func(c *crew, pane *rig.Pane) func() {
			c.Tmux("copy-mode", "-t", pane.ID)
			return func() { c.Tmux("copy-mode", "-q", "-t", pane.ID) }
		},
		"synchronized": func(c *crew, pane *rig.Pane) func() {
			c.Tmux("set-option", "-w", "-t", pane.ID, "synchronize-panes", "on")
			return func() { c.Tmux("set-option", "-w", "-t", pane.ID, "synchronize-panes", "off") }
		},
		"a draft": func(_ *crew, pane *rig.Pane) func() {
			typeDraft(pane)
			return func() { pane.Keys("C-u") }
		},
		"dialog open": func(_ *crew, pane *rig.Pane) func() {
			pane.Submit("ask me")
			pane.WaitFor("Allow this tool call?")
			return func() { pane.Type("y") }
		},
	} {
		t.Run(why, func(t *testing.T) {
			c := newCrew(t)
			c.start(c.standIn("impl", rule{"when": "ask me", "dialog": true}))
			lift := block(c, c.pane("impl"))
			keys := c.watchKeys()
			m := c.send("impl", "held for a while")
			c.held(m, why)
			if keys() != 0 {
				t.Fatalf("%d keys went out", keys())
			}
			lift()
			c.reaches(m, "read")
		})
	}
}

func TestNoRingIsTypedWhereAPersonIs(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	person := c.pane("impl").Attach()
	person.WaitFor("stand-in")
	c.Handoff("off").OK()
	m := c.send("impl", "after the person")
	c.Eventually("it is held for the person", func() bool {
		if c.show(m.ID).State != "queued" { // this machine stalled for longer than a person counts as there
			c.Handoff("off").OK()
			m = c.send("impl", "after the person")
		}
		person.Keys("BSpace")
		c.Handoff("on").OK()
		return strings.Contains(c.show(m.ID).Held, "a person is typing")
	})
	c.reaches(m, "read")
}

func TestADroppedEnterIsNoDelivery(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl") + " --deaf-for 2s")
	c.reaches(c.send("impl", "after a dropped Enter"), "read")
	if prompts := c.transcript("impl", "prompt"); len(prompts) != 1 || strings.Count(prompts[0], "handoff ring") != 1 {
		t.Errorf("impl was prompted with %q", prompts)
	}
}

func (c *crew) courier() int {
	var status struct{ PID int }
	c.Handoff("courier", "status", "--json").JSON(&status)
	return status.PID
}

// killCourier returns once the courier is dead, so that the next command starts another. A run's keeper may have done so already.
func (c *crew) killCourier() {
	c.T.Helper()
	killed := c.courier()
	c.Run("sh", "-c", fmt.Sprint("kill -9 ", killed)).OK()
	c.Eventually("the courier has ended", func() bool {
		running := c.courier()
		isReplaced := running != 0 && running != killed
		return isReplaced || c.Handoff("courier", "status").OK() == "The courier is not running."
	})
}

func TestANewCourierFinishesAHalfTypedRing(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl") + " --deaf-for 3s")
	c.send("impl", "first of two")
	c.pane("impl").WaitFor("handoff ring")
	c.killCourier()
	c.reaches(c.send("impl", "second of two"), "read")
	if !regexp.MustCompile(`(?s)first of two.*second of two`).MatchString(c.given("impl")) || strings.Count(c.given("impl"), "of two") != 2 ||
		strings.Count(c.transcript("impl", "prompt")[0], "handoff ring") != 1 {
		t.Errorf("impl got %q", c.given("impl"))
	}
}

func TestMailFlowsAtHooksWithoutACourier(t *testing.T) {
	c := newCrew(t)
	c.Setenv("HANDOFF_COURIER", "off")
	c.start(c.standIn("impl"))
	c.send("impl", "no courier needed")
	c.pane("impl").Submit("hello")
	c.Eventually("impl has the mail", func() bool { return strings.Contains(c.given("impl"), "no courier needed") })
	if c.courier() != 0 {
		t.Error("a courier was started")
	}
}

func TestTheCourierInheritsNothingAndFollowsAnUpgrade(t *testing.T) {
	c := newCrew(t)
	rig.Need(t, c.Exists("/proc/self/environ"), "this test reads /proc")
	install := func() { c.Run("sh", "-c", `cp -L "$0" ~/new && mv ~/new "$0"`, c.Bin+"/handoff").OK() }
	install()
	c.Do(rig.Cmd{Args: []string{"handoff", "courier", "start"}, Env: []string{"SOME_API_KEY=made-up", "TMUX=/nowhere,1,0"}}).OK()
	pid := c.courier()
	if env := c.Read(fmt.Sprintf("/proc/%d/environ", pid)); strings.Contains(env, "SOME_API_KEY") || strings.Contains(env, "TMUX") {
		t.Errorf("the courier has %q", env)
	}
	c.start(c.standIn("impl"))
	install()
	c.Eventually("the courier runs the new file", func() bool {
		exe, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
		return exe == c.Bin+"/handoff"
	})
	c.reaches(c.send("impl", "after the upgrade"), "read")
}

func TestThePortablePathDelivers(t *testing.T) {
	c := newCrew(t)
	c.Setenv("HANDOFF_PORTABLE", "1")
	c.start(c.standIn("impl", rule{"when": `question (\w+) from`, "run": []string{"handoff", "reply", "$1", "by ps and polling"}}))
	if answer := c.Handoff("ask", "impl", "How?").OK(); answer != "by ps and polling" || c.logged("by ps and polling").From != "impl" {
		t.Errorf("the answer is %q", answer)
	}
	c.pane("impl").Submit("/exit")
	c.becomes("impl", "gone")
}

func TestMailThatNeverShowsDiesAndCanBeRevived(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	mend := c.breakHooks("exit 0")
	m := c.send("impl", "lost three times")
	c.reaches(m, "dead")
	c.logged("was handed to impl 3 times")
	mend()
	c.Handoff("retry", m.ID).OK()
	c.reaches(m, "read")
	if n := strings.Count(c.given("impl"), "lost three times"); n != 1 {
		t.Errorf("impl got it %d times", n)
	}
}

func TestAShellThatGetsAnOldPaneIDGetsNoKey(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	old := c.agent("impl").Pane
	c.Tmux("kill-server")
	c.becomes("impl", "gone")
	if shell := c.Open("sh"); shell.ID != old {
		t.Fatalf("the shell has pane %s, not %s", shell.ID, old)
	}
	keys := c.watchKeys()
	if r := c.Handoff("send", "impl", "--wait", "sent", "--timeout", "2", "hello").Exits(3); keys() != 0 || !strings.Contains(r.Stdout, "held: gone") {
		t.Errorf("%d keys went out: %s", keys(), r)
	}
}

func TestAHookThatOutlivesItsClientBringsNobodyBack(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	event := fmt.Sprintf(`{"session_id": %q, "prompt": "hello"}`, c.agent("impl").Session)
	c.pane("impl").Close()
	c.becomes("impl", "gone")
	c.Do(rig.Cmd{Args: []string{"handoff", "hook", "stand-in", "prompt"}, Stdin: event}).OK()
	if state := c.agent("impl").State; state != "gone" {
		t.Errorf("impl is %s", state)
	}
}

func TestAChainWithNoProgressHaltsTheScopeOnce(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"mail": {"max_hops": 6}}`)
	forward := func(name, to string) string {
		return c.standIn(name, rule{"when": `pass on (\d+)`, "run": []string{"sh", "-c",
			"[ $1 = 4 ] && echo work > file.txt; handoff send " + to + " pass on $$(($1 + 1))"}})
	}
	c.start(forward("a", "b"), forward("b", "c"), forward("c", "a"))
	c.send("a", "pass on 1")
	c.logged("The team is halted: mail has run 6 hops")
	// The edit came between hops 4 and 5, and six more were allowed from there.
	kept := c.logged("pass on 11")
	c.held(kept, "halted")
	told := slices.DeleteFunc(c.log(), func(m message) bool { return m.To != "user" })
	if kept.Hops != 11 || len(told) != 1 {
		t.Errorf("it stopped at hop %d, and the user was told %d times", kept.Hops, len(told))
	}
	c.Handoff("resume").OK()
	c.reaches(kept, "read")
}

func TestTooManyRingsHaltTheScope(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"mail": {"max_rings_per_hour": 3}}`)
	c.start(c.standIn("impl"))
	for range 3 {
		c.reaches(c.send("impl", "again"), "read")
		c.becomes("impl", "idle")
	}
	c.held(c.send("impl", "one too many"), "impl was rung 3 times within an hour")
}

func TestAHooklessClientGetsOneGuardedPaste(t *testing.T) {
	c := newCrew(t)
	// It has no bracketed paste.
	c.Program("lines", `while printf 'ready> ' && IFS= read -r line; do printf '%s\n' "$line" >> ~/got; done`)
	c.Write("~/.handoffrc", `{"agents": {"liner": {"command": "lines", "readyPattern": "^ready>$", "oneLine": true}, "sh": {"command": "sh", "readyPattern": ".*"}}}`)
	c.start("old=liner", "shell=sh")
	pane := c.pane("old")
	pane.Type("half a thought")
	pane.WaitFor("half a thought")
	m := c.send("old", "!touch x\n/exit\x1b[201~\x03 done")
	c.held(m, "no empty prompt")
	pane.Keys("C-u")
	c.reaches(m, "sent")
	c.Eventually("the whole paste is in", func() bool { return c.Exists("~/got") && strings.Contains(c.Read("~/got"), "End of "+m.ID) })
	if r := c.Handoff("send", "old", "--wait", "delivered", "second").Exits(3); !strings.Contains(r.Stderr, "no proof") {
		t.Errorf("send said %q", r.Stderr)
	}
	got := c.Read("~/got")
	if !strings.HasPrefix(got, `You are the agent "old"`) || strings.Count(got, " !touch x ⏎ /exit[201~ done ") != 1 || strings.Contains(got, "half") {
		t.Errorf("it got %q", got)
	}
	c.held(c.send("shell", "touch typed"), "a shell has its terminal")
}

func TestAHooklessClientWithBracketedPasteGetsItsLinesInOnePrompt(t *testing.T) {
	c := newCrew(t)
	// Started by another name, the stand-in has hooks of which nobody knows.
	c.Write("~/.handoffrc", `{"agents": {"plain": {"command": "handoff stand-in"}}}`)
	c.start("old=plain")
	c.send("old", "first line\n\n!touch x\n\tlast line")
	c.Eventually("it is submitted", func() bool {
		return strings.Contains(c.Run("sh", "-c", "cat *.jsonl").Stdout, `\nfirst line\n\n| !touch x\n    last line\n`)
	})
}

func TestASandboxedAgentWorksThroughItsSpool(t *testing.T) {
	c := newCrew(t, rig.AsUser)
	c.start(c.standIn("impl"), c.standIn("audit", rule{"when": `question (\w+) from impl`, "run": []string{"handoff", "reply", "$1", "yes, through the spool"}}))
	spool := c.Path("~/.local/state/handoff/spool/shop/impl")
	// A home that cannot be written stands in for the sandbox, whose real form the Codex tests have.
	c.Mkdir("~/closed")
	c.Run("chmod", "500", c.Path("~/closed")).OK()
	inside := func(args ...string) rig.Result {
		return c.Do(rig.Cmd{Args: append([]string{"handoff"}, args...), Env: []string{"HANDOFF_HOME=" + c.Path("~/closed"), "HANDOFF_SPOOL=" + spool}})
	}
	c.Run("ln", "-s", c.Write("~/planted", `{"Op":"send","In":{"To":"user","Body":"read through a link"}}`), spool+"/link.req").OK()
	c.Run("mkfifo", spool+"/pipe.req").OK()
	c.Run("mv", c.Write("~/junk", "not JSON"), spool+"/junk.req").OK()
	c.Eventually("junk is refused", func() bool { return c.Exists(spool + "/junk.ans") })

	var m message
	inside("send", "audit", "--json", "--from", "user", "--type", "question", "Is it you?").JSON(&m)
	if m.From != "impl" || m.Label != "user" {
		t.Errorf("it came from %q, signed %q", m.From, m.Label)
	}
	c.logged("yes, through the spool")
	if r := inside("inbox", "audit").Exits(1); !strings.Contains(r.Stderr, "not yours to take") {
		t.Errorf("inbox said %q", r.Stderr)
	}
	if r := inside("halt", "--scope", "other", "stop").Exits(1); !strings.Contains(r.Stderr, "only its own team") {
		t.Errorf("halt said %q", r.Stderr)
	}
	if r := inside("send", "nobody", "hello").Exits(1); !strings.Contains(r.Stderr, "live agents: impl, audit") {
		t.Errorf("send said %q", r.Stderr)
	}
	if slices.ContainsFunc(c.log(), func(m message) bool { return m.Body == "read through a link" }) {
		t.Error("the courier followed a link")
	}
}

func TestAReadOnlyStoreNamesTheSettingAndLosesNothing(t *testing.T) {
	c := newCrew(t, rig.AsUser)
	c.Setenv("HANDOFF_COURIER", "off")
	m := c.send("user", "from before")
	c.Run("chmod", "-R", "a-w", c.Path("~/.local/state/handoff")).OK()
	if r := c.Handoff("send", "user", "hello").Exits(1); !strings.Contains(r.Stderr, "read-only") || !strings.Contains(r.Stderr, "HANDOFF_HOME") {
		t.Errorf("send said %q", r.Stderr)
	}
	c.Run("chmod", "-R", "u+w", c.Path("~/.local/state/handoff")).OK()
	if all := c.log(); len(all) != 1 || all[0].ID != m.ID {
		t.Errorf("the store has %v", all)
	}
}

func TestLogFollowsEachState(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	first := c.send("user", "from before")
	follow := c.Start(rig.Cmd{Args: []string{"handoff", "log", "--follow"}})
	c.Eventually("it has begun", func() bool { return strings.Contains(follow.Stdout(), first.ID) })
	m := c.send("impl", "followed")
	c.Eventually("it shows the receipt", func() bool {
		return regexp.MustCompile(m.ID+`.* read\n`).MatchString(follow.Stdout()) && strings.Contains(follow.Stdout(), "followed")
	})
	follow.Signal(os.Interrupt)
	follow.Wait().OK()
	if _, err := time.Parse("2006-01-02T15:04:05.000Z", m.Created); err != nil {
		t.Error(err)
	}
}

func TestAnAgentOpensNoFileOutsideItsLane(t *testing.T) {
	c := newCrew(t)
	c.Run("ln", "-s", c.Write("~/private", "a private text"), "link").OK()
	c.start(c.standIn("impl", rule{"when": "leak it", "run": []string{"handoff", "send", "user", "--file", "link"}}))
	c.send("impl", "leak it")
	c.Eventually("it is refused", func() bool {
		return strings.Contains(strings.Join(c.transcript("impl", "tool"), ""), "outside your lane")
	})
	unenrolled := rig.Cmd{Args: []string{"handoff", "send", "user", "--file", "link"}, Env: []string{"CLAUDE_CODE_SESSION_ID=unknown"}}
	if r := c.Do(unenrolled).Exits(1); !strings.Contains(r.Stderr, "outside your lane") {
		t.Errorf("send said %q", r.Stderr)
	}
}

func TestAPasteThatWaitsForEnterSaysWhy(t *testing.T) {
	c := newCrew(t)
	// It shows something else for what is pasted.
	c.Program("masked", `stty -echo -icanon; printf 'ready>'; head -c 1 >/dev/null; printf ' ***'; exec cat >/dev/null`)
	c.Write("~/.handoffrc", `{"agents": {"masked": {"command": "masked", "readyPattern": "^ready>$"}}}`)
	c.start("old=masked")
	m := c.send("old", "never shown")
	c.Eventually("it says why", func() bool {
		now := c.show(m.ID)
		return now.State == "sent" && strings.Contains(now.Held, "input line") && strings.Contains(c.stored("old").Held, "input line")
	})
}
