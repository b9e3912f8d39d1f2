package usage

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.Local)

// ledger is a store with transcripts beside it.
type ledger struct {
	t    *testing.T
	home home.Home
	db   *store.DB
}

func newLedger(t *testing.T) *ledger {
	fixture.Slow(t)
	t.Parallel()
	h := home.Home{Dir: t.TempDir(), Drop: t.TempDir()}
	db, err := store.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { fixture.Must(t, db.Close()) })
	return &ledger{t, h, db}
}

// session gives an agent a transcript, and returns its path.
func (l *ledger) session(agent, clientName, name string) string {
	path := l.home.Path(name)
	a := &team.Agent{Scope: "shop", Name: agent, Client: clientName, Session: client.Session{ID: name, Transcript: path}}
	fixture.Must(l.t, Follow(l.db, a))
	return path
}

func (l *ledger) append(path string, texts ...string) {
	fixture.Must(l.t, os.MkdirAll(filepath.Dir(path), 0o700))
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	fixture.Must(l.t, err)
	_, err = f.WriteString(strings.Join(texts, ""))
	fixture.Must(l.t, errors.Join(err, f.Close()))
}

func (l *ledger) collect() { fixture.Must(l.t, Collect(l.t.Context(), l.home, l.db, "")) }

// want collects, and demands a report of "name=tokens" rows, both from the sums and from the requests.
func (l *ledger) want(by By, rows string) {
	l.t.Helper()
	l.collect()
	for _, since := range []time.Time{{}, time.Unix(1, 0)} {
		if got := l.rows(Query{By: by, Since: since}); got != rows {
			l.t.Errorf("by %s since %v: got %q, want %q", by, since, got, rows)
		}
	}
}

func (l *ledger) rows(query Query) string {
	report := NewReport(query.By)
	fixture.Must(l.t, report.Add(l.db, nil, "shop", query))
	var rows []string
	for _, row := range report.Rows {
		rows = append(rows, fmt.Sprintf("%s=%d", row.Name, row.Tokens))
	}
	return strings.Join(rows, " ")
}

func answer(id string, at time.Time, input, output int) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"id":%q,"model":"claude-opus-5","usage":{"input_tokens":%d,"output_tokens":%d}}}`+"\n",
		at.Format(time.RFC3339Nano), id, input, output)
}

func TestAStreamedAnswerCountsOnceWithItsFinalCounts(t *testing.T) {
	l := newLedger(t)
	path := l.session("impl", "claude", "a.jsonl")
	l.append(path, answer("m1", noon, 100, 1), answer("m1", noon, 100, 2))
	l.want(ByAgent, "impl=102")
	l.append(path, answer("m1", noon, 100, 50), answer("m2", noon, 10, 0), answer("m1", noon, 0, 0))
	l.want(ByAgent, "impl=160")
	if total, _ := OfScope(l.db, nil, "shop"); total.Requests != 2 {
		t.Errorf("there are %d requests", total.Requests)
	}
}

func TestWhatAForkOrASubagentCopiesCountsOnce(t *testing.T) {
	l := newLedger(t)
	first, fork := l.session("impl", "claude", "a.jsonl"), l.session("other", "claude", "b.jsonl")
	shared := answer("m1", noon, 1000, 0)
	l.append(first, shared)
	l.append(fork, shared, answer("m2", noon, 20, 0))
	l.append(l.home.Path("a", "subagents", "nested", "agent-1.jsonl"), shared, answer("m3", noon, 300, 0))
	l.want(ByAgent, "impl=1300 other=20")
}

func TestAFileThatWasCutBackKeepsWhatWasPaidFor(t *testing.T) {
	l := newLedger(t)
	path := l.session("impl", "claude", "a.jsonl")
	l.append(path, answer("m1", noon, 1, 0), answer("m2", noon, 20, 0))
	l.want(ByAgent, "impl=21")
	fixture.Write(t, path, answer("m1", noon, 1, 0)+answer("m3", noon, 300, 0)+answer("m4", noon, 4000, 0))
	l.want(ByAgent, "impl=4321")
	fixture.Must(t, os.Remove(path))
	l.want(ByAgent, "impl=4321")
}

func rollout(id, header string) (name, first string) {
	return filepath.Join("sessions", time.Now().Format("2006/01/02"), "rollout-2026-"+id+".jsonl"),
		fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q%s}}`+"\n", id, header)
}

