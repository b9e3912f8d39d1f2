package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/rig"
	"handoff/internal/storage/store"
)

func (c *crew) asJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		c.T.Fatal(err)
	}
	return string(data)
}

// lineInput is what Claude Code gives its status line.
func (c *crew) lineInput(session, dir string, percent any) string {
	return c.asJSON(map[string]any{"session_id": session, "workspace": map[string]any{"current_dir": c.Path(dir)},
		"model": map[string]any{"id": "opus", "display_name": "Opus"}, "context_window": map[string]any{"used_percentage": percent}})
}

// line runs the status line with nothing on PATH, so that it could start no git or tmux.
func (c *crew) line(input string, env ...string) string {
	c.T.Helper()
	return c.Do(rig.Cmd{Args: []string{"handoff", "statusline"}, Stdin: input, Env: append([]string{"NO_COLOR=1", "PATH=/nowhere"}, env...)}).OK()
}

func (c *crew) lineIs(input, want string, env ...string) {
	c.T.Helper()
	if got := c.line(input, env...); got != want {
		c.T.Errorf("the line is %q, want %q", got, want)
	}
}

// toolRan tells the hook of a tool call by a Claude Code session in the repository.
func (c *crew) toolRan(session, tool string, input map[string]any, response string) {
	c.T.Helper()
	out := c.Do(rig.Cmd{Args: []string{"handoff", "hook", "claude"}, Stdin: c.asJSON(map[string]any{"hook_event_name": "PostToolBatch",
		"session_id": session, "cwd": c.Repo, "tool_calls": []any{map[string]any{"tool_name": tool, "tool_input": input, "tool_response": response}}})}).OK()
	if out != "" {
		c.T.Errorf("the hook said %q", out)
	}
}

func TestStatusLineKnowsWhereItIs(t *testing.T) {
	c := newCrew(t)
	c.Git("worktree", "add", "-b", "cart", c.Path("~/shop_cart"))
	c.Mkdir("src/deep")
	c.Mkdir("~/shop_cart/src")
	c.lineIs(c.lineInput("s", "src/deep", 12.6), "~/shop/src/deep main [Opus] ctx:13%")
	c.lineIs(c.lineInput("s", "~/shop_cart/src", nil), "~/shop_cart/src cart [shop_cart] [Opus]")
	c.lineIs(c.lineInput("s", "~/", 85), "~ [Opus] ctx:85% /handoff")
	for _, garbage := range []string{"", "null", "[1]", "{\"cwd\":", "\x00\xff\x1b[2J", strings.Repeat("[", 100_000),
		`{"session_id":7,"model":null,"workspace":[],"context_window":{"used_percentage":"x"}}`} {
		c.lineIs(garbage, "~/shop main")
	}

	c.commitIn("~/shop", "a", "ours")
	c.commitIn("~/shop_cart", "a", "theirs")
	c.Run("git", "-C", c.Path("~/shop_cart"), "rebase", "main").Exits(1)
	c.lineIs(c.lineInput("s", "~/shop_cart", nil), "~/shop_cart cart (rebase 1/1) [shop_cart] [Opus]")
	c.Git("checkout", "--detach")
	c.lineIs("", "~/shop @"+c.Git("rev-parse", "HEAD")[:7])

	c.Mkdir("~/a\x1b[31m\nb\u202e")
	c.lineIs(c.asJSON(map[string]any{"cwd": c.Path("~/a\x1b[31m\nb\u202e"), "model": map[string]any{"display_name": "x\x1b]0;y\a"}}), "~/a[31m b [x]0;y]")
}

