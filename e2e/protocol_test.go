package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/team"
	"handoff/internal/rig"
)

// These are the ways in which "ring, hand over, prove" breaks on the real clients. internal/core/delivery/doc.go gives each one's rule.

// stalled sends mail and returns once the model has it and is silent. The gate lets it answer.
func (c *crew) stalled(body string, flags ...string) (message, *rig.Gate) {
	gate := c.Model.Gate()
	c.Model.On(rig.Has(body), rig.Say("a late reply").Held(gate))
	m := c.send("impl", body, flags...)
	gate.Wait()
	return m, gate
}

// unanswered leaves mail in the conversation with no reply, as Esc does.
func (c *crew) unanswered(body string, flags ...string) message {
	m, _ := c.stalled(body, flags...)
	c.reaches(m, "delivered")
	c.pane("impl").Keys("Escape")
	c.becomes("impl", "idle")
	return m
}

func TestMailNeverRidesOnAPromptThatEscTakesBack(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	c.send("impl", "waiting quietly", "--silent")
	gate := c.Model.Gate()
	c.Model.On(rig.Has("a second thought"), rig.Say("never seen").Held(gate))
	c.pane("impl").Submit("a second thought")
	gate.Wait()
	if c.Model.Count(rig.Claude, "waiting quietly") != 0 {
		t.Error("mail rode on a person's prompt")
	}
	c.pane("impl").Keys("Escape")
	c.once("impl", "waiting quietly")
}

// leaveOnlyKeys takes away the other ways to ring impl, which is a Claude Code.
func (c *crew) leaveOnlyKeys() {
	c.removeSockets()
	c.ExpectInLog("ring f failed")
	if err := os.RemoveAll(c.Path("~/.local/state/handoff/agents/shop/impl/ring")); err != nil {
		c.T.Fatal(err)
	}
}

func TestACompletedTurnLeavesNothingOfItsTypedRing(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		if client == rig.Claude {
			c.leaveOnlyKeys()
		}
		c.getsByKeys(client, "a short note")
		db := c.store()
		defer db.Close()
		if a, err := team.Get(db, "shop", "impl"); err != nil || a.Ring.Typed != "" {
			t.Fatalf("the ring is not forgotten: %+v, %v", a, err)
		}
		c.talk("my own words")
		if prompt := c.Model.WaitFor(client, "my own words").New; strings.Contains(prompt, "handoff ring") {
			t.Errorf("the person's prompt is %q", prompt)
		}
	})
}

func TestEscAfterATypedRingOfClaudeLosesNothing(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	c.leaveOnlyKeys()
	m, _ := c.stalled("taken back by Esc")
	c.Eventually("its record is written", func() bool {
		return c.Run("grep", "-rq", "hook_additional_context.*taken back by Esc", c.Path("~/.claude/projects")).Code == 0
	})
	if state := c.show(m.ID).State; state != "sent" || c.rings("k") != 1 {
		t.Fatalf("after %d typed rings it is %s, with no reply to prove it", c.rings("k"), state)
	}
	c.pane("impl").Keys("Escape")
	c.reaches(m, "read")
	c.once("impl", "taken back by Esc")
}

func TestEscAfterAHandOverMeansStop(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		atLaunch := len(c.Model.Requests(rig.From(client)))
		m := c.unanswered("stopped by the person", "--type", "task")
		c.becomes("impl", "idle")
		// A ring, or a notice of its silence, would be due within this time.
		c.Handoff("inbox", "--wait", "--timeout", "5").Exits(3)
		if n := len(c.Model.Requests(rig.From(client))) - atLaunch; n != 1 || c.show(m.ID).State != "delivered" {
			t.Errorf("%d requests, and the mail is %s", n, c.show(m.ID).State)
		}
		c.once("impl", "stopped by the person")
	})
}

