package install

import (
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/storage/config"
	"handoff/internal/storage/project"
	"handoff/internal/work/panemail"
)

// Options choose what to set up.
type Options struct {
	Parts   []Part
	Clients []string // by default, those that are installed
	Tmux    config.Tmux
}

func (o Options) wants(part Part) bool { return slices.Contains(o.Parts, part) }

// Setup plans an installation. It refuses the whole if one file cannot be edited.
func (m Machine) Setup(opts Options) (*Plan, error) {
	p, err := m.planFiles(opts)
	if err != nil {
		return nil, err
	}
	if opts.wants(Mail) {
		p.OldMail = panemail.FindOldMail(m.Home, m.Env, project.Root(m.Dir))
		p.Imports = p.OldMail.Len()
		p.Notes = append(p.Notes, p.OldMail.Warnings...)
	}
	return p, nil
}

func (m Machine) planFiles(opts Options) (*Plan, error) {
	for _, name := range opts.Clients {
		if !slices.Contains(ClientNames(), name) {
			return nil, fault.Refuse("setup knows no client %q", name).
				WithHint("choose from %s; others need no setup", strings.Join(ClientNames(), ", "))
		}
	}
	if opts.Clients == nil {
		opts.Clients = m.installedClients()
	}
	if err := m.checkNotSudo(); err != nil {
		return nil, err
	}
	l, err := readLedger(m.Home)
	if err != nil {
		return nil, err
	}
	targets, err := m.targets(opts)
	if err != nil {
		return nil, err
	}
	p := &Plan{Clients: append([]string{}, opts.Clients...), Notes: m.setupNotes(opts), Machine: m}
	p.targets = slices.Concat(targets, obsoleteTargets(l, opts, targets))
	if err := p.listSteps(l); err != nil {
		return nil, err
	}
	return p, nil
}

// obsoleteTargets returns the removal of each skill or link that an earlier version installed, and this one no longer has.
func obsoleteTargets(l *ledger, opts Options, current []target) []target {
	var obsolete []target
	for _, r := range l.Files {
		isChosenSkill := r.Part == Skills && slices.Contains(opts.Clients, r.Client)
		isSkillOrLink := isChosenSkill || r.Part == Compat
		stillOurs := slices.ContainsFunc(current, func(t target) bool { return sameFile(t.path, r.Path) })
		if isSkillOrLink && opts.wants(r.Part) && !stillOurs {
			obsolete = append(obsolete, r.removal())
		}
	}
	return obsolete
}

// setupNotes returns what the user still has to do after this setup.
func (m Machine) setupNotes(opts Options) []string {
	notes := []string{}
	needsClient := slices.ContainsFunc([]Part{Hooks, Permissions, MCP, Skills}, opts.wants)
	if needsClient && len(opts.Clients) == 0 {
		names := strings.Join(ClientNames(), ", ")
		notes = append(notes, "No client was found ("+names+"). Run this again when you have one, or name it with --client.")
	}
	for _, c := range Clients() {
		if !opts.wants(Hooks) || !slices.Contains(opts.Clients, c.Traits().Name) {
			continue
		}
		if todo := c.Setup(m.Env, m.Handoff).Pending; todo != "" {
			notes = append(notes, todo+".")
		}
	}
	if opts.wants(Compat) && !slices.Contains(filepath.SplitList(m.Env.Get("PATH")), m.binDir()) {
		notes = append(notes, "Add "+m.binDir()+" to your PATH, so that the old command names are found.")
	}
	return notes
}
