package e2e

import (
	"testing"

	"handoff/internal/rig"
)

func TestOurPanesHaveTheEnvironmentOfStartUnderEveryShell(t *testing.T) {
	t.Parallel()
	const posix = "export PATH=/usr/bin:/bin FROM_PROFILE=read\n"
	for shell, profile := range map[string][2]string{
		"bash": {"~/.bash_profile", posix},
		"sh":   {"~/.profile", posix},
		"zsh":  {"~/.zprofile", posix},
		"fish": {"~/.config/fish/config.fish", "set -gx PATH /usr/bin /bin; set -gx FROM_PROFILE read\n"},
	} {
		t.Run(shell, func(t *testing.T) {
			c := newCrew(t)
			rig.NeedProgram(t, shell)
			c.Setenv("SHELL", c.Run("sh", "-c", "command -v "+shell).OK())
			c.Write(profile[0], profile[1])
			c.Write("~/.zshrc", "")
			c.Do(rig.Cmd{Args: []string{"tmux", "new-session", "-d", "-s", "older", "cat"}, Env: []string{"OF_SERVER=leaked"}}).OK()
			c.Setenv("OF_START", "kept")
			c.start("impl=stand-in")
			agent := c.pane("impl")
			agent.Keys("C-d")
			c.becomes("impl", "gone")
			for label, pane := range map[string]*rig.Pane{"control": c.labelled("control"), "impl": agent} {
				c.Eventually("a shell in "+label, func() bool { return pane.Format("#{cursor_x}") != "0" && pane.Format("#{alternate_on}") == "0" })
				pane.Type(`handoff send user "` + label + ` $FROM_PROFILE $OF_START $OF_SERVER."` + "\r")
				c.mentions(c.logged(label+" ").Body, label+" read kept .")
			}
		})
	}
}

// holdsNowhere demands that no file of handoff's own has the text.
func (c *crew) holdsNowhere(text string) {
	c.T.Helper()
	if found := c.Run("grep", "-rlaF", "-D", "skip", "--", text, c.StateDir(), c.Repo); found.Stdout != "" {
		c.T.Errorf("a secret is stored in:\n%s", found.Stdout)
	}
}

func TestASecretInACommandComesFromTheShellThatRestores(t *testing.T) {
	c := newCrew(t)
	c.Program("keyed", `echo "$API_KEY $2" >> ~/keys; exec cat`)
	c.Write("~/.handoffrc", `{"agents": {"keyed": {"command": "API_KEY=$WORK_TOKEN keyed"}}}`)
	const first, second = "q7Zp2LmX9vTk4RwB8sNc", "h3Yd6JfU1bGe5QaV0xMz"
	with := func(token string, args ...string) rig.Result {
		return c.Do(rig.Cmd{Args: append([]string{"handoff"}, args...), Env: []string{"WORK_TOKEN=" + token}})
	}
	with(first, "start", "work=keyed --key $WORK_TOKEN", "--detach").OK()
	c.Handoff("kill", "--yes").OK()
	c.mentions(c.Handoff("restore").Exits(1).Stderr, "export WORK_TOKEN")
	with(second, "restore").OK()
	c.Eventually("both launches", func() bool { return c.Read("~/keys") == first+" "+first+"\n"+second+" "+second+"\n" })
	c.holdsNowhere(first)
	c.holdsNowhere(second)
}

func TestASuccessorHasTheEnvironmentThatItsTeamWasStartedIn(t *testing.T) {
	c := newCrew(t)
	c.Program("noting", `echo "$OF_START $OF_BOTH" >> ~/noted; while printf '> '; read -r line; do :; done`)
	c.Write("~/.handoffrc", `{"agents": {"noting": {"command": "noting"}}}`)
	c.Do(rig.Cmd{Args: []string{"handoff", "start", "impl=noting", "--detach"}, Env: []string{"OF_START=start", "OF_BOTH=start"}}).OK()
	c.Do(rig.Cmd{Args: []string{"handoff", "next", "impl", "--launch"}, Env: []string{"OF_BOTH=next"}}).OK()
	if got := c.Read("~/noted"); got != "start start\nstart next\n" {
		t.Errorf("the two sessions saw:\n%s", got)
	}
}

func TestAnAgentStartsInTheSameSubfolderOfItsLane(t *testing.T) {
	c := newCrew(t)
	c.Mkdir("apps/web")
	c.commitIn(".", "apps/web/index.html", "<p>shop\n")
	start := func(dir string, args ...string) rig.Result {
		return c.Do(rig.Cmd{Args: append([]string{"handoff", "start", "--worktrees", "--detach"}, args...), Dir: dir}).Exits(0)
	}
	want := c.Path("~/shop_ann/apps/web")
	c.mentions(start("apps/web", "ann=stand-in", "--dry-run").Stdout, "start ann in "+want)
	start("apps/web", "ann=stand-in")
	c.mentions(start(c.Mkdir("apps/untracked"), "bob=stand-in").Stderr, "bob starts at the top of its lane")
	c.Handoff("kill", "--yes").OK()
	start(".")
	c.ready("ann")
	if ann, bob := c.agent("ann"), c.agent("bob"); ann.Dir != want || ann.Lane != "ann" || bob.Dir != c.Path("~/shop_bob") {
		t.Errorf("ann is %+v, and bob is %+v", ann, bob)
	}
	if dir := c.pane("ann").Format("#{pane_current_path}"); dir != want {
		t.Errorf("ann runs in %s", dir)
	}
}