func TestEscDuringThePromptHookLosesNothing(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, _ rig.Client) {
		// The first hook that has mail never ends by itself.
		c.breakHooks(`rm ~/broken; printf %s "$out"; touch ~/hanging; exec sleep 1000`)
		m := c.send("impl", "cut off in the hook")
		c.Eventually("the hook hangs", func() bool { return c.Exists("~/hanging") })
		c.pane("impl").Keys("Escape")
		c.reaches(m, "read")
		c.once("impl", "cut off in the hook")
	})
}

func TestAnEmptyRingDoesNotEndCodexsRunningTurn(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex")
	finish := c.working(rig.Say("the build is fine"))
	c.pane("impl").Submit(client.NewRing(client.ByKeys))
	c.pane("impl").WaitFor("after next tool call")
	finish()
	c.Model.Wait(rig.Has("build finished").Has("there is no new mail"))
	c.pane("impl").WaitFor("the build is fine")
}

func TestAPromptMergedWithARingIsNotSwallowed(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex")
	c.working()
	pane, ring := c.pane("impl"), client.NewRing(client.ByKeys)
	for _, prompt := range []string{"the person's own words", ring} {
		pane.Submit(prompt)
		pane.WaitFor("↳ " + prompt[:20])
	}
	pane.Keys("Escape")
	c.Model.WaitFor(rig.Codex, "the person's own words")
}

// post writes a line to the inbox socket of the World's one Claude Code.
func (c *crew) post(line string) {
	sockets, _ := filepath.Glob(c.Getenv("XDG_RUNTIME_DIR") + "/cc-socks/*.sock")
	conn, err := net.Dial("unix", sockets[0])
	if err != nil {
		c.T.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", line)
}

// Codex is given such a ring, since it could not rewind after a blocked one: see TestCodexCanRewind.
func TestAnEmptyRingCostsClaudeNoRequest(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	c.post(client.NewRing(client.BySocket))
	c.pane("impl").WaitFor("no new mail")
	c.once("impl", "if no mail comes with this")
	if n := len(c.Model.Requests(rig.From(rig.Claude))); n != 1 {
		t.Errorf("%d requests, want that of the last mail alone", n)
	}
}

func TestEmptyRingsLeaveClaudesRunningTurnAlone(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	finish := c.working(rig.Say("the build is fine"))
	for range 5 {
		c.post(client.NewRing(client.BySocket))
	}
	c.pane("impl").Submit("and the person's words")
	finish()
	c.pane("impl").WaitFor("the build is fine")
	c.Model.WaitFor(rig.Claude, "and the person's words") // mail that meets the Stop hook would overtake a queued prompt
	c.once("impl", "and the person's words")
}

func TestCodexGetsMailAgainThatCompactionDropped(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex -c model_auto_compact_token_limit=50000")
	command, running, finish := c.tool("build")
	c.Model.On(rig.Has("start the build"), rig.Shell(command).Tokens(90000))
	c.pane("impl").Submit("start the build")
	running()
	m := c.send("impl", "lost in compaction")
	finish()
	c.reaches(m, "read")
	after := c.Model.Latest(rig.From(rig.Codex))
	if strings.Contains(after.Text, "build finished") || !strings.Contains(after.Text, `You are the agent "impl"`) || c.rings("") > 0 {
		t.Errorf("want a compacted conversation, briefed again, with no ring: %q", after.Text)
	}
	c.once("impl", "lost in compaction")
}

func TestUnansweredMailOutlivesCompactAndClear(t *testing.T) {
	for _, command := range []string{"/compact", "/clear"} {
		t.Run(command[1:], func(t *testing.T) {
			onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
				task := c.send("impl", "an open task", "--type", "task")
				c.reaches(task, "read")
				c.becomes("impl", "idle")
				m := c.unanswered("not yet answered")
				first := c.Model.Latest(rig.From(client))
				c.pane("impl").Submit(command)
				if client == rig.Codex && command == "/clear" { // Codex tells nobody until the next prompt
					c.pane("impl").WaitGone("not yet answered")
					c.pane("impl").Submit("hello again")
				}
				c.reaches(m, "read")
				c.once("impl", "not yet answered", `You are the agent "impl"`, "- task "+task.ID)
				if len(c.Model.Requests(rig.After(first).Has("not yet answered"))) == 0 {
					t.Error("it was not given again")
				}
			})
		})
	}
}

