package usage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/storage/store"
)

// By is what a report has one row for.
type By string

// The ways to group a report.
const (
	ByAgent  By = "agent"
	ByTask   By = "task"
	ByClient By = "client"
	ByDay    By = "day"
)

// Query asks for a report.
type Query struct {
	By    By
	Since time.Time // The zero time is the beginning.
	// Last keeps only that many rows of each scope, those that were used last. Zero keeps all.
	Last int
}

// Row is the use of one agent, task, client or day.
type Row struct {
	Scope string `json:"scope"`
	// Name is empty for what was used outside any task.
	Name   string    `json:"name"`
	TaskID string    `json:"task_id,omitempty"`
	Last   time.Time `json:"last_used"`
	Total
}

// Report is the use of some scopes.
type Report struct {
	By   By    `json:"by"`
	Rows []Row `json:"rows"`
	// Total includes the rows that Query.Last has left out.
	Total Total `json:"total"`
	// Estimated is always true: dollars come from list prices, and are no bill.
	Estimated  bool   `json:"estimated"`
	PricesDate string `json:"prices_date"`
}

// NewReport returns a report of no use.
func NewReport(by By) Report {
	return Report{By: by, Rows: []Row{}, Total: Total{Unpriced: []string{}}, Estimated: true, PricesDate: PricesDate}
}

// Add takes a scope into the report. Days are in their order, and other rows have the largest first.
func (r *Report) Add(q store.Q, prices Prices, scope string, query Query) error {
	parts, whole, err := partsFor(q, scope, query)
	if err != nil {
		return err
	}
	for _, p := range whole {
		r.Total.add(prices, p.part)
	}
	rows := rowsOf(prices, scope, query, parts)
	if query.By == ByTask {
		if err := nameTasks(q, rows); err != nil {
			return err
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		if query.By == ByDay {
			return cmp.Compare(a.Name, b.Name)
		}
		return cmp.Or(cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(a.Name, b.Name), a.Last.Compare(b.Last))
	})
	r.Rows = append(r.Rows, rows...)
	return nil
}

// partsFor returns the parts of the rows, and parts that add up to the whole.
func partsFor(q store.Q, scope string, query Query) (parts, whole []keyedPart, err error) {
	kind := string(query.By)
	if query.By == ByDay {
		kind = sumQuarter
	}
	if !query.Since.IsZero() {
		parts, err = requestsSince(q, scope, kind, query.Since)
		return parts, parts, err
	}
	if query.Last == 0 || query.By == ByDay {
		parts, err = sumsWhere(q, scope, kind, "")
		return parts, parts, err
	}
	// The index gives the names in their order, so the query ends as soon as it has enough of them.
	names, err := store.All(q, store.Column[string],
		"SELECT DISTINCT key FROM usage_sums INDEXED BY usage_sums_at WHERE scope = ? AND kind = ? ORDER BY at DESC LIMIT ?", scope, kind, query.Last)
	if err != nil {
		return nil, nil, fmt.Errorf("find what used tokens last: %w", err)
	}
	if parts, err = sumsNamed(q, scope, kind, names); err != nil {
		return nil, nil, err
	}
	whole, err = sumsWhere(q, scope, sumClient, "")
	return parts, whole, err
}

// requestsSince adds up the requests themselves, since no sum begins at an arbitrary time.
func requestsSince(q store.Q, scope, kind string, since time.Time) ([]keyedPart, error) {
	key := map[string]string{sumAgent: "agent", sumTask: "task", sumClient: "client", sumQuarter: fmt.Sprint("at / ", quarter.Milliseconds())}[kind]
	parts, err := store.All(q, scanPart, `SELECT scope, `+key+`, max(at), model, band,
		count(*), sum(input), sum(cache_read), sum(cache_write), sum(long_lived), sum(output)
		FROM usage_requests WHERE scope = ? AND at >= ? GROUP BY 2, model, band`, scope, since.UnixMilli())
	if err != nil {
		return nil, fmt.Errorf("add up the requests: %w", err)
	}
	return parts, nil
}

// rowsOf makes one row of the parts that share a name, and keeps those that were used last.
func rowsOf(prices Prices, scope string, query Query, parts []keyedPart) []Row {
	var rows []Row
	places := map[string]int{}
	for _, p := range parts {
		at, name := time.UnixMilli(p.at), p.key
		if query.By == ByDay {
			name = at.Format(time.DateOnly)
		}
		place, known := places[strings.ToLower(name)]
		if !known {
			place = len(rows)
			places[strings.ToLower(name)] = place
			rows = append(rows, Row{Scope: scope, Name: name, Total: Total{Unpriced: []string{}}})
		}
		rows[place].add(prices, p.part)
		if at.After(rows[place].Last) {
			rows[place].Last = at.UTC()
		}
	}
	if query.Last > 0 && len(rows) > query.Last {
		slices.SortFunc(rows, func(a, b Row) int { return b.Last.Compare(a.Last) })
		rows = rows[:query.Last]
	}
	return rows
}

// nameTasks replaces each row's name, which is a task's id, with that task's key.
func nameTasks(q store.Q, rows []Row) error {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.Name
	}
	keys, err := task.Keys(q, ids)
	if err != nil {
		return fmt.Errorf("look up the tasks: %w", err)
	}
	for i, id := range ids {
		rows[i].TaskID, rows[i].Name = id, cmp.Or(keys[id], id)
	}
	return nil
}
