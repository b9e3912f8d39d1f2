package store

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
)

// Past a page that cannot be read, rows are sought one by one for this many, and then in growing steps.
const closeSearch = 2000

// salvage copies every row that can be read, and returns the tables in which some could not.
func salvage(old *sql.DB, tx Q) (broken []string, err error) {
	tables, err := All(tx, func(rows *sql.Rows) (c copier, err error) {
		err = rows.Scan(&c.table, &c.numbered)
		return copier{old: old, tx: tx, table: c.table, numbered: c.numbered}, err
	}, "SELECT name, NOT wr FROM pragma_table_list WHERE schema = 'main' AND name NOT LIKE 'sqlite%' ORDER BY name")
	if err != nil {
		return nil, err
	}
	// Tables that an older store never had are not missed. Whether this is one is known only if its list of tables can be read.
	had, listErr := All(old, Column[string], "SELECT name FROM sqlite_schema")
	listed := listErr == nil && len(had) > 0
	was, _ := version(old)
	now, err := version(tx)
	if err != nil {
		return nil, err
	}
	if listed && was > now {
		return nil, fault.Refuse("the store is of a newer handoff, and this one would drop what it does not know; nothing was changed").
			WithHint("run `handoff repair` with the newer one")
	}
	for _, c := range tables {
		if listed && was < now && !slices.Contains(had, c.table) {
			continue
		}
		if whole := c.copyTable(); c.failure != nil {
			return nil, c.failure
		} else if !whole || c.dropped {
			broken = append(broken, c.table)
		}
	}
	// Other hosts order receipts by a counter that must never start again.
	counters, _ := All(old, func(rows *sql.Rows) (pair [2]any, err error) {
		err = rows.Scan(&pair[0], &pair[1])
		return pair, err
	}, "SELECT name, seq FROM sqlite_sequence")
	for _, pair := range counters {
		if _, err := tx.Exec("DELETE FROM sqlite_sequence WHERE name = ?1 AND seq <= ?2; INSERT INTO sqlite_sequence SELECT ?1, ?2 WHERE ?1 NOT IN (SELECT name FROM sqlite_sequence)", pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	return broken, nil
}

type copier struct {
	old      *sql.DB
	tx       Q
	table    string
	numbered bool  // it has a rowid, by which reading can go on past damage
	last     int64 // the rowid of the last row read
	dropped  bool  // a row was read that makes no sense
	failure  error // in writing the new store
}

// copyTable reports whether all of the table could be read.
func (c *copier) copyTable() (whole bool) {
	if !c.numbered {
		return c.copyRows("SELECT 0, * FROM " + c.table)
	}
	whole = true
	for misses, step := 0, int64(1); c.last >= 0 && step > 0 && c.failure == nil; c.last += step {
		from := c.last
		ended := c.copyRows("SELECT rowid, * FROM "+c.table+" WHERE rowid >= ? ORDER BY rowid", from+1)
		if step > 1 && c.failure == nil && (ended || c.last > from) { // the step may have passed sound rows too
			c.copyRows("SELECT rowid, * FROM "+c.table+" WHERE rowid > ? AND rowid <= ? ORDER BY rowid DESC", from-step, from)
		}
		if ended {
			break
		}
		if whole = false; c.last > from {
			misses, step = 0, 1
		} else if misses++; misses > closeSearch {
			step *= 2
		}
	}
	return whole
}

// copyRows reports whether the query was read to its end.
func (c *copier) copyRows(query string, args ...any) bool {
	rows, err := c.old.Query(query, args...)
	if err != nil {
		return false
	}
	defer rows.Close()
	names, _ := rows.Columns()
	values, fields := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		fields[i] = &values[i]
	}
	insert := fmt.Sprintf(`INSERT OR IGNORE INTO %s ("%s") VALUES (?%s)`, c.table, strings.Join(names[1:], `", "`), strings.Repeat(", ?", len(names)-2))
	for rows.Next() {
		if rows.Scan(fields...) != nil {
			return false
		}
		result, err := c.tx.Exec(insert, values[1:]...)
		if c.failure = err; err != nil {
			return false
		}
		if n, _ := result.RowsAffected(); n == 0 {
			c.dropped = true
		}
		if n, ok := values[0].(int64); ok {
			c.last = max(c.last, n)
		}
	}
	return rows.Err() == nil
}
