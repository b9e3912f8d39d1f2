//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

type listedAgent struct{ State, Session string }

// idleStandIns starts n stand-in agents in a scope, and returns them once all are idle.
func idleStandIns(w *rig.World, scope string, n int) []listedAgent {
	args := []string{"start", "--detach", "--scope", scope}
	for i := range n {
		args = append(args, fmt.Sprintf("a%d=stand-in", i))
	}
	w.Handoff(args...).OK()
	var status struct{ Agents []listedAgent }
	w.Eventually("all are idle", func() bool {
		w.Handoff("status", "--json", "--scope", scope).JSON(&status)
		idle := 0
		for _, a := range status.Agents {
			if a.State == "idle" && a.Session != "" {
				idle++
			}
		}
		return idle == n
	})
	return status.Agents
}

// The line of an enrolled agent with mail waiting, which is the most that it ever does.
func TestStatusLine(t *testing.T) {
	w := rig.New(t)
	session := idleStandIns(w, "shop", 1)[0].Session
	w.Handoff("send", "a0", "--silent", "later").OK()
	const record = `{"type":"assistant","message":{"usage":{"input_tokens":50000,"output_tokens":5}}}` + "\n"
	line := func(dir string, records int, program ...string) func() sample {
		input, err := json.Marshal(map[string]any{"session_id": session, "cwd": dir, "workspace": map[string]string{"current_dir": dir},
			"transcript_path": w.Write(fmt.Sprintf("~/%d.jsonl", records), strings.Repeat(record, records)),
			"model":           map[string]string{"id": "opus", "display_name": "Opus"}, "context_window": map[string]int{"used_percentage": 25}})
		if err != nil {
			t.Fatal(err)
		}
		return command(w, rig.Cmd{Args: program, Stdin: string(input), Dir: dir})
	}
	small := line(w.Repo, 10, "handoff", "statusline")
	cpu, empty := againstEmpty(w, 200, small)
	report(row{name: "status line CPU with the courier's, against an empty Go program", unit: "ms", ours: cpu, baseline: empty, maxRatio: 4.5})

	ours, theirs := interleave(15, small, line(w.Repo, 10, rig.Tool(t, "ccstatusline")))
	report(row{name: "status line CPU, against ccstatusline", unit: "ms", ours: ours.cpu, baseline: theirs.cpu, maxRatio: 0.033})

	big := w.Mkdir("~/big")
	for i := range 20_000 {
		w.Write(fmt.Sprintf("~/big/%d/%d", i%200, i), "x")
	}
	w.Run("sh", "-ec", "cd ~/big; git init -q; git add .; git commit -qm all").OK()
	large, ours := interleave(200, line(big, 100_000_000/len(record), "handoff", "statusline"), small)
	report(row{name: "status line CPU with 20,000 files and a 100 MB transcript, against none", unit: "ms", ours: large.cpu, baseline: ours.cpu, maxRatio: 1.1})
}

// top's own CPU, and that of the git and tmux commands that it runs.
func TestTopAtRest(t *testing.T) {
	w := rig.New(t)
	for team := range 5 {
		idleStandIns(w, fmt.Sprint("team", team), 10)
	}
	top := w.Open("handoff", "top")
	top.WaitFor("50 agents")
	top.WaitFor("no model, no account")
	ticks := func() (sum int) {
		stat, err := os.ReadFile("/proc/" + top.Format("#{pane_pid}") + "/stat")
		rig.Need(t, err == nil, "there is no /proc")
		name, fields, _ := strings.Cut(string(stat), ") ")
		if !strings.HasSuffix(name, "(handoff") {
			t.Fatalf("the pane runs %s", name)
		}
		for _, field := range strings.Fields(fields)[11:15] {
			n, _ := strconv.Atoi(field)
			sum += n
		}
		return sum
	}
	const seconds = 60
	before := ticks()
	time.Sleep(seconds * time.Second)
	report(row{name: "top with 50 agents, at rest: CPU with its children", unit: "%", ours: float64(ticks()-before) / seconds, max: 2})
}
