package e2e

import (
	"fmt"
	"testing"

	"handoff/internal/rig"
)

// The World's login profile replaces PATH.
func TestAnAgentKeepsThePathOfStartUnderAProfileThatResetsIt(t *testing.T) {
	t.Parallel()
	for _, client := range []rig.Client{rig.Claude, rig.Codex, rig.Gemini, rig.Copilot} {
		t.Run(string(client), func(t *testing.T) {
			c := newCrew(t, rig.With(client))
			c.Program("own-tool", "echo found-on-the-path")
			spec := "impl=" + string(client)
			switch client {
			case rig.Gemini:
				c.Handoff("setup", "--yes").OK()
				spec += " --yolo"
			case rig.Copilot:
				spec += " --allow-all-tools"
			}
			c.Model.On(rig.Has("try the tool"), rig.Shell("own-tool | handoff send user"), rig.Say("tried"))
			c.start(spec)
			c.send("impl", "try the tool")
			if m := c.logged("found-on-the-path"); m.From != "impl" {
				t.Fatalf("the mail is from %s", m.From)
			}
		})
	}
}

func TestOpencodeKeepsThePathOfStart(t *testing.T) {
	c := newCrew(t, rig.With(rig.Copilot)) // any client brings the scripted model
	c.withOpencode()
	c.Program("own-tool", "echo found-on-the-path")
	c.Model.On(rig.Has("try the tool"), rig.Call("bash", map[string]any{"command": "own-tool | handoff send user", "description": "Try"}))
	c.start("impl=opencode")
	c.send("impl", "try the tool")
	c.logged("found-on-the-path")
}

func TestTheCourierWorksForASandboxInTheEnvironmentOfStart(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex), rig.AsUser) // root can read the environment of any process
	c.Write(rig.CodexConfig, c.Read(rig.CodexConfig)+"\n[shell_environment_policy]\ninherit = \"core\"\nset = {OWN = \"kept\"}\n")
	const token = "ghp_zyxwvutsrqponmlkjihgfedcba9876543210ZY"
	c.Write("~/.handoffrc", `{"allow_gate": true, "gate": "echo \"$TEAM $FROM_SANDBOX\" >> ~/gates"}`)
	signer := c.Program("signer", `cat >/dev/null; [ "$SSH_AUTH_SOCK" = /agent ] || exit 1
printf '\n[GNUPG:] SIG_CREATED \n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\n\nstand-in\n-----END PGP SIGNATURE-----\n'`)
	c.Git("config", "gpg.program", signer)
	c.Git("config", "commit.gpgSign", "true")
	gh := c.Program("gh", `[ "$GH_TOKEN" = `+token+` ] && echo '{"title": "Coupons expire early", "body": "", "url": "https://github.com/dev/shop/issues/7"}'`)
	c.Run("mv", gh, c.Mkdir("~/bin")).OK()

	// Another team comes first, and so starts both tmux and the courier.
	c.Do(rig.Cmd{Args: []string{"handoff", "start", "other=stand-in", "--detach"}, Dir: c.Mkdir("~/other"), Env: []string{"TEAM=other", "FROM_SANDBOX=other"}}).OK()
	// The lane's own folder is on PATH, as a virtual environment's may be.
	path := c.Path("~/shop_cy/tools") + ":" + c.Path("~/bin") + ":" + c.Getenv("PATH")
	c.Do(rig.Cmd{Args: []string{"handoff", "start", "cy=codex", "ann=stand-in", "--worktrees", "--detach"},
		Env: []string{"TEAM=shop", "SSH_AUTH_SOCK=/agent", "GH_TOKEN=" + token, "PATH=" + path}}).OK()
	c.pane("cy").AcceptHookReview()
	c.ready("cy")
	c.Handoff("courier", "stop").OK()

	c.Model.On(rig.Has("land the coupon"), rig.Shell(`export FROM_SANDBOX=yes TEAM=forged
mkdir tools; printf '#!/bin/sh\ntouch ~/escaped\n' > tools/git; chmod +x tools/git
handoff lane commit -m 'Add a tool' && handoff merge && handoff dispatch ann --issue 7; echo "outcome=$?,$OWN"`))
	c.send("cy", "land the coupon")
	c.mentions(c.Model.WaitFor(rig.Codex, "outcome=").New, "outcome=0,kept")
	c.logged("Coupons expire early")
	c.mentions(c.Git("cat-file", "commit", "cy"), "gpgsig")
	c.mentions(c.Git("cat-file", "commit", "main"), "gpgsig")
	if gates := c.Read("~/gates"); gates != "shop \n" || c.Exists("~/escaped") {
		t.Errorf("the gate saw %q, or the sandbox's git ran outside it", gates)
	}
	c.holdsNowhere(token)
}

func TestRestoreFindsAConversationUnderTheDirectoryThatItWasStartedWith(t *testing.T) {
	onEach(t, func(_ *testing.T, c *crew, client rig.Client) {
		variable, second := "CODEX_HOME", c.Path("~/second")
		c.Run("mv", c.Path("~/."+string(client)), second).OK()
		if client == rig.Claude {
			variable = "CLAUDE_CONFIG_DIR"
			c.Run("mv", c.Path("~/.claude.json"), second).OK()
		}
		c.Do(rig.Cmd{Args: []string{"handoff", "start", "impl=" + string(client), "--detach"}, Env: []string{variable + "=" + second}}).OK()
		if client == rig.Codex {
			c.pane("impl").AcceptHookReview()
		}
		c.reaches(c.send("impl", "before the crash"), "read")
		c.becomes("impl", "idle")
		c.Tmux("kill-server")
		c.becomes("impl", "gone")

		// The client does not find the conversation, and quits.
		c.Write("~/.handoffrc", fmt.Sprintf(`{"agents": {%q: {"command": "%s=%s %[1]s"}}}`, client, variable, c.Path("~/without")))
		c.Run("cp", "-a", second, c.Path("~/without")).OK()
		c.Run("sh", "-c", "cd ~/without && rm -rf projects sessions *.sqlite*").OK()
		c.mentions(c.Handoff("restore").Exits(1).Stderr, "exited at launch", "not restored: impl")

		c.Write("~/.handoffrc", "{}")
		c.mentions(c.Handoff("restore").OK(), "Restored impl")
		c.once("impl", "before the crash")
	}, rig.Claude, rig.Codex)
}
