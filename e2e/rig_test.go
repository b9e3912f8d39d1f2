package e2e

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

func TestRigIsSealed(t *testing.T) {
	t.Parallel()
	rig.NeedSeal(t)
	links, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Errorf("the network %s is up", link.Name)
		}
	}
	if os.Getppid() != 1 {
		t.Errorf("the parent is %d, not the seal's first process", os.Getppid())
	}
	w := rig.New(t)
	orphan := w.Run("sh", "-c", "true & echo $!").OK()
	w.Eventually("the orphan to be reaped", func() bool { return !w.Exists("/proc/" + orphan) })
}

func TestRigWorldIsBareAndLeavesNothing(t *testing.T) {
	t.Parallel()
	var w *rig.World
	t.Run("life", func(t *testing.T) {
		w = rig.New(t, rig.AsUser, rig.Without("jq"))
		if got := strings.Split(w.Run("env").OK(), "\n"); !slices.Equal(got, w.Env()) {
			t.Errorf("the environment is %q", got)
		}
		if w.Run("id", "-u").OK() == "0" {
			t.Error("AsUser runs as root")
		}
		if found := w.Run("bash", "-c", "type -P jq claude codex").Stdout; found != "" {
			t.Errorf("on PATH: %s", found)
		}
		w.Run("sh", "-c", "sleep 600 >/dev/null 2>&1 &").OK()
		w.Open("cat")
	})
	if left := w.Processes(); len(left) > 0 || w.Exists(w.Root) {
		t.Errorf("processes %v or the folder outlived the test", left)
	}
}

func TestRigTerminals(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	bare := w.Terminal(rig.Cmd{Args: []string{"sh", "-c", `test -t 0 && echo "tmux=[$TMUX$TMUX_PANE]"; read -r _; exit 7`}})
	bare.WaitFor("tmux=[]")
	bare.Keys("Enter")
	if code := bare.WaitExit(); code != 7 {
		t.Errorf("exit %d, want 7", code)
	}

	pane := w.Open("cat")
	person := pane.Attach()
	person.Type("-a person;")
	pane.WaitFor("-a person;")
	activity := func() string { return w.Tmux("list-clients", "-F", "#{client_activity}") }
	before := activity()
	w.Eventually("tmux to notice the person's keys", func() bool {
		person.Type(".")
		return activity() != before
	})
}

// startBare starts a client without handoff.
func startBare(w *rig.World, c rig.Client) *rig.Pane {
	w.T.Helper()
	flags := map[rig.Client][]string{rig.Codex: {"--no-daemon"}, rig.Gemini: {"--yolo"}, rig.Copilot: {"--allow-all"}}[c]
	if c == rig.Gemini { // it draws its prompt before it takes keys
		flags = append(flags, "-i", "hello")
	}
	w.PathInProfile()
	pane := w.Open(append([]string{string(c)}, flags...)...)
	if c == rig.Gemini {
		pane.WaitFor("✦ ok")
	}
	pane.WaitPrompt(c)
	return pane
}

func TestRigClientRunsScriptedCommands(t *testing.T) {
	t.Parallel()
	for _, c := range []rig.Client{rig.Claude, rig.Codex, rig.Gemini, rig.Copilot} {
		t.Run(string(c), func(t *testing.T) {
			t.Parallel()
			w := rig.New(t, rig.With(c))
			gate := w.Model.Gate()
			w.Model.On(rig.Has("count 你好"), rig.Shell("expr 400000000000 + 711", "handoff --help"), rig.Say("all counted\n").Midway(gate))
			w.SetJSON(rig.GeminiSettings, false, "tools", "shell", "enableInteractiveShell") // on a slow machine it loses a quick command's output
			pane := startBare(w, c)
			(&crew{World: w}).prompt(pane, "count 你好")

			got := w.Model.WaitFor(c, "400000000711")
			if len(got.Results) != 2 || !strings.Contains(got.New, "Usage") || strings.Contains(got.New, "count 你好") {
				t.Errorf("want just the two results, got %d in:\n%s", len(got.Results), got.New)
			}
			if n := w.Model.Count(c, "count 你好"); n != 1 {
				t.Errorf("the prompt is in the conversation %d times", n)
			}
			gate.Wait()
			pane.WaitFor("all counted")
			gate.Open()
		})
	}
}

func TestRigClientMeetsErrorAndLimit(t *testing.T) {
	t.Parallel()
	for c, record := range map[rig.Client]string{rig.Claude: `"error":"rate_limit"`, rig.Codex: "usage_limit_exceeded"} {
		t.Run(string(c), func(t *testing.T) {
			t.Parallel()
			w := rig.New(t, rig.With(c))
			w.Model.On(rig.Has("first try"), rig.Limit(time.Now().Add(time.Hour)))
			w.Model.Always(rig.Has("second try"), rig.Fail(400))
			pane := startBare(w, c)
			pane.Submit("first try")
			session := w.Model.WaitFor(c, "first try").Session
			w.Eventually("the limit in the session's transcript", func() bool {
				return w.Run("grep", "-rqF", "--include=*"+session+".jsonl", record, w.Home).Code == 0
			})
			if session == "" {
				t.Error("the request names no session")
			}
			pane.Submit("second try")
			pane.WaitFor("scripted failure")
		})
	}
}

func TestRigCodexSandboxAndHookReview(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.With(rig.Codex))
	w.Write("~/.codex/hooks.json", `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch $HOME/stopped"}]}]}}`)
	w.Model.On(rig.Has("write both"), rig.Shell("touch inside ~/outside"))
	pane := w.Open("codex", "--no-daemon", "write both")
	pane.AcceptHookReview()
	w.Eventually("the trusted hook to run", func() bool { return w.Exists("~/stopped") })
	if !w.Exists("inside") || w.Exists("~/outside") {
		t.Error("the sandbox should allow the repository and nothing else")
	}
}

func TestRigClaudeBypassesPermissionsAsUser(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.With(rig.Claude), rig.AsUser)
	w.Model.On(rig.Has("write it"), rig.Call("Write", map[string]any{"file_path": w.Path("new.txt"), "content": "unasked"}))
	term := w.Terminal(rig.Cmd{Args: []string{"claude", "--dangerously-skip-permissions"}})
	term.WaitPrompt(rig.Claude)
	term.Submit("write it")
	w.Eventually("the file", func() bool { return w.Exists("new.txt") })
}

func TestRigObservesAProcess(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	busy := w.Start(rig.Cmd{Args: []string{"sh", "-c", "while :; do :; done"}})
	w.Eventually("a busy loop to show CPU and memory", func() bool {
		cpu, memory := w.Observe(busy.Pid(), 50*time.Millisecond)
		return cpu > 1 && memory > 0.1 && memory < 100
	})
}
