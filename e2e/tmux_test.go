package e2e

import (
	"errors"
	"strings"
	"testing"

	"handoff/internal/rig"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// onEachTmux runs a test on the newest tmux and on the oldest that we support.
func onEachTmux(t *testing.T, test func(t *testing.T, c *crew)) {
	t.Parallel()
	for name, option := range map[string]rig.Option{"new": rig.Dark, "oldest": rig.OldestTmux} {
		t.Run(name, func(t *testing.T) { test(t, newCrew(t, option)) })
	}
}

func TestTmuxKeysLoadOnlyAfterSetup(t *testing.T) {
	c := newCrew(t)
	keys := func() string { return c.Tmux("list-keys", "-T", "root") }
	c.Write("~/.handoff/tmux.conf", "bind -n M-i select-pane -U\n")
	c.start(c.standIn("impl"))
	if strings.Contains(keys(), "M-i") {
		t.Fatal("the Node tool's file was loaded")
	}
	c.Write("~/.handoffrc", `{"tmux": {"scrollback": 1234}}`)
	c.Handoff("setup", "--yes", "--no-keybindings").OK()
	c.Handoff("start", c.standIn("impl"), "--scope", "second").OK()
	if strings.Contains(keys(), "M-i") || c.Pane("handoff-second:").Format("#{history_limit}") != "1234" {
		t.Fatal("the flag or the setting was not followed")
	}
	c.Handoff("setup", "--yes").OK()
	c.Handoff("start", c.standIn("impl"), "--scope", "third", "--no-config").OK()
	c.occurs(keys(), "M-i", 0)
	c.Handoff("start", c.standIn("impl"), "--scope", "fourth").OK()
	c.mentions(keys(), strings.Fields("M-i M-k M-j M-l M-n M-w M-o M-g M-y M-u M-h M-m M-Tab")...)
	c.Handoff("kill", "--yes", "--scope", "third").OK()
	c.mentions(keys(), "M-i")
	c.Handoff("uninstall", "--yes").OK()
	c.occurs(keys(), "M-i", 0)
}

func TestOurKeysAndOptionsStayInOurSession(t *testing.T) {
	onEachTmux(t, func(t *testing.T, c *crew) {
		c.Write("~/.tmux.conf", "bind -n M-j set -g @theirs j\nbind -n M-Tab set -g @theirs tab\nset -g history-limit 50000\nset -g mouse off\n")
		c.Tmux("new-session", "-d", "-s", "mine", "cat", "-v")
		options := func() string {
			return c.Tmux("show-options", "-g") + c.Tmux("show-options", "-gw") + c.Tmux("show-options", "-s") + c.Tmux("show-hooks", "-g") +
				c.Tmux("show-options", "-t", "mine") + c.Tmux("show-options", "-w", "-t", "mine:")
		}
		optionsBefore, keysBefore := options(), c.Tmux("list-keys")
		c.Handoff("setup", "--yes", "--only", "tmux").OK()
		if said := c.Handoff("start", "impl=stand-in", "--detach").Exits(0).Stderr; strings.Contains(said, "did not load") {
			t.Fatal(said)
		}
		if after := options(); after != optionsBefore {
			t.Errorf("the user's options were:\n%s\nand are:\n%s", optionsBefore, after)
		}

		mine := c.Pane("mine:")
		mine.Attach().Keys("M-m")
		mine.WaitFor("^[m")

		ours := c.labelled("control")
		person := ours.Attach()
		for key, mark := range map[string]string{"M-j": "j", "M-Tab": "tab"} {
			person.Keys(key)
			c.Eventually("the user's own "+key+" acts", func() bool { return c.Tmux("show-options", "-gqv", "@theirs") == mark })
		}
		person.Keys("M-n")
		c.Eventually("a new pane", func() bool { return ours.Format("#{window_panes}") == "3" })
		person.Keys("M-m")
		c.Eventually("a new window", func() bool { return ours.Format("#{session_windows}") == "2" })
		for _, pane := range []*rig.Pane{ours, c.Pane("handoff-shop:")} {
			if got := pane.Format("#{mouse} #{history_limit} #{mode-keys} #{pane-border-status} #{pane-border-lines}"); got != "1 50000 vi top heavy" {
				t.Errorf("our pane %s has the options %q", pane.ID, got)
			}
		}
		c.mentions(ours.Format("#{pane-border-format}"), "handoff_facts")

		c.Handoff("kill", "--yes").OK()
		if after := c.Tmux("list-keys"); after != keysBefore {
			t.Errorf("the user's keys were:\n%s\nand are:\n%s", keysBefore, after)
		}
	})
}

func TestUsersTextStaysTextInTmux(t *testing.T) {
	onEachTmux(t, func(t *testing.T, c *crew) {
		const odd = "#[fg=red]a##b #{pid} #(touch ran) 5%d"
		repo := c.Path("~/" + odd)
		c.Git("clone", "-q", c.Repo, repo)
		c.Repo = repo
		c.Handoff("start", "impl=stand-in", "--scope", "shop", "--detach").OK()
		c.Setenv("HANDOFF_SCOPE", "shop")
		c.ready("impl")
		control := c.labelled("control")
		c.Eventually("the control shell is in the repository", func() bool { return control.Format("#{pane_current_path}") == repo })

		c.Handoff("bridge", "name", "impl", odd).OK()
		person := control.Attach()
		person.WaitFor(" " + odd + " ")
		if title := c.pane("impl").Format("#{pane_title}"); strings.Contains(title, "#[") || !strings.HasSuffix(title, odd[1:]) {
			t.Errorf("the title is %q", title)
		}

		server := tmux.Server{Env: c.Env()}
		if !server.ShowMessage(t.Context(), "told "+odd) {
			t.Fatal("nobody was told")
		}
		person.WaitFor("told " + odd)
		if c.Exists("ran") || c.Exists("~/ran") {
			t.Error("a command in the text ran")
		}
	})
}

func TestATeamWorksOnTheOldestTmux(t *testing.T) {
	c := newCrew(t, rig.OldestTmux)
	c.start("a=stand-in", "b=stand-in", "c=stand-in", "d=stand-in")
	control := c.labelled("control")
	if size := control.Format("#{window_width}x#{window_height}"); size != "200x50" {
		t.Errorf("the window is %s", size)
	}
	c.Handoff("add", "e=stand-in").OK()
	c.Handoff("layout", "horizontal").OK()
	c.reaches(c.send("a", "by a typed ring"), "read")
	c.becomes("a", "idle")
	c.Handoff("dispatch", "a", "--fresh", "for a new session").OK()
	c.Handoff("remove", "b", "--force").OK()
	c.Handoff("focus", "c").OK()

	c.pane("c").Attach()
	c.Eventually("the window follows the person's terminal", func() bool { return control.Format("#{window_width}") != "200" })
	c.Handoff("kill", "--yes").OK()
	away := c.send("d", "while it was away")
	c.Handoff("restore", "--detach").OK()
	c.reaches(away, "read")
}

func TestAPaneThatHasJustClosedDoesNotCrashTheServer(t *testing.T) {
	onEachTmux(t, func(t *testing.T, c *crew) {
		c.Tmux("new-session", "-d", "-s", "mine", "cat")
		c.Tmux("split-window", "-t", "mine:", "cat")
		ctx, server := t.Context(), tmux.Server{Env: c.Env()}
		panes, err := server.Panes(ctx)
		if err != nil {
			t.Fatal(err)
		}
		closed := panes[len(panes)-1].Pane
		seen, err := server.Look(ctx, closed)
		if err != nil {
			t.Fatal(err)
		}
		c.Tmux("kill-pane", "-t", closed.ID)

		if _, err := server.Look(ctx, closed); !errors.Is(err, terminal.ErrPaneGone) {
			t.Errorf("a look gives %v", err)
		}
		if server.PressIfUnchanged(ctx, closed, seen, terminal.Enter) == nil {
			t.Error("a key was reported as pressed")
		}
		if server.Paste(ctx, closed, seen, "text") == nil {
			t.Error("a text was reported as pasted")
		}
		if left, err := server.Panes(ctx); len(left) != len(panes)-1 {
			t.Errorf("the server has %d of its %d panes left (%v)", len(left), len(panes), err)
		}
	})
}
