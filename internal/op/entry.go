package op

import (
	"runtime"
	"sync"

	"handoff/internal/core/delivery"
	"handoff/internal/op/spool"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
)

// Options are what an entry point knows of the process that calls it.
type Options struct {
	Dir   string   // the directory that the command is aimed at, as a real path
	Env   proc.Env // the caller's environment
	Scope string   // the scope that the caller named, if any
	// StartCourier is called once, before the first row that needs the courier. Each entry point reports a failure in its own words.
	StartCourier func(home.Home)
}

// Entry is one caller's way into the table. It opens nothing until a row needs it, and is safe for concurrent use.
type Entry struct {
	options     Options
	courierOnce sync.Once

	mu        sync.Mutex
	request   *delivery.Request // set once the caller is known
	ownsStore bool
	given     bool // the caller was known from the start, so this process is not in its sandbox
	onBehalf  bool // this process's environment is not the caller's, so programs get that of the caller's agent
}

// NewEntry returns the entry of whoever runs this process.
func NewEntry(options Options) *Entry { return &Entry{options: options} }

// EntryFor returns the entry of a caller that is already known, on a store that stays the entry point's to close.
func EntryFor(r *delivery.Request) *Entry {
	return &Entry{options: Options{Dir: r.Dir, Env: r.Env, Scope: r.Scope}, request: r, given: true}
}

// OpenModelEntry returns the entry of the model that calls an MCP tool. session is the id that the call gave, if any.
// An agent's operations are aimed at its own directory, whatever the server's is.
func OpenModelEntry(options Options, session string) (*Entry, error) {
	if err := CheckUnix(); err != nil {
		return nil, err
	}
	h, err := home.NamedBy(options.Env.Get)
	if err != nil {
		return nil, err
	}
	s, err := delivery.Open(h)
	if err != nil {
		return nil, err
	}
	r, err := modelRequest(s, options, session)
	if err != nil {
		_ = s.DB.Close()
		return nil, err
	}
	return &Entry{options: options, request: r, ownsStore: true, given: true, onBehalf: true}, nil
}

func modelRequest(s *delivery.Service, options Options, session string) (*delivery.Request, error) {
	caller, err := s.IdentifyModel(session)
	if err != nil {
		return nil, err
	}
	caller.Dir, caller.Env = options.Dir, options.Env
	if caller.Agent != nil && caller.Agent.Session.Dir != "" {
		caller.Dir = files.Real(caller.Agent.Session.Dir)
	}
	return s.NewRequest(caller, options.Scope)
}

// InScope returns the same caller's entry in another scope. If e has opened the store, the two share it.
func (e *Entry) InScope(scope string) *Entry {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.request == nil {
		options := e.options
		options.Scope = scope
		return NewEntry(options)
	}
	r := *e.request
	r.Scope = scope
	return EntryFor(&r)
}

func (e *Entry) findHome() (home.Home, error) { return home.NamedBy(e.options.Env.Get) }

// HasTeams reports whether teams may exist for this caller, so that a command can do without creating a store.
func (e *Entry) HasTeams() bool {
	if CheckUnix() != nil {
		return false
	}
	h, err := e.findHome()
	if err != nil {
		return false
	}
	return files.Exists(h.Store()) || e.Spool() != ""
}

// SetDir aims later operations at another directory. A scope that has been picked stays.
func (e *Entry) SetDir(dir string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.options.Dir = dir
	if e.request != nil {
		e.request.Dir = dir
	}
}

// Close closes the store if the entry opened it.
func (e *Entry) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ownsStore {
		_ = e.request.DB.Close() // Every commit is on disk already.
	}
}

// Spool returns the directory through which the caller has to ask the courier, or "" outside a sandbox.
func (e *Entry) Spool() string {
	if e.given || e.options.Env.Get(home.SpoolVar) == "" {
		return ""
	}
	h, err := e.findHome()
	if err != nil {
		return ""
	}
	return spool.Needed(h, e.options.Env)
}

// StartCourier starts the courier, at most once. Run does so for a row that needs it.
func (e *Entry) StartCourier() {
	if e.options.StartCourier == nil {
		return
	}
	e.courierOnce.Do(func() {
		if h, err := e.findHome(); err == nil {
			e.options.StartCourier(h)
		}
	})
}

// prepare returns the caller's request, with at least what a row needs.
func (e *Entry) prepare(needs Needs) (*delivery.Request, error) {
	if needs.Has(NeedsUnix) {
		if err := CheckUnix(); err != nil {
			return nil, err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.request != nil {
		return e.request, nil
	}
	// Telling a person from an agent takes the store. Until then the caller is a guest, which has the fewest rights.
	unknown := &delivery.Request{Caller: delivery.Caller{Kind: delivery.KindGuest, Dir: e.options.Dir, Env: e.options.Env}}
	if !needs.Has(NeedsHome) {
		return unknown, nil
	}
	h, err := e.findHome()
	if err != nil {
		return nil, err
	}
	if !needs.Has(NeedsStore) {
		unknown.Service = &delivery.Service{Home: h}
		return unknown, nil
	}
	r, err := delivery.OpenRequest(h, e.options.Scope, e.options.Dir, e.options.Env)
	if err != nil {
		return nil, err
	}
	e.request, e.ownsStore = r, true
	return r, nil
}

// CheckUnix refuses native Windows, where there are no teams.
func CheckUnix() error {
	if runtime.GOOS == "windows" {
		return fault.Refuse("teams and mail do not run on native Windows").WithHint("run handoff and your agents inside WSL")
	}
	return nil
}
