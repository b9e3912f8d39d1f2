package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// listed is a pane as `list --json` prints it.
type listed struct {
	Pane, Address, Label, Process, Scope, Agent, State string
	Width, Height                                      int
	Active                                             bool
}

func (c *crew) panes() (all []listed) {
	c.T.Helper()
	c.Handoff("list", "--json").JSON(&all)
	return all
}

// hasLabels demands that the terminal's panes are exactly these, in any order. An unlabelled one is "".
func (c *crew) hasLabels(want ...string) {
	c.T.Helper()
	var got []string
	for _, p := range c.panes() {
		got = append(got, p.Label)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		c.T.Fatalf("the panes are %q, want %q", got, want)
	}
}

func (c *crew) labelled(label string) *rig.Pane {
	c.T.Helper()
	return c.Pane(c.Handoff("bridge", "resolve", label).OK())
}

// atShell waits until a pane's shell runs what is typed.
func (c *crew) atShell(p *rig.Pane) {
	c.T.Helper()
	c.Eventually("a shell in "+p.ID, func() bool {
		return slices.Contains([]string{"bash", "zsh", "fish"}, p.Format("#{pane_current_command}"))
	})
	p.Type("expr 400000000000 + 711\r")
	p.WaitFor("400000000711")
}

func (c *crew) leftNothing() {
	c.T.Helper()
	var status struct{ Agents []agent }
	c.Handoff("status", "--json").JSON(&status)
	files, _ := filepath.Glob(c.Path("~/.local/state/handoff/*/shop/*"))
	lanes, _ := filepath.Glob(c.Repo + "_*")
	if sessions := c.Run("tmux", "list-sessions").Stdout; len(status.Agents)+len(files)+len(lanes) > 0 || sessions != "" || strings.ReplaceAll(c.Git("branch"), "  develop\n", "") != "* main" {
		c.T.Fatalf("left behind: agents %v, files %v, lanes %v, sessions %q, branches %q", status.Agents, files, lanes, sessions, c.Git("branch"))
	}
}

func TestStartOpensAPaneEachAndRepairs(t *testing.T) {
	c := newCrew(t)
	team := []string{"impl=stand-in", "audit=stand-in", "docs=stand-in"}
	c.start(team...)
	c.hasLabels("impl", "audit", "docs", "control")
	if c.labelled("control").Format("#{pane_active}") != "1" {
		t.Error("control does not have the focus")
	}
	impl, audit := c.agent("impl"), c.pane("audit")

	audit.Submit("/exit")
	c.atShell(audit)
	c.Eventually("the prompt", func() bool { return strings.HasSuffix(strings.TrimSpace(audit.Screen()), "$") })
	c.pane("docs").Close()
	c.labelled("control").Close()
	c.start(team...)
	c.hasLabels("impl", "audit", "docs", "control")
	if now := c.agent("impl"); now.Session != impl.Session || now.Pane != impl.Pane || c.agent("audit").Pane != audit.ID {
		t.Errorf("impl was %+v and is %+v; audit was in %s and is in %s", impl, now, audit.ID, c.agent("audit").Pane)
	}

	// What a person has begun in an agent's old pane is theirs.
	audit.Submit("/exit")
	c.atShell(audit)
	audit.Type("half a command")
	audit.WaitFor("half a command")
	c.start()
	c.hasLabels("impl", "audit", "docs", "control", "")
	c.mentions(audit.Screen(), "half a command")
	c.mentions(c.Handoff("start", "impl=claude").Exits(0).Stderr, "goes on as `stand-in`")
}

func TestConcurrentStartsMakeOneTeam(t *testing.T) {
	c := newCrew(t)
	var starts []*rig.Process
	for range 4 {
		starts = append(starts, c.Start(rig.Cmd{Args: []string{"handoff", "start", "impl=stand-in", "audit=stand-in"}}))
	}
	for _, p := range starts {
		p.Wait().OK()
	}
	c.hasLabels("impl", "audit", "control")
}

