package store

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
)

// maxSingleSteps is for how many rows past an unreadable page the next row is sought one by one. Then the steps grow.
const maxSingleSteps = 2000

// salvage copies every row that can be read, and returns the tables in which some could not.
func salvage(old *sql.DB, tx Q) (broken []string, err error) {
	tables, err := tablesToSalvage(old, tx)
	if err != nil {
		return nil, err
	}
	for _, t := range tables {
		c := &copier{old: old, tx: tx, table: t.name}
		complete := c.copyTable(t.hasRowID)
		if c.writeErr != nil {
			return nil, c.writeErr
		}
		if !complete || c.droppedRow {
			broken = append(broken, t.name)
		}
	}
	if err := copyCounters(old, tx); err != nil {
		return nil, err
	}
	return broken, nil
}

type table struct {
	name     string
	hasRowID bool // With a rowid, reading can go on past damage.
}

// tablesToSalvage lists the new store's tables, without those that an older store never had. It refuses a newer store.
func tablesToSalvage(old *sql.DB, tx Q) ([]table, error) {
	scan := func(rows *sql.Rows) (table, error) {
		var t table
		err := rows.Scan(&t.name, &t.hasRowID)
		return t, err
	}
	tables, err := All(tx, scan, "SELECT name, NOT wr FROM pragma_table_list WHERE schema = 'main' AND name NOT LIKE 'sqlite%' ORDER BY name")
	if err != nil {
		return nil, err
	}
	newVersion, err := version(tx)
	if err != nil {
		return nil, err
	}
	// The old store's version is believed only if its list of tables can be read.
	oldNames, err := All(old, Column[string], "SELECT name FROM sqlite_schema")
	if err != nil || len(oldNames) == 0 {
		return tables, nil
	}
	oldVersion, _ := version(old)
	if oldVersion > newVersion {
		return nil, fault.Refuse("the store is of a newer handoff, and this one would drop what it does not know; nothing was changed").
			WithHint("run `handoff repair` with the newer one")
	}
	if oldVersion < newVersion {
		tables = slices.DeleteFunc(tables, func(t table) bool { return !slices.Contains(oldNames, t.name) })
	}
	return tables, nil
}

// copyCounters raises each AUTOINCREMENT counter to the old store's. Other hosts order receipts by one, so it must never start again.
func copyCounters(old *sql.DB, tx Q) error {
	type counter struct{ name, value any }
	scan := func(rows *sql.Rows) (counter, error) {
		var c counter
		err := rows.Scan(&c.name, &c.value)
		return c, err
	}
	counters, _ := All(old, scan, "SELECT name, seq FROM sqlite_sequence") // If they are lost, the copied rows have set them.
	const raise = `DELETE FROM sqlite_sequence WHERE name = ?1 AND seq <= ?2;
		INSERT INTO sqlite_sequence SELECT ?1, ?2 WHERE ?1 NOT IN (SELECT name FROM sqlite_sequence)`
	for _, c := range counters {
		if _, err := tx.Exec(raise, c.name, c.value); err != nil {
			return err
		}
	}
	return nil
}

// copier copies one table from a damaged store to a new one.
type copier struct {
	old        *sql.DB
	tx         Q
	table      string
	last       int64 // Reading goes on after this rowid.
	droppedRow bool  // A row was read that makes no sense.
	writeErr   error
}

// copyTable reports whether all of the table could be read. After damage it seeks the next row that can be.
func (c *copier) copyTable(hasRowID bool) (complete bool) {
	if !hasRowID {
		return c.copyRows("SELECT 0, * FROM " + c.table)
	}
	complete = true
	misses, step := 0, int64(1)
	// If nothing more can be read, the search ends when the rowid or the step overflows.
	for c.last >= 0 && step > 0 && c.writeErr == nil {
		from := c.last
		reachedEnd := c.copyRows("SELECT rowid, * FROM "+c.table+" WHERE rowid >= ? ORDER BY rowid", from+1)
		isPastDamage := reachedEnd || c.last > from
		if isPastDamage && step > 1 && c.writeErr == nil {
			// The last step may have passed sound rows too, which are read backwards as far as the damage.
			c.copyRows("SELECT rowid, * FROM "+c.table+" WHERE rowid > ? AND rowid <= ? ORDER BY rowid DESC", from-step, from)
		}
		if reachedEnd {
			break
		}
		complete = false
		if isPastDamage {
			misses, step = 0, 1
		} else {
			misses++
		}
		if misses > maxSingleSteps {
			step *= 2
		}
		c.last += step
	}
	return complete
}

// copyRows copies the rows of a query whose first column is the rowid, and reports whether it was read to its end.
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
	columns, morePlaceholders := strings.Join(names[1:], `", "`), strings.Repeat(", ?", len(names)-2)
	insert := fmt.Sprintf(`INSERT OR IGNORE INTO %s ("%s") VALUES (?%s)`, c.table, columns, morePlaceholders)
	for rows.Next() {
		if rows.Scan(fields...) != nil {
			return false
		}
		result, err := c.tx.Exec(insert, values[1:]...)
		if err != nil {
			c.writeErr = err
			return false
		}
		if n, _ := result.RowsAffected(); n == 0 {
			c.droppedRow = true
		}
		if n, ok := values[0].(int64); ok {
			c.last = max(c.last, n)
		}
	}
	return rows.Err() == nil
}