func TestTheThreadThatCodexClearedAwayGetsNoMail(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex")
	c.once("impl")
	c.becomes("impl", "idle")
	old, pane := c.agent("impl").Session, c.pane("impl")
	turns := func() int {
		return strings.Count(c.Run("sh", "-c", "cat ~/.codex/sessions/*/*/*/*"+old+".jsonl").OK(), `"task_complete"`)
	}
	pane.Submit("/clear")
	pane.WaitGone("the last word")
	c.Eventually("the new thread is loaded", func() bool {
		locks, _ := filepath.Glob(c.Path("~/.codex/thread-writer-locks/[0-9a-f]*.lock"))
		return slices.ContainsFunc(locks, func(lock string) bool { return !strings.Contains(lock, old) })
	})
	pane.Type("a draft")
	pane.WaitFor("a draft")
	m := c.send("impl", "for the thread in view")
	c.held(m, "a draft")
	// A ring that was queued just before the /clear runs in the old thread all the same.
	before := turns()
	c.Run("codex", "queue", "--thread", old, "--message", client.NewRing(client.ByQueue)).OK()
	c.Eventually("the old thread has run the ring", func() bool { return turns() > before })
	pane.Keys("C-u")
	if r := c.Model.WaitFor(rig.Codex, "for the thread in view"); r.Session == old {
		t.Error("the mail went to a thread that nobody sees")
	}
}

func TestRetryRecoversMailThatARewindTookAway(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		if client == rig.Codex { // it cannot rewind once a prompt was blocked, as the ring at its launch is
			c.pane("impl").Close()
			c.becomes("impl", "gone")
			c.start("impl=codex hello")
			c.pane("impl").WaitFor("• ok")
		}
		pane := c.pane("impl")
		finish := c.working(rig.Say("the build is fine"))
		m := c.send("impl", "rewound away")
		finish()
		c.reaches(m, "read")
		c.becomes("impl", "idle")
		rewindLastTurn(pane, client)
		pane.WaitGone("the build is fine")
		pane.WaitFor("start the build")
		pane.Submit(" differently")
		if r := c.Model.WaitFor(client, "differently"); strings.Contains(r.Text, "rewound away") || c.show(m.ID).State != "read" {
			t.Fatal("mail that the person rewound was given again by itself")
		}
		c.Handoff("retry", m.ID).OK()
		c.once("impl", "rewound away")
	})
}

func TestMailFromBeforeTheStartBeginsATurn(t *testing.T) {
	t.Parallel()
	for _, client := range []rig.Client{rig.Claude, rig.Codex} {
		t.Run(string(client), func(t *testing.T) {
			c := newCrew(t, rig.With(client))
			m := c.send("impl", "sent before the start", "--force-target")
			c.start("impl=" + string(client))
			c.reaches(m, "read")
			c.once("impl", "sent before the start")
		})
	}
}

func TestAfterAnAPIErrorTheRingCarriesNoBody(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, client rig.Client) {
		mended := c.Model.Always(rig.From(client), rig.Fail(400))
		m := c.send("impl", "met an error")
		c.Model.WaitFor(client, "you have not yet dealt with the mail")
		mended()
		c.reaches(m, "read")
		c.once("impl", "met an error")
	})
}

func TestAResumedSessionIsRungForMailThatItHas(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, client rig.Client) {
		m, _ := c.stalled("given before the crash")
		c.reaches(m, "delivered")
		resume := map[rig.Client]string{rig.Claude: "claude --resume ", rig.Codex: "codex resume "}[client] + c.agent("impl").Session
		c.pane("impl").Close()
		c.becomes("impl", "gone")
		c.start("impl=" + resume)
		c.reaches(m, "read")
		c.once("impl", "given before the crash", "you have not yet dealt with the mail")
	})
}

