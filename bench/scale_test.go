//go:build bench

package bench

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"handoff/internal/core/team"
	"handoff/internal/rig"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// fill adds 99 agents and a million finished messages among them and impl.
func fill(w *rig.World) {
	db, err := store.Open(home.Home{Dir: w.Path("~/.local/state/handoff")})
	if err != nil {
		w.T.Fatal(err)
	}
	defer db.Close()
	err = db.Write(func(tx store.Q) error {
		for i := 1; i < 100; i++ {
			if err := team.Save(tx, &team.Agent{Scope: "shop", Name: fmt.Sprint("w", i), Client: "claude", State: team.Gone}); err != nil {
				return err
			}
		}
		_, err := tx.Exec(`WITH RECURSIVE numbers(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM numbers WHERE i < 1000000)
			INSERT INTO messages (id, scope, sender, label, recipient, type, ref, reply_to, thread, seq, hops, cause, created, silent, owed, key, state, updated, rev)
			SELECT lower(hex(randomblob(8))), 'shop', 'w' || (i % 99 + 1), '', iif(i % 100 = 0, 'impl', 'w' || (i % 100)), 'note', '', '', '', i, 1, '', ?1, 0, 0, '', 'read', ?1, i FROM numbers;
			INSERT INTO bodies SELECT n, hex(randomblob(100)) FROM messages`, time.Now().UnixMilli())
		return err
	})
	if err == nil {
		_, err = store.First(db, func(*sql.Rows) (int, error) { return 0, nil }, "PRAGMA wal_checkpoint(TRUNCATE)")
	}
	if err != nil {
		w.T.Fatal(err)
	}
}

func TestAMillionMessages(t *testing.T) {
	full, empty := rig.New(t), rig.New(t)
	hooks := map[*rig.World]rig.Cmd{full: toolHook(full), empty: toolHook(empty)}
	fill(full)
	for _, c := range []struct {
		name string
		cmd  func(*rig.World) rig.Cmd
	}{
		{"hook", func(w *rig.World) rig.Cmd { return hooks[w] }},
		{"status line", func(w *rig.World) rig.Cmd {
			return rig.Cmd{Args: []string{"handoff", "statusline"}, Stdin: hooks[w].Stdin}
		}},
		{"send", func(*rig.World) rig.Cmd { return rig.Cmd{Args: []string{"handoff", "send", "impl", "one more"}} }},
	} {
		ours, baseline := interleave(200, command(full, c.cmd(full)), command(empty, c.cmd(empty)))
		report(row{name: c.name + " with 100 agents and a million messages: CPU, against an empty store", unit: "ms", ours: ours.cpu, baseline: baseline.cpu, maxRatio: 1.2})
	}
}
