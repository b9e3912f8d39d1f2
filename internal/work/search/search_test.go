package search

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/brief/decision"
	"handoff/internal/client"
	"handoff/internal/client/claude"
	"handoff/internal/client/clients"
	"handoff/internal/client/transcript"
	"handoff/internal/client/transcript/transcripttest"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lineage"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// world is a repository with its scope, as a person sees it.
type world struct {
	t *testing.T
	*delivery.Request
	clock time.Time // Each record is a minute after the last.
}

func newWorld(t *testing.T) *world {
	fixture.Home(t)
	dir := fixture.Repo(t)
	h, err := home.Find()
	fixture.Must(t, err)
	service, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = service.DB.Close() })
	r, err := service.NewRequest(delivery.Caller{Kind: delivery.KindPerson, Dir: dir, Env: os.Environ()}, "")
	fixture.Must(t, err)
	return &world{t: t, Request: r, clock: time.Now().Add(-24 * time.Hour)}
}

type object = map[string]any

func (w *world) record(kind string, content any) string {
	w.clock = w.clock.Add(time.Minute)
	line, err := json.Marshal(object{"type": kind, "timestamp": w.clock, "message": object{"role": kind, "content": content}})
	fixture.Must(w.t, err)
	return string(line) + "\n"
}

func (w *world) prompt(text string) string { return w.record("user", text) }
func (w *world) reply(text string) string  { return w.record("assistant", text) }

func (w *world) run(command, output string) string {
	id := fmt.Sprint("toolu_", w.clock.Unix())
	return w.record("assistant", []object{{"type": "tool_use", "id": id, "name": "Bash", "input": object{"command": command}}}) +
		w.record("user", []object{{"type": "tool_result", "tool_use_id": id, "content": output}})
}

// session writes a transcript of Claude Code that began in dir.
func (w *world) session(dir, id string, records ...string) string {
	path := filepath.Join(claude.MemoryDir(w.Env, dir), "..", id+".jsonl")
	fixture.Write(w.t, path, strings.Join(records, ""))
	return path
}

func (w *world) bind(scope, session, path string) *team.Agent {
	a := &team.Agent{Scope: scope, Name: "impl", Client: "claude", Session: client.Session{ID: session, Transcript: path, Dir: w.Dir}}
	fixture.Must(w.t, w.DB.Write(func(tx store.Q) error {
		if err := team.Save(tx, a); err != nil {
			return err
		}
		return team.BindSession(tx, a)
	}))
	return a
}

func (w *world) send(scope, from, to, body string) {
	fixture.Must(w.t, w.DB.Write(func(tx store.Q) error {
		_, err := mail.Add(tx, &mail.Message{Scope: scope, From: from, To: to, Body: body})
		return err
	}))
}

// want checks the hits, each written as "SOURCE WHO: TEXT".
func (w *world) want(options Options, want ...string) Result {
	w.t.Helper()
	result, err := Search(w.t.Context(), w.Request, options)
	fixture.Must(w.t, err)
	var got []string
	for _, hit := range result.Hits {
		got = append(got, fmt.Sprintf("%s %s: %s", hit.Source, hit.Who, hit.Text))
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("%+v finds\n%.300q\nwant\n%q", options, got, want)
	}
	return result
}

func TestEverySourceIsSearchedAndTheNewestComesFirst(t *testing.T) {
	w := newWorld(t)
	w.bind(w.Scope, "earlier", w.session(fixture.Dir(t), "earlier", w.prompt("Round the TAX down"), w.prompt("Something else")))
	document := lineage.Record{ID: "doc", Scope: w.Scope, Agent: "impl", Created: w.clock, Path: filepath.Join(fixture.Dir(t), "doc.md")}
	fixture.Write(t, document.Path, "Tax is half done")
	fixture.Must(t, lineage.Insert(w.DB, &lineage.Document{Record: document}))
	w.bind(w.Scope, "now", w.session(w.Dir, "now", w.run("go test ./tax", "FAIL tax"), w.reply("The tax test fails")))
	w.session(w.Dir, "nameless", w.reply("No tax here"))
	fixture.Write(t, filepath.Join(w.Dir, ".handoff/decisions/a.yaml"),
		"id: a\ntitle: Tax in cents\nstatus: accepted\ndate: 2020-01-02\ncontext: Floats drift\nagent: lead\n")
	if all, problems := decision.Load(w.Dir); len(all) != 1 {
		t.Fatalf("the decision was not read: %v", problems)
	}
	w.send(w.Scope, "lead", "audit", "Check the tax")

	const (
		mailed, nameless = "mail lead: Check the tax", "transcript claude: No tax here"
		replied, printed = "transcript impl: The tax test fails", "transcript tool: FAIL tax"
		ran, written     = "transcript impl: go test ./tax", "document impl: Tax is half done"
		asked, decided   = "transcript user: Round the TAX down", "decision lead: Tax in cents\nContext: Floats drift"
	)
	w.want(Options{Words: "tax"}, mailed, nameless, replied, printed, ran, written, asked, decided)
	w.want(Options{Words: "down tax"}, asked)
	w.want(Options{Words: "tax", Agent: "IMPL", NoTools: true}, replied, written, asked)
	w.want(Options{Words: "tax", Agent: "user"}, asked)
	w.want(Options{Words: "tax", Agent: "lead"}, mailed, decided)
	w.want(Options{Words: "tax", Agent: "audit"}, mailed)
	w.want(Options{Words: "tax", Since: w.clock}, mailed, nameless)
	if !w.want(Options{Words: "tax", Limit: 2}, mailed, nameless).More || w.want(Options{Words: "down", Limit: 1}, asked).More {
		t.Error("More does not tell whether older hits were left out")
	}
	if _, err := Search(t.Context(), w.Request, Options{Words: "tax", Agent: "imp"}); err == nil {
		t.Error("a mistyped agent passes for an empty result")
	}
}