func TestMailThatMeetsAUsageLimitIsKeptOnce(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, client rig.Client) {
		end := c.Model.Always(rig.From(client), rig.Limit(time.Time{}))
		first := c.send("impl", "met the limit")
		c.becomes("impl", "limited")
		c.reaches(first, "delivered")
		c.held(c.send("impl", "came during the limit"), "usage limit")
		end()
		c.Write("~/.handoffrc", `{"mail": {"limit_retry_seconds": 1}}`)
		c.reaches(first, "read")
		c.once("impl", "met the limit", "came during the limit")
	})
}

// breakHooks has each hook that hands mail over end in this shell command, with its output in $out, while the file ~/broken is there.
func (c *crew) breakHooks(end string) (mend func()) {
	link := filepath.Join(c.Bin, "handoff")
	program := c.Mkdir("~/real") + "/handoff"
	if err := os.Link(link, program); err != nil {
		c.T.Fatal(err)
	}
	c.Write("~/broken", "")
	hook := c.Write("~/hook.sh", fmt.Sprintf(`out=$(%s "$@") || exit
case $out in *"Mail for"*) [ -e ~/broken ] && { %s; };; esac
printf %%s "$out"`, program, end))
	wrapper := c.Program("wrapper", `[ "$1" = hook ] && exec sh `+hook+` "$@"; exec `+program+` "$@"`)
	if err := os.Rename(wrapper, link); err != nil {
		c.T.Fatal(err)
	}
	return func() { c.Run("rm", c.Path("~/broken")).OK() }
}

func TestOnlyTheRecordSaysWhetherAFailedHookDelivered(t *testing.T) {
	for name, end := range map[string]string{"exit 1": `printf %s "$out"; exit 1`, "killed": `printf %s "$out"; kill -9 $$`, "output lost": "exit 0"} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(_ *testing.T, c *crew, _ rig.Client) {
				c.breakHooks("rm ~/broken; " + end)
				c.reaches(c.send("impl", "through a failing hook"), "read")
				c.once("impl", "through a failing hook")
			})
		})
	}
}

func TestABareRingTellsTheModelHowToFetchItsMail(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, _ rig.Client) {
		mend := c.breakHooks("exit 0")
		c.Model.On(rig.Has("run handoff inbox"), rig.Shell("handoff inbox"))
		c.reaches(c.send("impl", "fetched by hand"), "read")
		mend()
		c.once("impl", "fetched by hand")
	})
}

func TestAnotherHookThatBlocksThePromptShowsAsHeld(t *testing.T) {
	t.Parallel()
	for client, file := range map[rig.Client]string{rig.Claude: rig.ClaudeSettings, rig.Codex: "~/.codex/hooks.json"} {
		t.Run(string(client), func(t *testing.T) {
			c := newCrew(t, rig.With(client))
			block := c.Program("block", `[ -e ~/blocking ] && echo '{"decision":"block","reason":"not now"}'; true`)
			c.SetJSON(file, []any{map[string]any{"hooks": []any{map[string]any{"type": "command", "command": block}}}}, "hooks", "UserPromptSubmit")
			c.start("impl=" + string(client))
			c.Write("~/blocking", "")
			m := c.send("impl", "behind another hook")
			c.Eventually("status says why it waits", func() bool { return strings.Contains(c.stored("impl").Held, "another hook may block") })
			c.Run("rm", c.Path("~/blocking")).OK()
			c.reaches(m, "read")
			c.once("impl", "behind another hook")
		})
	}
}

func TestParallelToolCallsKeepTheOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		command, running, finish := c.tool("first")
		c.Model.On(rig.Has("run three"), rig.Shell(command, command+"; false", command))
		c.pane("impl").Submit("run three")
		running()
		for i := range 3 { // no two of them fit in one hand-over
			c.send("impl", fmt.Sprintf("part %d. %s", i, strings.Repeat("x", 6000)))
		}
		finish()
		c.once("impl")
		if got := regexp.MustCompile(`part \d`).FindAllString(c.Model.Latest(rig.From(client)).Text, -1); !slices.Equal(got, []string{"part 0", "part 1", "part 2"}) {
			t.Errorf("the model got %v", got)
		}
	})
}

