package rig

import (
	"cmp"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Reply is what the scripted model does with one request.
type Reply struct {
	text           string
	calls          []call
	shell          []string
	status         int
	limit          bool
	resets         time.Time
	window         Window
	tokens         int
	used           int // This is a percentage of the subscription.
	compute        func(Request) Reply
	before, midway *Gate
}

type call struct {
	name  string
	input map[string]any
}

// Say answers with text, which ends the turn.
func Say(text string) Reply { return Reply{text: text} }

// Shell runs commands, in parallel, with the client's own shell tool.
func Shell(commands ...string) Reply { return Reply{shell: commands} }

// Call calls a tool by the client's name for it. For Codex, a tool in a
// namespace is "NAMESPACE.NAME", as in "mcp__handoff.send".
func Call(tool string, input map[string]any) Reply { return Reply{}.Call(tool, input) }

// Fail answers with an HTTP error. Clients repeat some: see Model.Always.
func Fail(status int) Reply { return Reply{status: status} }

// Limit says that the usage limit is reached, and when it resets (zero: unknown).
func Limit(resets time.Time) Reply {
	return Reply{status: http.StatusTooManyRequests, limit: true, resets: resets}
}

// Compute makes the reply from the request, once that has come. It runs outside the test's goroutine.
func Compute(f func(Request) Reply) Reply { return Reply{compute: f} }

// Call adds a parallel tool call.
func (r Reply) Call(tool string, input map[string]any) Reply {
	if input == nil {
		input = map[string]any{}
	}
	r.calls = append(slices.Clone(r.calls), call{tool, input})
	return r
}

// Tokens reports a context of this many input tokens.
func (r Reply) Tokens(n int) Reply {
	r.tokens = n
	return r
}

// Held sends nothing until the gate opens.
func (r Reply) Held(g *Gate) Reply {
	r.before = g
	return r
}

// Midway streams the reply's text ("Working" if it has none), and holds the rest until the gate opens.
func (r Reply) Midway(g *Gate) Reply {
	r.midway = g
	return r
}

// resolve turns a reply into the text and the tool calls that this client knows.
func (r Reply) resolve(req Request) Reply {
	if r.compute != nil {
		inner := r.compute(req)
		inner.tokens = cmp.Or(r.tokens, inner.tokens)
		inner.before, inner.midway = cmp.Or(r.before, inner.before), cmp.Or(r.midway, inner.midway)
		return inner.resolve(req)
	}
	for _, command := range r.shell {
		r = r.Call(req.Client.shellCall(command))
	}
	if r.midway != nil {
		r.text = cmp.Or(r.text, "Working")
	}
	r.tokens = cmp.Or(r.tokens, 1000)
	return r
}

// A Gate holds replies until the test opens it.
type Gate struct {
	w       *World
	open    chan struct{}
	once    sync.Once
	reached atomic.Bool
	dropped atomic.Bool
}

// Gate returns a closed gate.
func (m *Model) Gate() *Gate { return &Gate{w: m.w, open: make(chan struct{})} }

// Open lets replies through from now on.
func (g *Gate) Open() { g.once.Do(func() { close(g.open) }) }

// Wait waits until a reply has come to the gate.
func (g *Gate) Wait() {
	g.w.T.Helper()
	g.w.Eventually("a reply to reach its gate", g.reached.Load)
}

// Dropped reports whether a client has hung up on a reply that waited at the gate.
func (g *Gate) Dropped() bool { return g.dropped.Load() }

func (g *Gate) hold(gone <-chan struct{}) {
	if g == nil {
		return
	}
	g.reached.Store(true)
	select {
	case <-g.open:
	case <-gone:
		g.dropped.Store(true)
	}
}
