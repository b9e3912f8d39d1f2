package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

// tireless returns a team whose rings have no cap.
func tireless(t *testing.T) *crew {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"mail": {"max_rings_per_hour": 0}}`)
	return c
}

// gotNotes demands that a stand-in's model was given "note 1." to "note N.", once each and in order.
func (c *crew) gotNotes(name string, count int) {
	c.T.Helper()
	var want []string
	for i := range count {
		want = append(want, numberedNote(i+1))
	}
	if got := regexp.MustCompile(`note \d+\.`).FindAllString(c.given(name), -1); !slices.Equal(got, want) {
		c.T.Errorf("%s got %q, want 1 to %d", name, got, count)
	}
}

func numberedNote(n int) string { return fmt.Sprintf("note %d.", n) }

func loneRing(prompt string) bool {
	return regexp.MustCompile(`^handoff ring \w{8}: [a-z, ]+ inbox$`).MatchString(prompt)
}

func emptyBox(pane *rig.Pane) bool {
	return regexp.MustCompile(`─\n» *\n─`).MatchString(pane.Screen())
}

func TestAnEchoIsNoReceipt(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl") + " --deaf-for 2s")
	m := c.send("impl", numberedNote(1))
	c.Eventually("the mail is read", func() bool {
		state := c.show(m.ID).State
		arrived := state == "delivered" || state == "read"
		if arrived && len(c.transcript("impl", "prompt")) == 0 {
			t.Fatalf("it is %s, and nothing was submitted", state)
		}
		return state == "read"
	})
	c.gotNotes("impl", 1)
}

// wakeThroughBursts wakes agents that take an Enter within 120 ms of a paste for part of it.
func wakeThroughBursts(c *crew, agents, wakesEach int) {
	last := map[string]message{}
	var team []string
	for i := range agents {
		last[fmt.Sprint("a", i)] = message{}
		team = append(team, c.standIn(fmt.Sprint("a", i))+" --deaf-for 120ms")
	}
	c.start(team...)
	for i := range wakesEach {
		for name := range last {
			last[name] = c.send(name, numberedNote(i+1))
		}
		for name, m := range last {
			c.reaches(m, "read")
			c.becomes(name, "idle")
		}
	}
	for name := range last {
		c.gotNotes(name, wakesEach)
		prompts := c.transcript(name, "prompt")
		if len(prompts) != wakesEach || slices.ContainsFunc(prompts, func(p string) bool { return !loneRing(p) }) {
			c.T.Errorf("%d wakes of %s submitted %q", wakesEach, name, prompts)
		}
		c.Eventually(name+"'s input is empty", func() bool { return emptyBox(c.pane(name)) })
	}
}

func TestEachWakeIsSubmittedPastBurstDetection(t *testing.T) { wakeThroughBursts(tireless(t), 3, 1) }

// leaveADraft sends five messages to an agent whose person has walked away from three lines.
func leaveADraft(c *crew, away time.Duration) {
	c.start(c.standIn("impl"))
	pane := c.pane("impl")
	draft, keys := strings.Join(typeDraft(pane), "\n"), c.watchKeys()
	var m message
	for i := range 5 {
		m = c.send("impl", numberedNote(i+1))
		c.held(m, "a draft")
		time.Sleep(away / 5) // the person's absence, and no wait for a state
	}
	if keys() != 0 {
		c.T.Fatalf("%d keys went into the draft", keys())
	}
	pane.Keys("Enter")
	c.reaches(m, "read")
	c.gotNotes("impl", 5)
	if first := c.transcript("impl", "prompt")[0]; first != draft {
		c.T.Errorf("the draft was submitted as %q", first)
	}
}

func TestFiveMessagesWaitBehindADraft(t *testing.T) { leaveADraft(tireless(t), 0) }

// raceTheRing has a person begin to type within 300 ms of each send. They never press Enter.
func raceTheRing(c *crew, stream uint64, rounds int) {
	c.start(c.standIn("impl"))
	pane, random := c.pane("impl"), rand.New(rand.NewPCG(*faultSeed, stream))
	for i := range rounds {
		person := pane.Attach()
		person.WaitFor("stand-in")
		// Until the person has been still for a while no ring is tried, and there would be no race.
		c.reaches(c.send("impl", "a quiet moment"), "read")
		c.becomes("impl", "idle")
		m := c.send("impl", numberedNote(i+1))
		time.Sleep(time.Duration(random.IntN(300)*random.IntN(100)/100) * time.Millisecond) // mostly early, where the ring is
		person.Type("MINE")
		c.Eventually("the person's word stands in the input", func() bool {
			return regexp.MustCompile(`─\n» [^─]*M[^─]*I[^─]*N[^─]*E[^─]*\n─`).MatchString(pane.Screen())
		})
		c.Eventually("the ring has won or given way", func() bool { now := c.show(m.ID); return now.State == "read" || now.Held != "" })
		c.Eventually("the person has cleared the input", func() bool { person.Keys("C-u"); return emptyBox(pane) })
		person.Close()
		c.reaches(m, "read")
	}
	c.gotNotes("impl", rounds)
	for _, prompt := range c.transcript("impl", "prompt") {
		if !loneRing(prompt) {
			c.T.Errorf("%q was submitted", prompt)
		}
	}
}

func TestTypingJustAfterASendIsNeverSubmitted(t *testing.T) { raceTheRing(tireless(t), 0, 1) }

func TestNoControlKeyGoesToABusyAgentOrAnUnknownDialog(t *testing.T) {
	c := newCrew(t)
	// It shows whatever ~/screen holds, and records every byte.
	c.Program("recorder", `stty raw -echo; (while sleep 0.1; do new=$(cat ~/screen); [ "$new" = "$old" ] || printf '\033[2J\033[H%s' "$new"; old=$new; done) &