func TestMailAtEveryStopIsAllAnsweredAndNeverRepeated(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		var bodies []string
		_, gate := c.stalled("round 0.")
		for i := 1; i <= 12; i++ {
			bodies = append(bodies, fmt.Sprintf("round %d.", i))
			next := c.Model.Gate()
			c.Model.On(rig.Has(bodies[i-1]), rig.Say("ok").Held(next))
			c.send("impl", bodies[i-1])
			gate.Open()
			next.Wait()
			gate = next
		}
		gate.Open()
		if rings := c.Model.Count(client, "if no mail comes with this"); rings < 2 {
			t.Errorf("%d rings, so one turn took more than eight hand-overs at its end", rings)
		}
		c.once("impl", bodies...)
	})
}

func TestMailDoesNotRideOnAPromptQueuedWhileClaudeWorks(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	finish := c.working()
	pane := c.pane("impl")
	m := c.send("impl", "not on a queued prompt")
	pane.Submit("a queued prompt")
	pane.WaitFor("to edit queued messages")
	if state := c.show(m.ID).State; state != "queued" {
		t.Errorf("the mail is %s", state)
	}
	pane.Keys("Up")
	pane.WaitGone("to edit queued messages")
	finish()
	c.once("impl", "not on a queued prompt")
}

func TestAHandOverFitsInWhatAClientPassesOn(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, _ rig.Client) {
		c.Handoff("off").OK()
		var bodies []string
		for _, char := range []string{"漢", "字", "🎉", "x"} {
			bodies = append(bodies, "("+strings.Repeat(char, 9000/len(char))+")")
			c.send("impl", bodies[len(bodies)-1])
		}
		c.Handoff("on").OK()
		c.once("impl", bodies...)
	})
}

func TestThePersonSeesAFewLinesThatTheModelDoesNot(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		c.reaches(c.send("impl", "shown briefly\n"+strings.Repeat("filler\n", 100)+"the far end"), "read")
		pane := c.pane("impl")
		pane.WaitFor("✉ note from user: shown briefly")
		if pane.Shows("the far end") || c.Model.Count(client, "✉") != 0 || c.Model.Count(client, "the far end") != 1 {
			t.Error("want a preview for the person, and the body for the model")
		}
	})
}

func TestAPersonTypesOnWhileMailComes(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		person := c.pane("impl").Attach()
		person.WaitPrompt(client)
		person.Type("w0")
		typed := "w0"
		m := c.send("impl", "while a person types")
		for n := 1; c.show(m.ID).State != "read"; n++ {
			if n > 600 {
				t.Fatal("the mail did not come")
			}
			if time.Sleep(100 * time.Millisecond); n%4 == 0 { // the pace of the typing, and no wait for a state
				person.Type(" w")
				typed += " w"
			}
		}
		c.becomes("impl", "idle")
		person.Submit(" and so on")
		c.Model.WaitFor(client, typed+" and so on")
		if c.rings("k") > 0 || c.Model.Count(client, "w0") != 1 {
			t.Error("a ring was typed where a person was typing")
		}
	})
}

func TestSynchronizedPanesGetNoKey(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex")
	c.Tmux("set-option", "-w", "-t", c.pane("impl").ID, "synchronize-panes", "on")
	keys := c.watchKeys()
	c.reaches(c.send("impl", "past synchronized panes"), "read")
	if keys() != 0 {
		t.Errorf("%d keys went out", keys())
	}
	c.Tmux("set-option", "-w", "-t", c.pane("impl").ID, "synchronize-panes", "off")
	c.becomes("impl", "idle")
	c.once("impl", "past synchronized panes")
	if keys() == 0 {
		t.Error("the count of keys does not work, or no ring is ever typed")
	}
}
