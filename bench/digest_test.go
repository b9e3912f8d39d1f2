//go:build bench

package bench

import (
	"strings"
	"testing"

	"handoff/internal/core/team"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// liven makes every agent idle or busy, with last words, since one that is gone costs a digest less.
func liven(w *rig.World) {
	db, err := store.Open(home.Home{Dir: w.StateDir()})
	fixture.Must(w.T, err)
	defer db.Close()
	fixture.Must(w.T, db.Write(func(tx store.Q) error {
		agents, err := team.List(tx, "shop")
		for i, a := range agents {
			a.State, a.Hooked, a.Session.Dir = team.Idle, true, w.Repo
			a.Turn.LastWords = strings.Repeat("The tests pass now. ", 19) + "Shall I push?"
			if i%2 == 0 {
				a.State, a.Turn = team.Busy, team.Turn{Running: true}
			}
			fixture.Must(w.T, team.Save(tx, a))
		}
		return err
	}))
}

func TestDigestOfABigStore(t *testing.T) {
	full, empty := bigStore(t), emptyStore(t)
	liven(full)
	if screen := full.Handoff().OK(); !strings.Contains(screen, "10000 landed") || !strings.Contains(screen, "Shall I push?") {
		t.Fatalf("the digest is:\n%s", screen)
	}
	bare := rig.Cmd{Args: []string{"handoff"}}
	ours, baseline := interleave(100, command(full, bare), command(empty, bare))
	report(row{name: "a bare handoff with 100 agents, 10,000 tasks and 1 GB read: CPU, against an empty store", unit: "ms",
		ours: ours.cpu, baseline: baseline.cpu, maxRatio: 3})
}
