// Package install sets handoff up in a user's clients, takes it out again, and checks a machine.
package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// Part is one kind of thing that setup installs.
type Part string

// The parts.
const (
	Hooks       Part = "hooks"
	Permissions Part = "permissions"
	MCP         Part = "mcp"
	Skills      Part = "skills"
	Tmux        Part = "tmux"
	Mail        Part = "mail"
	Service     Part = "service"
	Compat      Part = "compat"
)

// DefaultParts returns the parts that need no asking for.
func DefaultParts() []Part { return []Part{Hooks, Permissions, MCP, Skills, Tmux, Mail} }

// AllParts returns every part.
func AllParts() []Part { return append(DefaultParts(), Service, Compat) }

// JoinParts lists parts with a separator.
func JoinParts(parts []Part, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(parts), "[]"), " ", separator)
}

// Machine is one user's environment.
type Machine struct {
	Env      proc.Env
	Home     home.Home
	Handoff  string   // the stable path of this program
	OldNames []string // the commands of the older tools that it answers to
}

// Options choose what to set up.
type Options struct {
	Parts   []Part
	Clients []string // by default, those that are found
	Tmux    config.Tmux
}

// Plan is what would be done. Its JSON is a promise: fields are only ever added.
type Plan struct {
	Clients   []string  `json:"clients"`
	Steps     []Step    `json:"steps"`
	Notes     []string  `json:"notes"`
	Imports   int       `json:"imports"` // messages of the older tools
	Leftovers []Finding `json:"leftovers"`
	Watchers  []string  `json:"watchers,omitempty"` // the projects whose watcher uninstall ends

	machine Machine
	targets []target
	refused error
}

// HasChanges reports whether anything would change.
func (p *Plan) HasChanges() bool {
	return p.Imports > 0 || len(p.Watchers) > 0 || slices.ContainsFunc(p.Steps, Step.changes)
}

// Clients returns the clients that can be set up.
func Clients() (all []client.Installable) {
	for _, c := range clients.All() {
		if c, ok := c.(client.Installable); ok {
			all = append(all, c)
		}
	}
	return all
}

// ClientNames names them.
func ClientNames() (names []string) {
	for _, c := range Clients() {
		names = append(names, c.Traits().Name)
	}
	return names
}

// found returns the clients that are on PATH, or that have settings: some installers only add an alias.
func (m Machine) found() (names []string) {
	for _, c := range Clients() {
		s := c.Setup(m.Env, m.Handoff)
		if _, err := m.Env.Find(c.Traits().Program[0]); err == nil || files.Exists(s.Hooks.File) || files.Exists(s.MCP.File) {
			names = append(names, c.Traits().Name)
		}
	}
	return names
}

// ownLedger refuses a sudo that has kept the user's HOME, as it does on macOS: their clients could not read what it made there.
func (m Machine) ownLedger() (*ledger, error) {
	if u, err := user.Lookup(m.Env.Get("SUDO_USER")); err == nil && u.HomeDir == m.user() && u.Uid != strconv.Itoa(os.Geteuid()) {
		return nil, fault.Refuse("under sudo, files in %s would no longer be %s's", u.HomeDir, u.Username).WithHint("run this without sudo")
	}
	return readLedger(m.Home)
}

// Setup plans an installation. It refuses the whole if one file cannot be edited.
func (m Machine) Setup(o Options) (*Plan, error) {
	for _, name := range o.Clients {
		if !slices.Contains(ClientNames(), name) {
			return nil, fault.Refuse("setup knows no client %q", name).WithHint("choose from %s; others need no setup", strings.Join(ClientNames(), ", "))
		}
	}
	if o.Clients == nil {
		o.Clients = m.found()
	}
	l, err := m.ownLedger()
	if err != nil {
		return nil, err
	}
	p := &Plan{Clients: append([]string{}, o.Clients...), Notes: m.notes(o), machine: m}
	if p.targets, err = m.targets(o); err != nil {
		return nil, err
	}
	// A skill or a link that an earlier version installed, and this one no longer has.
	for _, r := range l.Files {
		ours := r.Part == Compat || r.Part == Skills && slices.Contains(o.Clients, r.Client)
		if ours && slices.Contains(o.Parts, r.Part) && !slices.ContainsFunc(p.targets, func(t target) bool { return sameFile(t.path, r.Path) }) {
			p.targets = append(p.targets, r.undoing())
		}
	}
	p.look(l)
	return p, p.refused
}