func threadID(n int) string {
	millis := fmt.Sprintf("%012x", time.Now().UnixMilli())
	return fmt.Sprintf("%s-%s-7000-8000-%012d", millis[:8], millis[8:], n)
}

func totals(total, last int) string {
	return fmt.Sprintf(`{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":%d},`+
		`"last_token_usage":{"input_tokens":%d}}}}`+"\n", total, last)
}

func TestCodexsRunningTotalsCountOnceAndOnlyForTheirOwnThread(t *testing.T) {
	l := newLedger(t)
	own := threadID(1)
	name, header := rollout(own, "")
	path := l.session("impl", "codex", name)
	l.append(path, header, totals(100, 100))
	l.want(ByAgent, "impl=100")
	l.append(path, totals(100, 100), totals(250, 150))

	name, forkHeader := rollout(threadID(2), fmt.Sprintf(`,"forked_from_id":%q`, own))
	l.append(l.session("fork", "codex", name), forkHeader, header, totals(100, 100), totals(250, 150), totals(257, 7))
	name, header = rollout(threadID(3), "")
	l.append(l.session("twin", "codex", name), header, totals(100, 100))
	name, header = rollout(threadID(4), fmt.Sprintf(`,"source":{"subagent":{"thread_spawn":{"parent_thread_id":%q}}}`, own))
	l.append(l.home.Path(name), header, totals(1000, 1000))
	name, header = rollout(threadID(5), `,"source":{"subagent":{}},"parent_thread_id":"a stranger"`)
	l.append(l.home.Path(name), header, totals(9, 9))
	l.want(ByAgent, "impl=1250 twin=100 fork=7")
}

func TestRecordedSessionsCountTheSameHoweverTheirWritesFall(t *testing.T) {
	for name, want := range map[string]int64{"claude": 14_070, "gemini": 13_065, "copilot": 12_060, "codex": 0} {
		t.Run(name, func(t *testing.T) {
			l, pieces := newLedger(t), rand.New(rand.NewPCG(1, 2))
			recordings, _ := filepath.Glob(filepath.Join("..", "..", "client", name, "testdata", "*.jsonl"))
			for _, recording := range recordings {
				text := fixture.Read(t, recording)
				want += int64(1005 * strings.Count(text, `"type":"token_usage_record"`))
				for path := l.session("impl", name, filepath.Base(recording)); text != ""; {
					n := min(len(text), 1+pieces.IntN(6000))
					l.append(path, text[:n])
					l.collect()
					text = text[n:]
				}
			}
			l.want(ByClient, fmt.Sprintf("%s=%d", name, want))
		})
	}
}

func TestProcessesThatCountAtOnceCountOnce(t *testing.T) {
	l := newLedger(t)
	var text strings.Builder
	for i := range 2*batch + 1 {
		text.WriteString(answer(fmt.Sprint("m", i), noon, 1, 0))
	}
	l.append(l.session("impl", "claude", "a.jsonl"), text.String())
	var counters sync.WaitGroup
	for range 3 {
		counters.Go(func() {
			if err := Collect(t.Context(), l.home, l.db, "shop"); err != nil {
				t.Error(err)
			}
		})
	}
	counters.Wait()
	l.want(ByAgent, fmt.Sprint("impl=", 2*batch+1))
}

func TestUseGoesToTheTaskThatHadTheNameAtTheTime(t *testing.T) {
	l := newLedger(t)
	hour := func(n int) time.Time { return noon.Add(time.Duration(n) * time.Hour) }
	seats := func(id string, run int64, from int) *task.Task {
		return &task.Task{ID: id, Scope: "shop", Key: id, Run: run, State: task.Working, Stage: task.StageWork, Started: hour(from),
			Worker: task.Seat{Name: "cart"}, Reviewer: task.Seat{Name: "cart-review"}}
	}
	first, second := seats("first", 1, 1), seats("second", 2, 5)
	first.State, first.Stage, first.Updated = task.Done, task.StageClosed, hour(3)
	fixture.Must(t, l.db.Write(func(tx store.Q) error { return task.Save(tx, first, second) }))
	l.append(l.session("Cart", "claude", "a.jsonl"),
		answer("before", hour(0), 1, 0), answer("m1", hour(2), 20, 0), answer("between", hour(4), 2, 0), answer("m2", hour(6), 4000, 0))
	l.append(l.session("cart-review", "claude", "b.jsonl"), answer("m3", hour(2), 300, 0))
	l.want(ByTask, "second=4000 first=320 =3")

	fixture.Must(t, Fill(l.db, nil, first, second))
	if ofRun, _ := OfRun(l.db, nil, "shop", 1); ofRun.Amount() != first.Spent || first.Spent != (task.Amount{Tokens: 320, USD: 0.0016}) {
		t.Errorf("the first run has used %+v, and its task %+v", ofRun, first.Spent)
	}
}

