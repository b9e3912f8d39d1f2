package e2e

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

//go:embed testdata/osascript.sh
var osascript string

// iTerm is a stand-in for iTerm2, behind a recording osascript.
type iTerm struct {
	*crew
	state string
	own   string // the person's pane
}

// iTerm2 seats the person in a pane of iTerm2, outside tmux: later commands run as if typed there.
func (c *crew) iTerm2() *iTerm {
	rig.NeedProgram(c.T, "jq", "tmux")
	i := &iTerm{crew: c, state: c.Mkdir(c.Root + "/run/iterm")}
	i.set("mode", "")
	i.set("front", "")
	c.Program("osascript", fmt.Sprintf("state='%s' tmux='%s'\n%s", i.state, c.Run("sh", "-c", "command -v tmux").OK(), osascript))
	i.own = i.script("window", "/bin/bash -l")
	c.T.Cleanup(func() { c.Run("tmux", "-S", i.state+"/socket", "kill-server") })
	i.set("calls", "")
	c.Setenv("ITERM_SESSION_ID", "w0t0p0:"+i.own)
	c.Setenv("TERM_PROGRAM", "iTerm.app")
	return i
}

func (i *iTerm) set(name, value string) { i.Write(i.state+"/"+name, value) }

func (i *iTerm) script(args ...string) string {
	return i.Run("osascript", append([]string{"-"}, args...)...).OK()
}

// calls returns the arguments of each call with this verb.
func (i *iTerm) calls(verb string) (calls [][]string) {
	for line := range strings.Lines(i.Read(i.state + "/calls")) {
		var call []string
		if json.Unmarshal([]byte(line), &call) == nil && call[0] == verb {
			calls = append(calls, call[1:])
		}
	}
	return calls
}

func (i *iTerm) shows(pane, text string) {
	i.T.Helper()
	i.Eventually(text+" in "+pane, func() bool { return strings.Contains(i.Handoff("bridge", "read", pane).OK(), text) })
}

func TestITerm2HoldsATeam(t *testing.T) {
	c := newCrew(t)
	i := c.iTerm2()
	i.set("scripts", "")
	c.Program("typed", `printf '\033[?2004h'; stty -echoctl; while printf '> '; read -r line; do printf '%s\n' "$line" >> ~/typed; done`)
	c.Write("~/.handoffrc", `{"agents": {"typed": {"command": "typed"}}}`)
	c.start("--worktrees", "impl=stand-in")
	c.Handoff("add", "typed").OK()
	c.hasLabels("", "impl", "typed")
	impl := c.agent("impl")
	if splits := i.calls("split"); len(splits) != 2 || splits[0][0] != i.own || splits[1][0] != impl.Pane || c.Run("tmux", "list-sessions").Code == 0 {
		t.Fatalf("splits %q, impl %+v, tmux %s", splits, impl, c.Run("tmux", "list-sessions"))
	}
	c.reaches(c.send("impl", "by a typed ring"), "read")
	body := `" & (do shell script "touch x") & "\ 店`
	c.send("typed", body)
	c.Eventually("the paste", func() bool { return c.Exists("~/typed") && strings.Contains(c.Read("~/typed"), body) })
	c.mentions(c.Read("~/typed"), "\x1b[200~")

	// The pane that has the keyboard gets no keys, nor does one with a draft.
	c.becomes("impl", "idle")
	c.Handoff("focus", "impl").OK()
	offers := len(i.calls("offer"))
	m := c.send("impl", "wait your turn")
	c.held(m, "a person is typing")
	c.Handoff("bridge", "type", "impl", "my draft").OK()
	i.shows("impl", "my draft")
	i.set("front", i.own)
	c.held(m, "draft")
	if len(i.calls("offer")) != offers {
		t.Errorf("keys went out: %q", i.calls("offer")[offers:])
	}
	c.Handoff("bridge", "keys", "impl", "ctrl+u").OK()
	c.reaches(m, "read")
	c.mentions(c.Handoff("bridge", "keys", "impl", "enter", "F13").Exits(1).Stderr, `"F13"`)
	c.mentions(c.Handoff("layout", "grid").Exits(1).Stderr, "iTerm2")
	c.Handoff("name", "mine").OK()
	c.mentions(c.Handoff("bridge", "id").OK(), i.own+" (mine)")

	i.script("close", impl.Pane)
	c.becomes("impl", "gone")
	m = c.send("impl", "after the crash")
	c.mentions(c.Handoff("restore").OK(), "Restored impl")
	c.reaches(m, "read")
	if now := c.agent("impl"); now.Session != impl.Session || now.Dir != c.Repo+"_impl" {
		t.Errorf("impl was %+v and is %+v", impl, now)
	}
	c.Handoff("remove", "typed", "--force").OK()
	c.Handoff("kill", "--yes").OK()
	c.hasLabels("mine")
	// One is the empty input of this test's own call.
	if scripts := slices.Compact(slices.Sorted(strings.Lines(c.Read(i.state + "/scripts")))); len(scripts) != 2 {
		t.Errorf("the script was not always the same: %q", scripts)
	}
}

