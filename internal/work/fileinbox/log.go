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

const (
	// keptLines is how many lines the store holds. The courier's log has them all.
	keptLines = 1000
	// tailLines is how many earlier lines a new follower is shown.
	tailLines = 10
)

// Line is a line of the log that takes the place of Pane Handoff's.
type Line struct {
	N    int64
	Text string
}

// Log adds a line, cleared of secrets, for one scope or with none for all.
func Log(q store.Q, scope, text string) error {
	if _, err := q.Exec("INSERT INTO log_lines (scope, text) VALUES (?, ?)", scope, plain.Text(redact.Text(text))); err != nil {
		return fmt.Errorf("add a line to the log: %w", err)
	}
	if _, err := q.Exec("DELETE FROM log_lines WHERE n <= (SELECT max(n) FROM log_lines) - ?", keptLines); err != nil {
		return fmt.Errorf("drop old lines of the log: %w", err)
	}
	return nil
}

func logf(q store.Q, scope, format string, args ...any) error {
	return Log(q, scope, "[handoff] "+fmt.Sprintf(format, args...))
}

func lastLineNumber(q store.Q) (int64, error) {
	return store.First(q, store.Column[int64], "SELECT coalesce(max(n), 0) FROM log_lines")
}

// linesAfter returns the last lines after number n, oldest first. With no scope, it returns those of all.
func linesAfter(q store.Q, scope string, n int64, limit int) ([]Line, error) {
	scan := func(rows *sql.Rows) (Line, error) {
		var l Line
		err := rows.Scan(&l.N, &l.Text)
		return l, err
	}
	const query = "SELECT n, text FROM log_lines WHERE n > ?1 AND (?2 = '' OR scope IN ('', ?2)) ORDER BY n DESC LIMIT ?3"
	lines, err := store.All(q, scan, query, n, scope, limit)
	slices.Reverse(lines)
	return lines, err
}

// Follow waits up to a minute for the lines of the caller's scope after number n. At 0 it starts with the last few, as tail does.
func Follow(ctx context.Context, req *delivery.Request, n int64) ([]Line, error) {
	limit := keptLines
	if n == 0 {
		limit = tailLines
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	changes := watch.On(ctx, req.Home.Events())
	for {
		lines, err := linesAfter(req.DB, req.Scope, n, limit)
		if err != nil || len(lines) > 0 {
			return lines, err
		}
		if changes.Sleep(ctx, 5*time.Second) != nil {
			return lines, nil
		}
		limit = keptLines // All lines from here on are new.
	}
}
