package usage

import (
	"cmp"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"handoff/internal/client/transcript"
	"handoff/internal/core/task"
	"handoff/internal/storage/store"
)

// request is one request to a model, and whose it was.
type request struct {
	id, client, session, scope, agent, task string
	run                                     int64
	at                                      int64 // This is in milliseconds.
	part
}

// The kinds of sum.
const (
	sumAgent   = "agent"
	sumTask    = "task"
	sumRun     = "run"
	sumClient  = "client"
	sumQuarter = "quarter"
)

// quarter is the unit of the sums over time. In every time zone a day begins with one.
const quarter = 15 * time.Minute

// sumKey names a row of usage_sums.
type sumKey struct {
	scope, kind, key, model string
	band                    int64
}

// change is what a transaction adds to a sum.
type change struct {
	at int64
	Counts
}

type changes map[sumKey]change

// add puts counts into each of the sums that a request belongs to.
func (c changes) add(r request, counts Counts) {
	keys := map[string]string{sumAgent: r.agent, sumTask: r.task, sumClient: r.client,
		sumQuarter: strconv.FormatInt(r.at/quarter.Milliseconds(), 10)}
	if r.run != 0 {
		keys[sumRun] = strconv.FormatInt(r.run, 10)
	}
	for kind, name := range keys {
		key := sumKey{r.scope, kind, name, r.model, r.band}
		c[key] = change{max(c[key].at, r.at), c[key].plus(counts)}
	}
}

// record stores a file's requests. One that is known stays whose it was, and only takes counts that have grown.
func record(tx store.Q, f *file, entries []transcript.Entry) error {
	requests := requestsOf(f, entries)
	if len(requests) == 0 {
		return nil
	}
	earliest := slices.MinFunc(requests, func(a, b request) int { return cmp.Compare(a.at, b.at) })
	tenures, err := task.Tenures(tx, f.scope, f.agent, time.UnixMilli(earliest.at))
	if err != nil {
		return fmt.Errorf("find the agent's tasks: %w", err)
	}
	sums := changes{}
	for _, r := range requests {
		tenure := task.TenureAt(tenures, time.UnixMilli(r.at))
		r.task, r.run = tenure.Task, tenure.Run
		if err := recordRequest(tx, r, sums); err != nil {
			return fmt.Errorf("store a request: %w", err)
		}
	}
	return sums.save(tx)
}

// requestsOf leaves out the entries that cost nothing, and those that the next one repeats.
func requestsOf(f *file, entries []transcript.Entry) []request {
	var requests []request
	for _, e := range entries {
		r := request{id: e.Usage.ID, client: f.client, session: f.session, scope: f.scope, agent: f.agent,
			at: e.Time.UnixMilli(), part: partOf(e.Usage)}
		if e.Time.IsZero() {
			r.at = f.info.ModTime().UnixMilli()
		}
		if r.id == "" {
			r.id = fmt.Sprintf("%s@%d", filepath.Base(f.path), e.Start)
		}
		last := len(requests) - 1
		switch {
		case r.sum() == 0:
		case last < 0 || requests[last].id != r.id:
			requests = append(requests, r)
		case r.sum() > requests[last].sum():
			requests[last].part = r.part
		}
	}
	return requests
}

func recordRequest(tx store.Q, r request, sums changes) error {
	result, err := tx.Exec(`INSERT OR IGNORE INTO usage_requests
		(id, client, session, scope, agent, task, run, at, model, band, input, cache_read, cache_write, long_lived, output)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		r.id, r.client, r.session, r.scope, r.agent, r.task, r.run, r.at, r.model, r.band, r.Input, r.CacheRead, r.CacheWrite, r.LongLived, r.Output)
	if err != nil {
		return err
	}
	if added, _ := result.RowsAffected(); added > 0 { // SQLite always knows the number.
		sums.add(r, r.Counts)
		return nil
	}
	known, err := storedRequest(tx, r.id, r.client)
	if err != nil || known.sum() >= r.sum() {
		return err
	}
	sums.add(known, known.negated())
	known.part = r.part
	sums.add(known, known.Counts)
	_, err = tx.Exec(`UPDATE usage_requests SET model = ?, band = ?, input = ?, cache_read = ?, cache_write = ?, long_lived = ?, output = ?
		WHERE id = ? AND client = ?`, r.model, r.band, r.Input, r.CacheRead, r.CacheWrite, r.LongLived, r.Output, r.id, r.client)
	return err
}

func storedRequest(q store.Q, id, client string) (request, error) {
	scan := func(rows *sql.Rows) (request, error) {
		r := request{id: id, client: client}
		r.Requests = 1
		err := rows.Scan(&r.scope, &r.agent, &r.task, &r.run, &r.at, &r.model, &r.band, &r.Input, &r.CacheRead, &r.CacheWrite, &r.LongLived, &r.Output)
		return r, err
	}
	return store.First(q, scan, `SELECT scope, agent, task, run, at, model, band, input, cache_read, cache_write, long_lived, output
		FROM usage_requests WHERE id = ? AND client = ?`, id, client)
}

func (c changes) save(tx store.Q) error {
	for key, by := range c {
		_, err := tx.Exec(`INSERT INTO usage_sums (scope, kind, key, model, band, at, requests, input, cache_read, cache_write, long_lived, output)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET at = max(at, excluded.at), requests = requests + excluded.requests, input = input + excluded.input,
				cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write,
				long_lived = long_lived + excluded.long_lived, output = output + excluded.output`,
			key.scope, key.kind, key.key, key.model, key.band, by.at, by.Requests, by.Input, by.CacheRead, by.CacheWrite, by.LongLived, by.Output)
		if err != nil {
			return fmt.Errorf("store a sum of tokens: %w", err)
		}
	}
	return nil
}
