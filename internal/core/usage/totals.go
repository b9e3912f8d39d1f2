package usage

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/storage/store"
)

// keyedPart is a part under the name of what it was added up for.
type keyedPart struct {
	scope, key string
	at         int64
	part
}

const sumColumns = "scope, key, at, model, band, requests, input, cache_read, cache_write, long_lived, output"

func scanPart(rows *sql.Rows) (keyedPart, error) {
	var p keyedPart
	err := rows.Scan(&p.scope, &p.key, &p.at, &p.model, &p.band, &p.Requests, &p.Input, &p.CacheRead, &p.CacheWrite, &p.LongLived, &p.Output)
	return p, err
}

// sumsWhere reads the scope's sums of one kind. rest continues the query's condition.
func sumsWhere(q store.Q, scope, kind, rest string, args ...any) ([]keyedPart, error) {
	parts, err := store.All(q, scanPart, "SELECT "+sumColumns+" FROM usage_sums WHERE scope = ? AND kind = ? "+rest,
		append([]any{scope, kind}, args...)...)
	if err != nil {
		return nil, fmt.Errorf("read the use of tokens: %w", err)
	}
	return parts, nil
}

func sumsNamed(q store.Q, scope, kind string, keys []string) ([]keyedPart, error) {
	list, err := json.Marshal(keys)
	if err != nil {
		return nil, fmt.Errorf("list what to add up: %w", err)
	}
	return sumsWhere(q, scope, kind, "AND key IN (SELECT value FROM json_each(?))", string(list))
}

func (prices Prices) total(parts []keyedPart) Total {
	var total Total
	for _, p := range parts {
		total.add(prices, p.part)
	}
	return total
}

func totalOf(q store.Q, prices Prices, scope, kind, key string) (Total, error) {
	parts, err := sumsWhere(q, scope, kind, "AND key = ?", key)
	return prices.total(parts), err
}

// OfAgent returns what all sessions under an agent's name have used.
func OfAgent(q store.Q, prices Prices, scope, name string) (Total, error) {
	return totalOf(q, prices, scope, sumAgent, name)
}

// OfTask returns what a task's workers and reviewers have used.
func OfTask(q store.Q, prices Prices, scope, id string) (Total, error) {
	return totalOf(q, prices, scope, sumTask, id)
}

// OfRun returns what the tasks of a run have used in it.
func OfRun(q store.Q, prices Prices, scope string, run int64) (Total, error) {
	return totalOf(q, prices, scope, sumRun, strconv.FormatInt(run, 10))
}

// OfScope returns all that a scope's agents have used.
func OfScope(q store.Q, prices Prices, scope string) (Total, error) {
	parts, err := sumsWhere(q, scope, sumClient, "")
	return prices.total(parts), err
}

// OfTasks is OfTask for many tasks, by their ids.
func OfTasks(q store.Q, prices Prices, tasks []*task.Task) (map[string]Total, error) {
	ids := map[string][]string{}
	for _, t := range tasks {
		ids[t.Scope] = append(ids[t.Scope], t.ID)
	}
	totals := map[string]Total{}
	for scope := range ids {
		parts, err := sumsNamed(q, scope, sumTask, ids[scope])
		if err != nil {
			return nil, err
		}
		for _, p := range parts {
			total := totals[p.key]
			total.add(prices, p.part)
			totals[p.key] = total
		}
	}
	return totals, nil
}

// Fill sets Spent on tasks that are to be shown. The stored figure is only as new as a task's last step.
func Fill(q store.Q, prices Prices, tasks ...*task.Task) error {
	totals, err := OfTasks(q, prices, tasks)
	if err != nil {
		return err
	}
	for _, t := range tasks {
		t.Spent = totals[t.ID].Amount()
	}
	return nil
}

// FillRun does the same for a run, whose last requests may be recorded only after it has ended.
func FillRun(q store.Q, run *task.Run) error {
	total, err := OfRun(q, run.Prices, run.Scope, run.N)
	if err != nil {
		return err
	}
	if total.Tokens > run.Spent.Tokens {
		run.Spent = total.Amount()
	}
	return nil
}

// RequestsAfter counts the requests that an agent has made after a time.
func RequestsAfter(q store.Q, scope, name string, since time.Time) (int, error) {
	n, err := store.First(q, store.Column[int],
		"SELECT count(*) FROM usage_requests WHERE scope = ? AND at > ? AND agent = ?", scope, since.UnixMilli(), name)
	if err != nil {
		return 0, fmt.Errorf("count the requests of %s: %w", name, err)
	}
	return n, nil
}
