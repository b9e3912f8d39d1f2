package e2e

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"handoff/internal/rig"
)

// underCap returns a command that the system stops if it takes more memory than this many KiB.
func underCap(t testing.TB, kib, script string) rig.Cmd {
	rig.Need(t, runtime.GOOS == "linux", "only Linux counts mapped memory against ulimit -d")
	return rig.Cmd{Args: []string{"sh", "-c", "ulimit -d " + kib + " && " + script}, Env: []string{"GOMAXPROCS=2"}}
}

// bloat makes a file that begins with a text and goes on with zeros, which take no room on the disk.
func (c *crew) bloat(path, text string, size int64) string {
	c.T.Helper()
	path = c.Write(path, text)
	if err := os.Truncate(path, size); err != nil {
		c.T.Fatal(err)
	}
	return path
}

// Each input is endless or larger than the cap, so a command that read all of it first would never end, or be stopped.
func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		file, script, says string
		exit               int
	}{
		"an endless body":           {"", "yes | handoff send user", "limit of 1 MiB", 1},
		"a body in a file":          {"body", "handoff send user --file body", "limit of 1 MiB", 1},
		"LANES.md":                  {"LANES.md", "handoff lane list", "limit of 32 MiB", 1},
		"panes.conf":                {"~/.claude/panes.conf", "handoff start --project shop", "limit of 32 MiB", 1},
		"a brief":                   {"HANDOFF.md", "handoff validate", "limit of 32 MiB", 1},
		"notes":                     {"notes", "handoff next --notes notes", "limit of 32 MiB", 1},
		"a decision file":           {".handoff/decisions/large.yaml", "handoff decisions", "at most 1 MiB", 0},
		"a hook's endless input":    {"", "yes | handoff hook claude; cat ~/.local/state/handoff/hook.log", "the hook's input", 0},
		"a status line's input":     {"", "yes | NO_COLOR=1 handoff statusline", "main", 0},
		"the reason in a halt file": {"~/.claude/handoff/HALT.shop", "handoff send impl --force-target hello", "halted", 0},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.Setenv("HANDOFF_COURIER", "off")
			c.ExpectInLog("the hook's input")
			c.send("user", "makes the store")
			if test.file != "" {
				c.bloat(test.file, "title: large\n", 8<<30)
			}
			r := c.Do(underCap(t, "524288", test.script)).Exits(test.exit)
			c.mentions(r.Stdout+r.Stderr, test.says)
		})
	}
}

func TestATranscriptLineLargerThanMemoryIsPassedOver(t *testing.T) {
	c := newCrew(t)
	c.pastSession("long", "Add coupons")
	path := c.projectFolder() + "/long.jsonl"
	c.bloat(path, c.Read(path), 300<<20)
	c.Run("sh", "-c", `printf '\n%s\n' "$1" >> "$0"`, c.Path(path), `{"type":"user","message":{"role":"user","content":"Codes expire"}}`).OK()
	c.mentions(c.Do(underCap(t, "262144", "handoff next --dry-run --session long")).OK(), "Add coupons", "Codes expire")
}

func TestABriefNamesFilesPastItsLimitsAndLeavesTheirContentOut(t *testing.T) {
	c := newCrew(t)
	c.Handoff("init").OK()
	c.Write("small.go", "package shop\n\nfunc Small() {}\n")
	c.Write("large.go", "package shop\n\nfunc Large() {}\n"+strings.Repeat("// filler\n", 2<<20/10))
	c.Write("huge.txt", strings.Repeat("never shown\n", 17<<20/12))
	out := c.Do(underCap(t, "262144", "handoff export -o -")).OK()
	holds(t, "the brief", out, "`Small`", "large.go", "huge.txt")
	lacks(t, "the brief", out, "`Large`", "never shown")
}

// refreshTenLines runs ten status lines at 3 Hz, each under a cap and beside a transcript of 100 MB, and returns how long each run took.
func refreshTenLines(c *crew, refreshes int) (took []time.Duration) {
	c.Setenv("HANDOFF_COURIER", "off")
	names := strings.Fields("a b c d e f g h i j")
	var team []string
	for _, name := range names {
		team = append(team, name+"=stand-in")
	}
	c.start(team...)
	var lines []rig.Cmd
	for _, name := range names {
		session := c.agent(name).Session
		path := "~/.local/state/handoff/agents/shop/" + name + "/" + session + ".jsonl"
		line := underCap(c.T, "131072", "exec handoff statusline")
		line.Stdin = c.asJSON(map[string]any{"session_id": session, "transcript_path": c.bloat(path, "", 100<<20),
			"workspace": map[string]any{"current_dir": c.Repo}, "context_window": map[string]any{"used_percentage": 42}})
		c.Do(line).OK()
		lines = append(lines, line)
	}
	leftBehind := func() string {
		return c.Run("sh", "-c", "find ~/.local/state/handoff ~/.claude . -type f | sort").Stdout
	}
	before := leftBehind()
	var all sync.WaitGroup
	took = make([]time.Duration, len(lines)*refreshes)
	for i, line := range lines {
		all.Go(func() {
			for n := range refreshes {
				began := time.Now()
				if out, err := c.Command(line).CombinedOutput(); err != nil || !strings.Contains(string(out), "42%") {
					c.T.Errorf("the status line printed %q: %v", out, err)
					return
				}
				took[i*refreshes+n] = time.Since(began)
				time.Sleep(time.Second/3 - time.Since(began)) // the client's pace, and no wait for a state
			}
		})
	}
	all.Wait()
	if after := leftBehind(); after != before {
		c.T.Errorf("the files were\n%s\nand are\n%s", before, after)
	}
	for _, pid := range c.Processes() {
		if args, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline"); strings.Contains(string(args), "\x00statusline") {
			c.T.Errorf("%q still runs", args)
		}
	}
	return took
}

func TestTenStatusLinesPileNothingUp(t *testing.T) { refreshTenLines(newCrew(t), 3) }