func TestATaskThatWaitsForABusyAgentIsChargedNothing(t *testing.T) {
	l := newLedger(t)
	lent := task.Task{Scope: "shop", Borrowed: true, Worker: task.Seat{Name: "impl"}}
	first, next := lent, lent
	first.ID, first.Key, first.State, first.Stage, first.Started = "1", "first", task.Working, task.StageWork, noon
	next.ID, next.Key, next.State, next.Created = "2", "next", task.Waiting, noon.Add(time.Minute)
	fixture.Must(t, l.db.Write(func(tx store.Q) error { return task.Save(tx, &first, &next) }))
	l.append(l.session("impl", "claude", "a.jsonl"), answer("m1", noon.Add(time.Hour), 20, 0))
	l.want(ByTask, "first=20")
}

func TestAReportKeepsToItsDaysItsTimeAndItsLength(t *testing.T) {
	l := newLedger(t)
	midnight := noon.Add(12 * time.Hour)
	l.append(l.session("old", "claude", "a.jsonl"), answer("m1", midnight.Add(-time.Second), 300, 0))
	l.append(l.session("new", "claude", "b.jsonl"), answer("m2", midnight, 20, 0), answer("m3", midnight.Add(time.Minute), 1, 0))
	l.want(ByDay, "2026-03-10=300 2026-03-11=21")
	for query, want := range map[Query]string{
		{By: ByAgent, Since: midnight.Add(time.Second)}: "new=1",
		{By: ByAgent, Last: 1}:                          "new=21",
		{By: ByDay, Last: 1}:                            "2026-03-11=21",
	} {
		if got := l.rows(query); got != want {
			t.Errorf("%+v gives %q, want %q", query, got, want)
		}
	}
}

func TestARetiredSessionCountsAgainOnceItIsResumed(t *testing.T) {
	l := newLedger(t)
	path := l.session("impl", "claude", "a.jsonl")
	l.append(path, answer("m1", noon, 1, 0))
	later := time.Now().Add(time.Hour)
	fixture.Must(t, Retire(l.db, later, nil))
	l.want(ByAgent, "impl=1")
	fixture.Must(t, Retire(l.db, later, nil))
	l.append(path, answer("m2", noon, 20, 0))
	l.want(ByAgent, "impl=1")
	l.session("impl", "claude", "a.jsonl")
	l.want(ByAgent, "impl=21")
}

func TestDamagedRecordsCostNothingAndStopNothing(t *testing.T) {
	l := newLedger(t)
	l.append(l.session("impl", "claude", "a.jsonl"), "\ufeff"+answer("m1", noon, 1, 0), "\x00\x00\"usage\"\n", answer("m2", noon, -500, 0),
		answer("torn", noon, 900, 0)[:120], strings.Replace(answer("m3", noon, 20, 0), "\n", "\r\n", 1))
	l.want(ByAgent, "impl=21")
}

func TestCodexReportsItsWindowInItsTranscript(t *testing.T) {
	l := newLedger(t)
	const limits = `{"type":"event_msg","payload":{"type":"token_count","rate_limits":{"limit_id":%q,` +
		`"primary":{"used_percent":%d,"resets_at":%d},"secondary":{"used_percent":30,"resets_at":%d}}}}` + "\n"
	soon, late := noon.Add(time.Hour), noon.Add(50*time.Hour)
	l.append(l.session("impl", "codex", "a.jsonl"),
		fmt.Sprintf(limits, "codex", 81, soon.Unix(), late.Unix()), fmt.Sprintf(limits, "one model", 99, soon.Unix(), late.Unix()))
	l.collect()
	for at, want := range map[time.Time]int{noon: 81, soon: 30, late: 0} {
		if got := WindowUsed(l.home, at)["codex"]; got != want {
			t.Errorf("at %v it is %d%% used, want %d%%", at, got, want)
		}
	}
}