func TestProjectsRunSideBySide(t *testing.T) {
	c := newCrew(t)
	other := c.Mkdir("~/elsewhere/shop")
	c.Git("init", "-q", other)
	c.start("impl=stand-in")
	c.mentions(c.Handoff("start", "-d", other, "impl=stand-in").OK(), "handoff attach --session handoff-shop-2")
	c.hasLabels("impl", "control", "impl", "control")

	var m message
	c.Do(rig.Cmd{Args: []string{"handoff", "send", "impl", "for the other shop", "--json"}, Dir: other}).JSON(&m)
	c.reaches(m, "read")
	if strings.Contains(c.given("impl"), "other shop") || c.labelled("impl").ID != c.agent("impl").Pane {
		t.Error("one project reached into the other")
	}
	c.mentions(c.Handoff("kill", "-d", other).Exits(1).Stderr, "[E601]", "handoff-shop-2")
	c.Handoff("kill", "-s", "handoff-shop-2", "--force").OK()
	c.hasLabels("impl", "control")
	c.mentions(c.Handoff("attach", "-d", other).Exits(1).Stderr, "[E402]")

	c.Tmux("new-session", "-d", "-s", "mine")
	c.mentions(c.Handoff("start", "-d", other, "-s", "mine").Exits(1).Stderr, "[E402]", "not team shop-2's own")
	c.Handoff("kill", "-s", "mine", "--yes").Exits(1)
	c.Tmux("rename-session", "-t", "handoff-shop", "renamed")
	c.mentions(c.Handoff("kill", "--yes").OK(), "renamed")
	if left := c.Tmux("list-sessions", "-F", "#S"); left != "mine" || c.agent("impl").State != "gone" {
		t.Errorf("sessions %q, impl %+v", left, c.agent("impl"))
	}
}

func TestStartLeavesTheUsersTmuxAlone(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.tmux.conf", `set -g prefix C-a
set -g base-index 5
set -g pane-base-index 3
set -g renumber-windows on
set -g default-command 'echo not this; sleep 1000'
setw -g synchronize-panes on
setw -g remain-on-exit on
bind -n M-n next-window
`)
	c.Tmux("new-session", "-d", "-s", "mine")
	settings := func() string {
		return c.Tmux("show-options", "-g") + c.Tmux("show-options", "-gw") + c.Tmux("show-options", "-s") + c.Tmux("list-keys") + c.Tmux("show-environment", "-g") +
			c.Tmux("show-hooks", "-g") + c.Tmux("show-options", "-t", "mine") + c.Tmux("show-options", "-w", "-t", "mine")
	}
	before := settings()
	c.start("impl=stand-in", "audit=stand-in")
	c.Handoff("add", "docs=stand-in").OK()
	c.Handoff("layout", "vertical").OK()
	c.Handoff("relabel").OK()
	c.reaches(c.send("audit", "hello"), "read")
	c.atShell(c.labelled("control"))
	if after := settings(); after != before {
		t.Errorf("the user's tmux was:\n%s\nand is:\n%s", before, after)
	}
}

func TestStartOutlivesDestroyUnattached(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.tmux.conf", "set -g destroy-unattached on\n")
	c.start("impl=stand-in")
	c.hasLabels("impl", "control")
}

func TestThePaneOutlivesSignalsAndItsClient(t *testing.T) {
	c := newCrew(t)
	c.Program("plain", `trap 'echo continued' CONT; echo "up in $PWD"; while :; do read -r line && echo "got $line"; done`)
	c.Write("~/.handoffrc", `{"agents": {"plain": {"command": "plain"}}}`)
	c.Handoff("start", "plain").OK()
	p := c.pane("plain")
	p.WaitFor("up in " + c.Repo)
	p.Keys("C-z")
	p.WaitFor("continued")
	p.Type("more\r")
	p.WaitFor("got more")
	p.Keys("C-c")
	c.becomes("plain", "gone")
	c.atShell(p)
	c.hasLabels("plain", "control")
}

// The whole life of a team, under a login shell whose rc file is slow and eats a key, in a path that needs quoting.
func TestTheFlowsPassUnderEveryShell(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	for shell, rc := range map[string][2]string{
		"bash": {"~/.bash_profile", "sleep 3; read -r -n1 -t1 key"},
		"zsh":  {"~/.zshrc", "sleep 3; read -k1 -t1 key"},
		"fish": {"~/.config/fish/conf.d/slow.fish", "sleep 3"},
	} {
		t.Run(shell, func(t *testing.T) {
			c := newCrew(t)
			rig.NeedProgram(t, shell)
			c.Setenv("SHELL", c.Run("sh", "-c", "command -v "+shell).OK())
			c.Write(rc[0], rc[1]+"\n")
			repo := c.Mkdir(`~/Über uns/it's 店 #{a} $b;`)
			c.Git("clone", "-q", c.Repo, repo)
			c.Repo = repo
			c.Setenv("HANDOFF_HOME", c.Path("~/état de l'art"))
			prompt := strings.Repeat("it's \"quoted\" \\n `id` $HOME #{pane_id} ; 店\n", 120) + "end;"
			c.Program("echoes", `printf %s "$1" > ~/argv.tmp; mv ~/argv.tmp ~/argv; exec cat`)
			c.Write("~/.handoffrc", `{"agents": {"echoes": {"command": "echoes"}}}`)
			c.Handoff("start", "echoes '"+strings.ReplaceAll(prompt, "'", `'\''`)+"'").OK()
			c.Eventually("the client to start", func() bool { return c.Exists("~/argv") })
			if c.Read("~/argv") != prompt {
				t.Errorf("the argument came as %q", c.Read("~/argv"))
			}

			c.start("--worktrees", "api=stand-in")
			c.Handoff("add", "--worktrees", "web=stand-in").OK()
			c.ready("web")
			c.Handoff("dispatch", "web", "Add the basket").OK()
			c.reaches(c.logged("Add the basket"), "read")
			c.Write(repo+"_web/größe.txt", "basket\n")
			c.Git("-C", repo+"_web", "add", ".")
			c.Git("-C", repo+"_web", "commit", "-qm", "Add the basket")
			c.becomes("web", "idle")
			c.Handoff("merge", "web").OK()
			c.Handoff("sync").OK()
			c.mentions(c.Read(repo+"_api/größe.txt"), "basket")
			api := c.agent("api")
			c.Handoff("kill", "--yes").OK()
			waiting := c.send("api", "while you were out")
			c.Handoff("restore").OK()
			c.reaches(waiting, "read")
			if now := c.agent("api"); now.Session != api.Session || now.Dir != repo+"_api" || c.pane("api").Format("#{pane_current_path}") != now.Dir {
				t.Errorf("api was %+v and is %+v", api, now)
			}
			c.reaches(c.send("web", "that is all"), "read")
			c.ready("web")
			c.mentions(c.Handoff("remove", "web").OK(), "Closed the lane web")
			c.becomes("api", "idle")
			c.pane("api").Submit("/exit")
			c.Eventually(shell+" to follow the client", func() bool { return c.pane("api").Format("#{pane_current_command}") == shell })
		})
	}
}

