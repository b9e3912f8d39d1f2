package rig

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Request is what a client sent to its model, in one form for all clients.
type Request struct {
	N       int // counts the World's requests, from 1
	At      time.Time
	Client  Client
	Session string   // empty for Gemini CLI and Copilot CLI, which send none
	Main    bool     // it offers tools; requests for titles and the like do not
	Tools   []string // their names
	System  string   // the system prompt, where the API keeps it apart
	Text    string   // the whole conversation, the model's part included
	New     string   // all since the model's last reply: prompts, hook output, tool results
	Results []string // the tool results in New
	Raw     []byte
	Header  http.Header
}

// A Match picks requests.
type Match func(Request) bool

// Any matches every request.
func Any(Request) bool { return true }

// Has matches a request whose new part holds a text.
func Has(text string) Match {
	return func(r Request) bool { return strings.Contains(r.New, text) }
}

// From matches one client's requests.
func From(c Client) Match { return func(r Request) bool { return r.Client == c } }

// Session matches one session's requests.
func Session(id string) Match { return func(r Request) bool { return r.Session == id } }

// After matches what came later than a request.
func After(earlier Request) Match { return func(r Request) bool { return r.N > earlier.N } }

// And matches a request that both matches accept.
func (m Match) And(other Match) Match { return func(r Request) bool { return m(r) && other(r) } }

// Has is short for And(Has(text)).
func (m Match) Has(text string) Match { return m.And(Has(text)) }

// A Model is a World's scripted model API. It answers "ok" unless told otherwise.
type Model struct {
	URL string

	w        *World
	mu       sync.Mutex
	requests []Request
	rules    []*rule
}

type rule struct {
	match   Match
	replies []Reply
	always  bool
	side    bool
	within  string // The conversation must hold this text.
}

func newModel(w *World) *Model {
	m := &Model{w: w}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	m.URL = server.URL
	w.T.Cleanup(func() {
		server.CloseClientConnections() // releases replies that wait at a gate
		server.Close()
	})
	return m
}

// On scripts one exchange: the first main request that matches gets the first
// reply, and that session's next main requests get the rest, whatever they hold.
// Of several rules that match, the oldest wins.
func (m *Model) On(match Match, first Reply, rest ...Reply) {
	m.add(&rule{match: match, replies: append([]Reply{first}, rest...)})
}

// OnWithin is On for the conversation that holds a text. Two conversations of a client that names no session
// would otherwise take each other's replies.
func (m *Model) OnWithin(text string, match Match, first Reply, rest ...Reply) {
	m.add(&rule{match: match, replies: append([]Reply{first}, rest...), within: text})
}

// Always answers every main request that matches, until stop is called.
func (m *Model) Always(match Match, reply Reply) (stop func()) {
	return m.add(&rule{match: match, replies: []Reply{reply}, always: true})
}

// Aside is Always for requests without tools, such as a client's request for a title.
func (m *Model) Aside(match Match, reply Reply) (stop func()) {
	return m.add(&rule{match: match, replies: []Reply{reply}, always: true, side: true})
}

func (m *Model) add(r *rule) (remove func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rules = append(m.rules, r)
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		r.replies = nil
	}
}

// record numbers a request and picks its reply.
func (m *Model) record(req *Request) Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	req.N = len(m.requests) + 1
	m.requests = append(m.requests, *req)
	for _, r := range m.rules {
		if len(r.replies) == 0 || r.side == req.Main {
			continue
		}
		if !strings.Contains(req.Text, r.within) || !r.match(*req) {
			continue
		}
		reply := r.replies[0]
		if !r.always {
			r.replies, r.match = r.replies[1:], From(req.Client).And(Session(req.Session))
		}
		return reply
	}
	return Say("ok")
}

// All returns every request so far, main or not, oldest first.
func (m *Model) All() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Requests returns the main requests so far that match, oldest first.
func (m *Model) Requests(match Match) []Request {
	return slices.DeleteFunc(m.All(), func(r Request) bool { return !r.Main || !match(r) })
}

// Wait returns the first main request that matches, past or to come.
func (m *Model) Wait(match Match) Request {
	m.w.T.Helper()
	m.w.Eventually("a model request that matches", func() bool { return len(m.Requests(match)) > 0 })
	return m.Requests(match)[0]
}

// WaitFor waits until a client has given its model a text.
func (m *Model) WaitFor(c Client, text string) Request {
	m.w.T.Helper()
	match := From(c).Has(text)
	m.w.Eventually(fmt.Sprintf("%s's model to get %q", c, tail(text, 200)), func() bool { return len(m.Requests(match)) > 0 })
	return m.Requests(match)[0]
}

// Latest returns the newest main request that matches. There must be one.
func (m *Model) Latest(match Match) Request {
	m.w.T.Helper()
	found := m.Requests(match)
	if len(found) == 0 {
		m.w.T.Fatal("no model request matches")
	}
	return found[len(found)-1]
}

// Count says how often a text occurs in a client's latest conversation.
func (m *Model) Count(c Client, text string) int {
	m.w.T.Helper()
	return strings.Count(m.Latest(From(c)).Text, text)
}

func (m *Model) dump(b *strings.Builder) {
	all := m.All()
	for _, r := range all[max(0, len(all)-12):] {
		fmt.Fprintf(b, "--- request %d at %s: %s %s, main=%v\n%s\n",
			r.N, r.At.Format("15:04:05.000"), r.Client, r.Session, r.Main, tail(r.New, 1200))
	}
}

// serve answers under /CLIENT/..., so that a request says whose it is.
func (m *Model) serve(rw http.ResponseWriter, hr *http.Request) {
	req := Request{At: time.Now(), Header: hr.Header}
	client, path, _ := strings.Cut(hr.URL.Path[1:], "/")
	req.Client = Client(client)
	api := apiAt(path)
	if api == nil {
		http.NotFound(rw, hr)
		return
	}
	var err error
	if req.Raw, err = io.ReadAll(hr.Body); err != nil {
		return // the client hung up
	}
	stream, err := req.parse()
	if err != nil {
		http.Error(rw, err.Error(), http.StatusBadRequest)
		return
	}
	a := &answer{
		Reply: m.record(&req).resolve(req), rw: rw, gone: hr.Context().Done(),
		id: fmt.Sprintf("%020d", req.N), stream: stream || strings.Contains(path, ":stream"), google: req.Client == Gemini,
	}
	a.before.hold(a.gone)
	if a.status != 0 {
		a.fail()
		return
	}
	a.reportWindow()
	api(a)
}