func TestNoPartOfASecretIsFound(t *testing.T) {
	w := newWorld(t)
	token, password := "ghp_"+"Zq8vK3mWx7Lp2Rt9Yb4Nc6Hd1Fg5Js0AeUiO", "Xk29-fjq7Lm03pq"
	w.session(w.Dir, "one",
		w.prompt("Deploy with "+token),
		w.run("cat .env", "WAREHOUSE="+password),
		w.reply("I logged in with "+password+" just now"))
	w.send(w.Scope, "lead", "impl", "Try "+password+" or "+token)
	for _, part := range []string{token[:9], token[20:], password[:5], "deploy " + token[:5], "logged " + password[3:], "warehouse"} {
		w.want(Options{Words: part})
	}
	w.want(Options{Words: "deploy"}, "transcript user: Deploy with [REDACTED]")
	w.want(Options{Words: "logged"}, "transcript claude: I logged in with [REDACTED] just now")
	w.want(Options{Words: "try"}, "mail lead: Try [REDACTED] or [REDACTED]")
}

func TestAHitBehindManySecretsIsStillFound(t *testing.T) {
	w := newWorld(t)
	records := []string{w.prompt("The zq8vk3 build is ours")}
	for range 3 {
		records = append(records, w.reply("ghp_"+"Zq8vK3mWx7Lp2Rt9Yb4Nc6Hd1Fg5Js0AeUiO"+strings.Repeat(" .", passBytes/5)))
	}
	w.session(w.Dir, "one", records...)
	w.want(Options{Words: "zq8vk3", Limit: 1}, "transcript user: The zq8vk3 build is ours")
}

func TestAHitInTheMiddleOfALongTranscriptIsFound(t *testing.T) {
	w := newWorld(t)
	filler := strings.Repeat(" .", passBytes/3)
	w.session(w.Dir, "one", w.prompt("An old tax"), w.run("ls", "tax"+filler), w.run("ls", "tax"+filler),
		w.prompt("A new tax"), w.reply(filler), w.reply(filler), w.prompt("The last tax"))
	w.want(Options{Words: "tax", Limit: 2, NoTools: true}, "transcript user: The last tax", "transcript user: A new tax")
}

func TestASearchDoesNotFindEarlierSearches(t *testing.T) {
	w := newWorld(t)
	w.session(w.Dir, "one", w.prompt(`Call it "Größe" & stop`), w.run("handoff search stop", `user: Call it "Größe" & stop`))
	w.want(Options{Words: `"GRÖßE" &`}, `transcript user: Call it "Größe" & stop`)
}

func TestAnAgentSearchesOnlyItsOwnScope(t *testing.T) {
	w := newWorld(t)
	own := w.bind(w.Scope, "own", w.session(w.Dir, "own", w.prompt("Our plan")))
	w.bind("other", "theirs", w.session(w.Dir, "theirs", w.prompt("Their plan")))
	w.send("other", "lead", "impl", "Their plan")
	elsewhere := fixture.Dir(t)
	w.session(elsewhere, "private", w.prompt("A private plan"))
	w.session(w.Dir, "same-folder-name", fmt.Sprintf(`{"type":"user","cwd":%q,"message":{"content":"A private plan"}}`+"\n", elsewhere))
	w.want(Options{Words: "plan"}, "transcript user: Our plan")

	for _, caller := range []delivery.Caller{delivery.SandboxedCaller(own, "", w.Env), delivery.AgentCaller(own)} {
		w.Caller, w.Scope = caller, own.Scope
		w.Dir = elsewhere
		w.want(Options{Words: "plan"}, "transcript user: Our plan")
		w.Scope = "other"
		if result, err := Search(t.Context(), w.Request, Options{Words: "plan"}); err == nil {
			t.Errorf("an agent searched another scope: %+v", result)
		}
	}
}

// The filter saves time, and must lose neither a text nor the call that tells whether an output is secret.
func TestAllThatTheRecordedSessionsSayIsFound(t *testing.T) {
	for _, c := range clients.All() {
		reader, ok := c.(client.TranscriptReader)
		if !ok {
			continue
		}
		paths, _ := filepath.Glob("../../client/" + c.Traits().Name + "/testdata/*.jsonl")
		if len(paths) == 0 {
			t.Fatalf("%s has no recorded session", c.Traits().Name)
		}
		s := session{id: "recorded", agent: "impl", path: paths[len(paths)-1], reader: reader}
		for _, e := range transcripttest.ReadFile(t, reader.TranscriptFormat(), s.path, transcript.Options{}).Entries {
			p := &pass{collector: newCollector(Options{}), session: s}
			words := strings.Fields(p.textOf(e))
			if len(words) == 0 {
				continue
			}
			found := newCollector(Options{Words: words[len(words)-1], Limit: mostHits})
			fixture.Must(t, found.searchSession(t.Context(), s))
			if !slices.ContainsFunc(found.hits, func(hit Hit) bool { return hit.Kind == string(e.Kind) && hit.Who == p.whoSaid(e) }) {
				t.Errorf("%s: %q does not find the %s %.80q", c.Traits().Name, found.Words, e.Kind, p.textOf(e))
			}
		}
	}
}