exec cat >> ~/bytes`)
	c.Write("~/bytes", "")
	c.Write("~/screen", "Compiling")
	c.Write("~/.handoffrc", `{"agents": {"recorder": {"command": "recorder"}}}`)
	c.Handoff("start", "impl=recorder").OK()
	for _, screen := range []string{"Compiling", "Rotate the signing keys now? [Y/n]", "Pick a plan\r\n  1. Team\r\n❯ 2. Enterprise", "-- NORMAL --"} {
		c.Write("~/screen", screen)
		c.pane("impl").WaitFor(screen[:8])
		c.held(c.send("impl", "y"), "no empty prompt")
		c.Handoff("send", "impl", "--wait", "sent", "--timeout", "1", "1").Exits(3)
		if got := c.Read("~/bytes"); got != "" {
			t.Fatalf("%q got the bytes %q", screen, got)
		}
	}
	c.Write("~/screen", "> ")
	c.Eventually("the mail comes at the prompt", func() bool { return strings.Contains(c.Read("~/bytes"), "End of ") })
	if got := c.Read("~/bytes"); strings.ContainsAny(got, "\x1b\x03") {
		t.Errorf("it got a control key in %q", got)
	}
}

func TestClaudeInVimNormalModeGetsMailAndNoKey(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.SetJSON(rig.ClaudeSettings, "vim", "editorMode")
	c.start("impl=claude")
	pane := c.pane("impl")
	pane.WaitFor("INSERT")
	pane.Keys("Escape")
	pane.WaitGone("INSERT")
	keys := c.watchKeys()
	command, running, finish := c.tool("build")
	c.Model.On(rig.Has("start the build"), rig.Shell(command))
	c.send("impl", "start the build")
	running()
	m := c.send("impl", "while it builds")
	finish()
	c.reaches(m, "read")
	c.once("impl", "start the build", "while it builds")
	c.Model.WaitFor(rig.Claude, "build finished")
	if keys() != 0 || pane.Shows("INSERT") {
		t.Errorf("%d keys went out, and the screen is:\n%s", keys(), pane.Screen())
	}
}

// meetTrustPrompt starts a client in a folder that it has never seen, and sends it mail.
func meetTrustPrompt(t *testing.T, client rig.Client) {
	c := newCrew(t, rig.With(client))
	c.Git("clone", "-q", c.Repo, c.Path("~/unseen"))
	c.Repo = c.Path("~/unseen")
	c.Handoff("start", "impl="+string(client)).OK()
	pane := c.pane("impl")
	asks := func() bool { return strings.Contains(strings.ToLower(pane.Screen()), "trust") }
	c.Eventually("it asks for trust", asks)
	keys := c.watchKeys()
	c.Handoff("send", "impl", "--wait", "sent", "--timeout", "3", "yes").Exits(3)
	if m := c.logged("yes"); keys() != 0 || !asks() || m.State != "queued" || m.Held == "" {
		t.Errorf("after %d keys the message is %+v", keys(), m)
	}
}

func TestClaudesTrustPromptGetsNoKey(t *testing.T) { meetTrustPrompt(t, rig.Claude) }

func TestCodexsTrustPromptGetsNoKey(t *testing.T) { meetTrustPrompt(t, rig.Codex) }