func TestITerm2ClaimsAndRunsInThePersonsPane(t *testing.T) {
	c := newCrew(t)
	c.PathInProfile()
	i := c.iTerm2()
	i.shows(i.own, "$")
	c.Handoff("bridge", "type", i.own, "cd ~/shop; handoff claim impl && handoff stand-in --dir ~; handoff run audit=stand-in\r").OK()
	for _, name := range []string{"impl", "audit"} {
		c.ready(name)
		c.reaches(c.send(name, "hello"), "read")
		if c.agent(name).Pane != i.own {
			t.Errorf("%s is %+v, want it in %s", name, c.agent(name), i.own)
		}
		c.becomes(name, "idle")
		c.Handoff("bridge", "keys", i.own, "ctrl+d").OK()
		c.becomes(name, "gone")
	}
}

func TestITerm2OpensASuccessorsPane(t *testing.T) {
	c := newCrew(t)
	i := c.iTerm2()
	c.start("impl=stand-in")
	old := c.agent("impl")
	c.Handoff("next", "impl", "--launch", "--replace").OK()
	c.reaches(c.send("impl", "for the successor"), "read")
	c.hasLabels("", "impl")
	if now, splits := c.agent("impl"), i.calls("split"); now.Session == old.Session || now.Pane == old.Pane || splits[len(splits)-1][0] != old.Pane {
		t.Errorf("impl was %+v and is %+v, after the splits %q", old, now, splits)
	}
}

func TestITerm2ThatFailsHangsOrDenies(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	for mode, cause := range map[string]string{"deny": "does not allow", "fail": "Invalid index", "mute": "gave no answer", "hang": "did not answer in time"} {
		t.Run(mode, func(t *testing.T) {
			c := newCrew(t)
			i := c.iTerm2()
			c.start("impl=stand-in")
			i.set("mode", mode)
			add := c.Start(rig.Cmd{Args: []string{"handoff", "add", "--worktrees", "audit=stand-in"}})
			m := c.send("impl", "kept meanwhile")
			c.mentions(add.Wait().Exits(1).Stderr, cause, `"terminal": "tmux"`)
			c.held(m, cause)
			i.set("mode", "")
			c.reaches(m, "read")
			if c.hasLabels("", "impl"); c.agent("audit").Name != "" || c.Exists("~/shop_audit") {
				t.Error("the failed add left something behind")
			}
		})
	}
}

func TestTmuxIsChosenOverITerm2(t *testing.T) {
	c := newCrew(t)
	i := c.iTerm2()
	c.Write("~/.handoffrc", `{"terminal": "screen"}`)
	c.mentions(c.Handoff("start", "impl=stand-in").Exits(1).Stderr, `"screen"`, "tmux")
	c.Write("~/.handoffrc", `{"terminal": "tmux"}`)
	i.set("calls", "")
	c.start("impl=stand-in")
	c.Write("~/.handoffrc", `{}`)
	c.Handoff("add", "audit=stand-in").OK()
	c.reaches(c.send("audit", "hello"), "read")
	c.hasLabels("impl", "audit", "control")
	if calls := c.Read(i.state + "/calls"); calls != "" {
		t.Errorf("iTerm2 was driven: %s", calls)
	}
}

// A plain screen shows no cursor and no faint text, which the screen rules of the real clients lean on.
func TestRealClientsGetMailInITerm2(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Codex))
	c.start("first=codex") // a person trusts the hooks once
	c.Handoff("kill", "--yes").OK()
	i := c.iTerm2()
	c.start("impl=claude", "audit=codex")
	for _, name := range []string{"impl", "audit"} {
		c.Handoff("bridge", "type", name, "my draft").OK()
		i.shows(name, "my draft")
		c.reaches(c.send(name, "hello "+name), "read")
		i.shows(name, "my draft")
	}
	if sent := c.Model.Requests(rig.Has("my draft")); len(sent)+len(i.calls("offer")) > 0 || len(i.calls("split")) != 2 {
		t.Errorf("the draft was sent %d times; keys %q; splits %q", len(sent), i.calls("offer"), i.calls("split"))
	}
}

func TestRealClientsGetMailInABareTerminal(t *testing.T) {
	t.Parallel()
	for _, client := range []rig.Client{rig.Claude, rig.Codex} {
		t.Run(string(client), func(t *testing.T) {
			c := newCrew(t, rig.With(client), rig.Without("tmux"))
			window := c.Terminal(rig.Cmd{Args: []string{"handoff", "run", "impl=" + string(client)}})
			if client == rig.Codex {
				window.AcceptHookReview()
			}
			c.ready("impl")
			window.WaitPrompt(client)
			window.Type("my draft")
			window.WaitFor("my draft")
			c.reaches(c.send("impl", "no keys were needed"), "read")
			c.mentions(c.Model.WaitFor(client, "no keys were needed").New, "handoff ring")
			window.WaitFor("my draft")
			if a := c.agent("impl"); a.Pane != "" || len(c.Model.Requests(rig.Has("my draft"))) > 0 {
				t.Errorf("impl is %+v, or its draft was sent", a)
			}
		})
	}
}