// Uninstall plans to undo every setup. A file that cannot be edited is left for Apply to report.
func (m Machine) Uninstall() (*Plan, error) {
	l, err := m.ownLedger()
	if err != nil {
		return nil, err
	}
	p := &Plan{Clients: []string{}, Notes: []string{}, Leftovers: []Finding{}, machine: m}
	for _, r := range l.Files {
		p.targets = append(p.targets, r.undoing())
	}
	if len(l.Files) == 0 {
		if p.targets, err = m.unrecorded(); err != nil {
			return nil, err
		}
	}
	p.look(l)
	return p, nil
}

// unrecorded finds our entries by their text, for a user who has lost the ledger but still has a hook or a file of ours.
func (m Machine) unrecorded() (ours []target, err error) {
	own, err := config.Load("")
	if err != nil {
		own = config.Defaults() // broken settings must not keep anyone from leaving
	}
	all, err := m.targets(Options{Parts: AllParts(), Clients: ClientNames(), Tmux: own.Tmux})
	hooked := false
	for _, t := range all {
		t.gone = true
		if c, err := t.change(nil); err == nil && (c.Action == Edit || c.Action == Delete) {
			ours = append(ours, t)
			_, setUp := t.asFound(c.was)
			hooked = hooked || t.entries == nil || setUp
		}
	}
	if !hooked {
		return nil, err
	}
	return ours, err
}

func (r record) undoing() target {
	t := target{path: r.Path, client: r.Client, entries: r.Entries, gone: true}
	for _, e := range append(r.Entries, entry{Part: r.Part}) {
		if e.Part != "" && !slices.Contains(t.parts, e.Part) {
			t.parts = append(t.parts, e.Part)
		}
	}
	return t
}

func (p *Plan) look(l *ledger) {
	p.Steps = []Step{}
	for _, t := range p.targets {
		c, err := t.change(l.get(t.path))
		if err != nil {
			c.Action, c.Note = Keep, err.Error()
			if refusal := fault.Of(err); t.client != "" && !t.gone {
				refusal.Hint += ". Or leave " + t.client + " out, with --client"
			}
		}
		p.Steps, p.refused = append(p.Steps, c.Step), cmp.Or(p.refused, err)
	}
}

const lockFile = "setup.lock"

// Apply carries the plan out, and goes on past a file that fails.
func (p *Plan) Apply(ctx context.Context) error {
	m := p.machine
	if len(p.targets) == 0 && !files.Exists(m.Home.Path(lockFile)) {
		return nil
	}
	if err := os.MkdirAll(m.Home.Dir, 0o700); err != nil {
		return fault.Refuse("%w", err).WithHint("point HANDOFF_HOME at a folder that you can write to")
	}
	lock, err := files.Lock(m.Home.Path(lockFile))
	if err != nil {
		return err
	}
	defer lock.Close()
	l, err := readLedger(m.Home)
	if err != nil {
		return err
	}
	// Only a run that holds the lock writes these files, so any temporary copy is that of a run that was killed.
	failures := []error{files.RemoveTemporaries(l.file)}
	if l.interrupted != "" {
		failures = append(failures, files.RemoveTemporaries(l.interrupted))
	}
	for i, t := range p.targets {
		failures = append(failures, files.RemoveTemporaries(t.path))
		if slices.Contains(t.parts, Service) {
			p.Steps[i], err = m.applyService(ctx, t, l)
		} else {
			p.Steps[i], err = t.apply(l)
		}
		failures = append(failures, err)
	}
	if err := l.tidy(); err != nil {
		failures = append(failures, fault.Refuse("cannot write the record of setup: %w", err).WithHint("mend that and run this again"))
	}
	return errors.Join(failures...)
}

func (m Machine) notes(o Options) []string {
	notes := []string{}
	if len(o.Clients) == 0 && slices.ContainsFunc(o.Parts, func(p Part) bool { return slices.Contains([]Part{Hooks, Permissions, MCP, Skills}, p) }) {
		notes = append(notes, "No client was found ("+strings.Join(ClientNames(), ", ")+"). Run this again when you have one, or name it with --client.")
	}
	for _, c := range Clients() {
		if pending := c.Setup(m.Env, m.Handoff).Pending; pending != "" && slices.Contains(o.Clients, c.Traits().Name) && slices.Contains(o.Parts, Hooks) {
			notes = append(notes, pending+".")
		}
	}
	if slices.Contains(o.Parts, Compat) && !slices.Contains(filepath.SplitList(m.Env.Get("PATH")), m.binDir()) {
		notes = append(notes, "Add "+m.binDir()+" to your PATH, so that the old command names are found.")
	}
	return notes
}