func TestStatusLineSettings(t *testing.T) {
	c := newCrew(t)
	in := c.lineInput("s", c.Mkdir("~/work/acme/商店"), 50)
	c.Write("~/.claude/statusline-trim-prefixes", "\ufeff# mine\r\n\r\n~/work/\r\n")
	c.Write("~/.claude/tts-enabled", "")
	c.Mkdir("~/.claude/models")
	c.lineIs(in, "acme/商店 [Opus] ctx:50% TTS:ON")
	if got := c.Read("~/.claude/models/s.txt"); got != "opus\n" {
		t.Errorf("the model's file holds %q", got)
	}
	for columns, want := range map[int]string{35: "acme/商店 [Opus] ctx:50% TTS:ON", 34: "acme/商店 [Opus] ctx:50%", 21: "acme/商店 ctx:50%", 20: "商店 ctx:50%", 15: "ctx:50%", 8: "ctx…"} {
		c.lineIs(in, want, fmt.Sprint("COLUMNS=", columns))
	}

	c.Write("~/.handoffrc", `{"statusline": {"segments": ["stt", "context", "dir"], "trim_prefixes": ["acme"], "hint_percent": 40, "dictation_process": "scribe"}}`)
	c.lineIs(in, "STT:OFF ctx:50% /handoff 商店")
	c.Start(rig.Cmd{Args: []string{c.Program("scribe", "while :; do sleep 1; done")}})
	c.Eventually("dictation is seen", func() bool { return strings.HasPrefix(c.line(in), "STT:ON ") })
	got := c.Do(rig.Cmd{Args: []string{"handoff", "statusline", "--segments", "model,context,nope"}, Stdin: in, Env: []string{"NO_COLOR="}}).OK()
	if ansi.Strip(got) != "[Opus] ctx:50% /handoff (no segment nope)" || !strings.Contains(got, "\x1b[31mctx:50%") {
		t.Errorf("--segments gives %q", got)
	}
	c.Write("~/.handoffrc", `{"statusline": `)
	c.lineIs(in, "acme/商店 [Opus] ctx:50% TTS:ON")
}

func TestTrackingNeedsNoTeam(t *testing.T) {
	c := newCrew(t)
	c.Git("worktree", "add", "-b", "cart", c.Path("~/shop_cart"))
	in, old := c.lineInput("s", ".", nil), c.Getenv("HANDOFF_TMP")+"/claude-current-issue-shop.txt"
	bash := func(command, response string) { c.toolRan("s", "Bash", map[string]any{"command": command}, response) }

	bash(`gh issue edit 7 --add-label "in progress"`, "Exit code 1\nno")
	c.lineIs(in, "~/shop main [Opus]")
	bash(`gh issue edit 42 --add-label "in progress"`, "")
	bash(`gh issue close 7`, "")
	if got := c.Do(rig.Cmd{Args: []string{"handoff", "statusline"}, Stdin: in, Env: []string{"NO_COLOR="}}).OK(); !strings.Contains(got, "\x1b[38;5;208m#42\x1b") || c.Read(old) != "42\n" {
		t.Errorf("the line is %q, and the old file holds %q", got, c.Read(old))
	}
	c.Write(old, "43\n")
	c.lineIs(in, "~/shop main #43 [Opus]")
	bash(`gh issue close 43`, "")

	for _, reset := range []func(){
		func() { c.toolRan("s", "Edit", map[string]any{"file_path": c.Path("a.go")}, "done") },
		func() { c.Handoff("statusline", "--reset").OK() },
	} {
		bash("git -C ../shop_cart status", "")
		c.lineIs(in, "~/shop main → cart [shop_cart] [Opus]")
		c.lineIs(c.lineInput("another", ".", nil), "~/shop main [Opus]")
		reset()
		c.lineIs(in, "~/shop main [Opus]")
	}

	if err := os.Symlink(c.Write("~/precious", "9\n"), c.Path(old)); err != nil {
		t.Fatal(err)
	}
	c.lineIs(in, "~/shop main [Opus]")
	bash(`gh issue edit 5 --add-label "in progress"`, "")
	c.lineIs(in, "~/shop main #5 [Opus]")
	if c.Read("~/precious") != "9\n" || c.Exists("~/.local/state/handoff/handoff.db") {
		t.Error("a link was followed, or a store was made")
	}
}