func TestAFailedStartLeavesNothing(t *testing.T) {
	c := newCrew(t)
	tmux := c.Run("sh", "-c", "command -v tmux").OK()
	c.mentions(c.Handoff("start", "--worktrees", "impl=stand-in", "audit=codex").Exits(1).Stderr, "codex is not on PATH", "npm install")
	c.mentions(c.Handoff("start", "impl=stand-in", "audit=nonesuch").Exits(1).Stderr, "[E701]", "claude")
	c.mentions(c.Handoff("start", "a=stand-in", "A=stand-in").Exits(1).Stderr, "given twice")
	c.mentions(c.Handoff("start", "control=stand-in").Exits(1).Stderr, "reserved")
	c.mentions(c.Handoff("start", "stand-in", "-d", "nowhere").Exits(1).Stderr, "no directory")
	c.mentions(c.Handoff("start", "stand-in", "-s", "a:b").Exits(1).Stderr, "invalid session name")
	c.mentions(c.Handoff("add", "stand-in").Exits(1).Stderr, "[E402]", "handoff start")
	c.Program("claude", "exec cat")
	c.mentions(c.Handoff("start", "--worktrees", "impl=stand-in", "audit=claude --settings missing.json").Exits(1).Stderr, "missing.json")
	c.leftNothing()

	c.Program("tmux", `case "$*" in *new-session*) echo 'tmux: unknown option -- e' >&2;; *) echo 'no server running' >&2;; esac; exit 1`)
	c.mentions(c.Handoff("start", "impl=stand-in").Exits(1).Stderr, "unknown option", "tmux 3.2")

	// tmux gives out when two clients are running already.
	c.Program("tmux", `case "$*" in *split-window*shop_docs*) echo 'no space for new pane' >&2; exit 1;; esac; exec `+tmux+` "$@"`)
	c.mentions(c.Handoff("start", "--worktrees", "impl=stand-in", "audit=stand-in", "docs=stand-in").Exits(1).Stderr, "pane of docs", "no space")
	c.leftNothing()
}

func TestStartWithoutTmux(t *testing.T) {
	c := newCrew(t, rig.Without("tmux"))
	c.mentions(c.Handoff("start", "--worktrees", "impl=stand-in").Exits(1).Stderr, "tmux is not installed", "apt install tmux", "handoff run")
	if c.Exists("~/shop_impl") || c.agent("impl").Name != "" {
		t.Error("something was left behind")
	}
}

