package fileinbox

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// keptLines is how many lines the store holds. The courier's log has them all.
const keptLines = 1000

// Line is a line of the log that takes the place of Pane Handoff's.
type Line struct {
	N    int64
	Text string
}

// Log adds a line, for one scope or with none for all.
func Log(q store.Q, scope, text string) error {
	_, err := q.Exec("INSERT INTO log_lines (scope, text) VALUES (?, ?)", scope, plain.Text(redact.Text(text)))
	if err == nil {
		_, err = q.Exec("DELETE FROM log_lines WHERE n <= (SELECT max(n) FROM log_lines) - ?", keptLines)
	}
	return err
}

func say(q store.Q, scope, format string, args ...any) error {
	return Log(q, scope, "[handoff] "+fmt.Sprintf(format, args...))
}

// linesAfter returns the last lines after number n, oldest first.
func linesAfter(q store.Q, scope string, n int64, limit int) ([]Line, error) {
	lines, err := store.All(q, func(rows *sql.Rows) (l Line, err error) {
		err = rows.Scan(&l.N, &l.Text)
		return l, err
	}, "SELECT n, text FROM log_lines WHERE n > ?1 AND (?2 = '' OR scope IN ('', ?2)) ORDER BY n DESC LIMIT ?3", n, scope, limit)
	slices.Reverse(lines)
	return lines, err
}

// Follow waits up to a minute for the desk's lines after number n. At 0 it starts with the last few, as tail does.
func Follow(ctx context.Context, d *delivery.Request, n int64) ([]Line, error) {
	limit := keptLines
	if n == 0 {
		limit = 10
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for changes := watch.On(ctx, d.Home.Events()); ; limit = keptLines {
		lines, err := linesAfter(d.DB, d.Scope, n, limit)
		if len(lines) > 0 || err != nil || changes.Sleep(ctx, 5*time.Second) != nil {
			return lines, err
		}
	}
}