func TestStatusLineAndBorderShowTheTeam(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"stale_seconds": 1}`)
	c.Git("checkout", "-b", "#{pid}#(id)")
	c.start(c.standIn("impl"))
	in, person := c.lineInput(c.agent("impl").Session, ".", 61), c.pane("impl").Attach()
	c.lineIs(in, "impl ~/shop #{pid}#(id) [Opus] ctx:61%")
	if got := c.Run("sh", "-c", "handoff status --json | jq -c '[.agents[0].context, .brief]'").OK(); got != "[61,null]" {
		t.Errorf("status has %s", got)
	}
	c.Handoff("halt", "lunch").OK()
	c.send("impl", "hello")
	const want = "HALT impl ~/shop #{pid}#(id) [Opus] ctx:61% mail:1 stale:1"
	c.Eventually("the mail is stale", func() bool { return c.line(in) == want })
	c.lineIs(in, "HALT ctx:61% mail:1 stale:1", "COLUMNS=32")
	person.WaitFor("impl HALT mail:1 stale:1 ctx:61% #{pid}#(id) ~/shop [Opus]")

	c.inStore(func(store.Q) error {
		c.lineIs(in, want) // while the store is locked
		return nil
	})
	c.Handoff("resume").OK()
	person.WaitFor("impl ctx:61% #{pid}")
}

func TestCommitsSucceedBesideKilledStatusLines(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.start(c.standIn("impl"))
	session := c.agent("impl").Session
	var over atomic.Bool
	var killed, finished atomic.Int64
	var lines sync.WaitGroup
	for seed := range uint64(8) {
		lines.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); !over.Load(); time.Sleep(50 * time.Millisecond) {
				cmd := c.Command(rig.Cmd{Args: []string{"handoff", "statusline"}, Stdin: c.lineInput(session, ".", random.IntN(100))})
				if err := cmd.Start(); err != nil {
					t.Error(err)
					return
				}
				if random.IntN(2) == 0 {
					time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
					_ = cmd.Process.Kill()
				}
				if cmd.Wait() == nil {
					finished.Add(1)
				} else {
					killed.Add(1)
				}
			}
		})
	}
	commits := c.Start(rig.Cmd{Args: []string{"sh", "-ec", `i=0; while [ $i -lt 500 ]; do i=$((i+1)); echo $i >n; git add n; git -c maintenance.auto=false commit -qm $i; echo $i; done`}})
	seen := ""
	progressed := func() bool { return commits.Done() || commits.Stdout() != seen }
	for !commits.Done() && rig.Poll(progressed) {
		seen = commits.Stdout()
	}
	over.Store(true)
	lines.Wait()
	commits.Wait().OK()
	left := c.Run("find", ".git", c.Path("~/.local/state/handoff/agents"), "-name", "*.lock", "-o", "-name", "*-tmp").OK()
	if n := c.Git("rev-list", "--count", "HEAD"); n != "501" || left != "" || killed.Load() == 0 || finished.Load() == 0 {
		t.Errorf("%s commits; left behind: %q; %d lines killed and %d finished", n, left, killed.Load(), finished.Load())
	}
	c.reaches(c.send("impl", "the store still works"), "read")
}

func TestStatusCountsChangesWithoutAStore(t *testing.T) {
	c := newCrew(t)
	c.turnsDown("there is no directory", "status", "--dir", "nowhere")
	c.Handoff("init").OK()
	c.Write("new.txt", "new")
	text, added := c.Handoff("status").OK(), c.Run("sh", "-c", "handoff status --json | jq .brief.changes.added").OK()
	if !strings.Contains(text, "Added:    1 file\n") || added != "1" || c.Exists("~/.local/state/handoff/handoff.db") {
		t.Errorf("status says %s, and in JSON %s", text, added)
	}
}