func TestARepositorysCommandNeedsTrust(t *testing.T) {
	c := newCrew(t)
	c.Program("wrapped", `echo "$@" > ~/ran; exec cat`)
	c.Write(".handoff/config.json", `{"agents": {"claude": {"command": "wrapped --model 'big one'"}}}`)
	c.mentions(c.Handoff("start", "impl=claude").Exits(1).Stderr, "wrapped --model", "handoff trust")
	c.mentions(c.Do(rig.Cmd{Args: []string{"handoff", "trust"}, Stdin: "y\n"}).Exits(1).Stderr, "only a person at a terminal")
	c.leftNothing()

	person := c.Terminal(rig.Cmd{Args: []string{"handoff", "trust"}})
	person.WaitFor("Trust it?")
	person.Type("y\r")
	person.WaitFor("Trusted")
	c.Handoff("start", "impl=claude").OK()
	c.Eventually("the command to run with Claude Code's hooks", func() bool {
		return c.Exists("~/ran") && strings.HasPrefix(c.Read("~/ran"), "--model big one --settings ")
	})

	c.Write(".handoff/config.json", `{"agents": {"claude": {"command": "wrapped --other"}}}`)
	c.mentions(c.Handoff("add", "audit=claude").Exits(1).Stderr, "has changed")
}

func TestStartAttachesOnATerminalAndShowsItsNotes(t *testing.T) {
	c := newCrew(t)
	c.Handoff("halt", "50% #1 done").OK()
	person := c.Terminal(rig.Cmd{Args: []string{"handoff", "start", "impl=stand-in"}})
	person.WaitFor("Mail will wait: halted (50% #1 done)")
	person.WaitFor("control")
	person.WaitFor("stand-in: no model")
	c.Tmux("detach-client", "-s", "handoff-shop")
	if code := person.WaitExit(); code != 0 {
		t.Errorf("start exited %d", code)
	}
	c.Terminal(rig.Cmd{Args: []string{"handoff", "start"}}).WaitFor("stand-in: no model")
	c.Eventually("the note on the status line", func() bool {
		return strings.Contains(c.Tmux("show-messages"), "message: Mail will wait: halted (50% #")
	})

	// Inside tmux it switches, and does not nest.
	own := c.Open("bash")
	seat := own.Attach()
	c.atShell(own)
	own.Type("handoff attach\r")
	seat.WaitFor("stand-in: no model")
}

func TestRunTakesThisTerminal(t *testing.T) {
	c := newCrew(t)
	p := c.Open("handoff", "run", "impl=stand-in", "--", "--pace", "1ms")
	c.ready("impl")
	if c.agent("impl").Pane != p.ID {
		t.Errorf("impl is %+v, want it in %s", c.agent("impl"), p.ID)
	}
	c.reaches(c.send("impl", "hello"), "read")
	c.mentions(c.Handoff("run", "IMPL=stand-in").Exits(1).Stderr, "impl is a live agent", "--force")
	c.mentions(c.Handoff("run", "a=stand-in", "b=stand-in").Exits(1).Stderr, "run starts one agent")
	successor := c.Open("handoff", "run", "--force", "impl=stand-in")
	c.Eventually("the name to move", func() bool { return c.stored("impl").Pane == successor.ID })
	c.reaches(c.send("impl", "for the successor"), "read")
	if p.Shows("for the successor") {
		t.Error("the old session got the successor's mail")
	}
}

func TestStartKeepsAHalfTypedCommand(t *testing.T) {
	c := newCrew(t)
	c.start("impl=stand-in")
	old := c.pane("impl")
	old.Submit("/exit")
	c.atShell(old)
	old.Type("echo mine > ")
	old.WaitFor("mine >")
	c.start()
	if c.agent("impl").Pane == old.ID || !old.Shows("mine >") {
		t.Errorf("its pane was taken:\n%s", old.Screen())
	}
}

func TestStartFromInsideTmuxLabelsOnlyItsOwnPanes(t *testing.T) {
	c := newCrew(t)
	c.runIn(c.shellPane(), "handoff start --detach a=stand-in b=stand-in")
	c.hasLabels("", "a", "b", "control")
	if c.labelled("b").ID != c.agent("b").Pane || c.labelled("control").Format("#{pane_active}") != "1" {
		t.Errorf("the panes are %+v", c.panes())
	}
}
