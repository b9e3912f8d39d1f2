// Package install sets handoff up in a user's clients, takes it out again, and checks a machine for `doctor`.
//
// Setup and Uninstall list the files concerned (targets.go), work out how each must change (change.go), and return
// that as a Plan. Plan.Apply writes the files (apply.go), and records in a ledger what it did to each (ledger.go),
// so that Uninstall undoes that and no more.
package install

import (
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
	"handoff/internal/storage/home"
)

// Part is one kind of thing that setup installs.
type Part string

// These are the parts.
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

// DefaultParts returns the parts that are installed without being asked for.
func DefaultParts() []Part { return []Part{Hooks, Permissions, MCP, Skills, Tmux, Mail} }

// AllParts returns every part.
func AllParts() []Part { return append(DefaultParts(), Service, Compat) }

// ParseParts returns the named parts, or the default ones if none is named.
func ParseParts(names []string) ([]Part, error) {
	if len(names) == 0 {
		return DefaultParts(), nil
	}
	var parts []Part
	for _, name := range names {
		if !slices.Contains(AllParts(), Part(name)) {
			return nil, fault.Refuse("--only: there is no part %q", name).WithHint("choose from %s", JoinParts(AllParts(), ", "))
		}
		parts = append(parts, Part(name))
	}
	return parts, nil
}

// JoinParts lists parts with a separator.
func JoinParts(parts []Part, separator string) string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = string(part)
	}
	return strings.Join(names, separator)
}

// Machine is one user's environment.
type Machine struct {
	Dir      string // the caller's directory, as an absolute path
	Env      proc.Env
	Home     home.Home
	Handoff  string   // the stable path of this program
	OldNames []string // the commands of the older tools that it answers to
}

// NewMachine describes the user who calls. oldNames are the commands of the older tools.
func NewMachine(h home.Home, dir string, env proc.Env, oldNames []string) (Machine, error) {
	if !filepath.IsAbs(env.Get("HOME")) {
		return Machine{}, fault.Refuse("HOME is not set, so the clients' settings cannot be found").WithHint("set HOME")
	}
	self, err := proc.Self()
	if err != nil {
		return Machine{}, err
	}
	return Machine{Dir: dir, Env: env, Home: h, Handoff: self, OldNames: oldNames}, nil
}

// inHome returns a path in the user's home directory.
func (m Machine) inHome(names ...string) string {
	return filepath.Join(m.Env.Get("HOME"), filepath.Join(names...))
}

func (m Machine) binDir() string { return m.inHome(".local", "bin") }

func (m Machine) hasProgram(name string) bool {
	_, err := m.Env.Find(name)
	return err == nil
}

// Clients returns the clients that can be set up.
func Clients() []client.Installable {
	var installable []client.Installable
	for _, c := range clients.All() {
		if c, ok := c.(client.Installable); ok {
			installable = append(installable, c)
		}
	}
	return installable
}

// ClientNames returns the names of the clients that can be set up.
func ClientNames() []string {
	var names []string
	for _, c := range Clients() {
		names = append(names, c.Traits().Name)
	}
	return names
}

// installedClients names the clients that are on PATH or have settings, since some installers only add an alias.
func (m Machine) installedClients() []string {
	var names []string
	for _, c := range Clients() {
		setup := c.Setup(m.Env, m.Handoff)
		if m.hasProgram(c.Traits().Program[0]) || files.Exists(setup.Hooks.File) || files.Exists(setup.MCP.File) {
			names = append(names, c.Traits().Name)
		}
	}
	return names
}

// checkNotSudo refuses a sudo that has kept the user's HOME, as it does on macOS. Their clients could not read what it made there.
func (m Machine) checkNotSudo() error {
	u, err := user.Lookup(m.Env.Get("SUDO_USER"))
	inTheirHome := err == nil && u.HomeDir == m.inHome()
	if inTheirHome && u.Uid != strconv.Itoa(os.Geteuid()) {
		return fault.Refuse("under sudo, files in %s would no longer be %s's", u.HomeDir, u.Username).WithHint("run this without sudo")
	}
	return nil
}
