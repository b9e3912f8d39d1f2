//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// bareStart is what a shell script does for eight agents in eight worktrees, beside a shell.
const bareStart = `set -e
for n in 1 2 3 4 5 6 7 8; do git worktree add -q -b w$n "$PWD"_w$n; done
tmux new-session -d -s bare -x 200 -y 50
for n in 1 2 3 4 5 6 7 8; do
	pane=$(tmux split-window -P -F '#{pane_id}' -t bare -c "$PWD"_w$n -- claude --name w$n)
	tmux select-pane -t "$pane" -T w$n
	tmux select-layout -t bare tiled
done`

// Both sides start the same client, which does nothing, and each run is a first one: no lanes, no session, no agents.
func TestStartWithEightLanes(t *testing.T) {
	for _, size := range []struct{ files, runs int }{{11000, 3}, {1000, 5}, {50, 7}} {
		t.Run(fmt.Sprint(size.files), func(t *testing.T) {
			w := rig.New(t)
			w.Program("claude", "exec cat")
			for n := range size.files {
				w.Write(fmt.Sprintf("src/p%d/f%d.go", n/50, n), strings.Repeat(fmt.Sprintf("// line of file %d\n", n), 100))
			}
			w.Git("add", ".")
			w.Git("-c", "gc.auto=0", "commit", "-qm", "Stock the shop")
			w.Git("gc", "-q")
			w.Tmux("new-session", "-d", "-s", "keeper", "cat")
			w.Handoff("courier", "start").OK()
			start := []string{"handoff", "start", "--worktrees", "--detach"}
			for n := 1; n <= 8; n++ {
				start = append(start, fmt.Sprintf("w%d=claude", n))
			}
			afresh := func(args []string, end string) func() sample {
				return func() sample {
					s := command(w, rig.Cmd{Args: args})()
					w.Run("sh", "-ec", end+`; for n in 1 2 3 4 5 6 7 8; do git worktree remove --force "$PWD"_w$n; git branch -qD w$n; done; sync`).OK()
					return s
				}
			}
			ours, bare := interleave(size.runs,
				afresh(start, "handoff kill --yes; for n in 1 2 3 4 5 6 7 8; do handoff remove --keep-lane w$n; done"),
				afresh([]string{"sh", "-c", bareStart}, "tmux kill-session -t bare"))
			report(row{name: fmt.Sprintf("start with 8 lanes of %d files, against bare git and tmux", size.files), unit: "ms", ours: ours.wall, baseline: bare.wall, maxRatio: 1.5})
		})
	}
}
