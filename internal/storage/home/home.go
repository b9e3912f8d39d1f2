// Package home knows where handoff keeps its state, and holds the switches.
package home

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"handoff/internal/platform/fault"
)

// Home is one HANDOFF_HOME and its drop directory.
type Home struct {
	Dir  string
	Drop string
	// User is the person's home directory, which holds their settings. It is empty if they have none.
	User string
}

// Find returns the home that this process's environment names. It creates nothing.
func Find() (Home, error) { return NamedBy(os.Getenv) }

// NamedBy is Find for any environment.
func NamedBy(getenv func(name string) string) (Home, error) {
	userVar := "HOME"
	if runtime.GOOS == "windows" {
		userVar = "USERPROFILE"
	}
	h := Home{Dir: getenv("HANDOFF_HOME"), Drop: getenv("HANDOFF_DROP"), User: getenv(userVar)}
	needsUserHome := h.Dir == "" || h.Drop == ""
	if h.User == "" && needsUserHome {
		return h, fault.Refuse("no home directory: $%s is not defined", userVar).WithHint("set HOME, or both HANDOFF_HOME and HANDOFF_DROP")
	}
	if state := getenv("XDG_STATE_HOME"); h.Dir == "" && filepath.IsAbs(state) {
		h.Dir = filepath.Join(state, "handoff")
	}
	if h.Dir == "" {
		h.Dir = filepath.Join(h.User, ".local", "state", "handoff")
	}
	if h.Drop == "" {
		h.Drop = filepath.Join(h.User, ".claude", "handoff")
	}
	var err error
	if h.Dir, err = filepath.Abs(h.Dir); err != nil {
		return h, fmt.Errorf("resolve HANDOFF_HOME: %w", err)
	}
	if h.Drop, err = filepath.Abs(h.Drop); err != nil {
		return h, fmt.Errorf("resolve HANDOFF_DROP: %w", err)
	}
	return h, nil
}

// OrNone is NamedBy for work that can do without a home, such as a brief. If there is none, Dir is empty.
func OrNone(getenv func(name string) string) Home {
	h, err := NamedBy(getenv)
	if err != nil {
		return Home{User: h.User}
	}
	return h
}

// Env returns the variables that lead another process to this home.
func (h Home) Env() []string { return []string{"HANDOFF_HOME=" + h.Dir, "HANDOFF_DROP=" + h.Drop} }

// Path names a file in the home.
func (h Home) Path(parts ...string) string { return filepath.Join(h.Dir, filepath.Join(parts...)) }

// Store is the SQLite file.
func (h Home) Store() string { return h.Path("handoff.db") }

// Spool is the only directory that a sandboxed agent is granted.
func (h Home) Spool(scope, agent string) string { return h.Path("spool", scope, agent) }

// SpoolVar names an agent's spool in its environment.
const SpoolVar = "HANDOFF_SPOOL"

// Desktop is the file that remembers the way to the person's desktop.
func (h Home) Desktop() string { return h.Path("desktop.json") }

// Notifiers holds the last failure of each command and URL that notifies the person.
func (h Home) Notifiers() string { return h.Path("notifiers") }

// AgentFiles holds what an agent's client is given at launch.
func (h Home) AgentFiles(scope, agent string) string {
	return h.Path("agents", scope, strings.ToLower(agent))
}

// Documents holds a scope's session documents, which its agents may read.
func (h Home) Documents(scope string) string { return h.Path("documents", scope) }

// CourierLock is held by the one courier, and has its pid.
func (h Home) CourierLock() string { return h.Path("courier.lock") }

// SharedTmp is the folder of the files that other tools look for under /tmp.
func SharedTmp() string { return cmp.Or(os.Getenv("HANDOFF_TMP"), "/tmp") }

// CourierOff reports whether an environment forbids its process to start the courier.
func CourierOff(getenv func(name string) string) bool { return getenv("HANDOFF_COURIER") == "off" }

// Events is the directory that the courier and every waiting command watch.
func (h Home) Events() string { return h.Path("events") }

// Announce wakes all who watch Events. They also look now and then, so a failure only delays them.
func (h Home) Announce() {
	// The file is not truncated, which would wake everyone twice and have some file systems write it to the disk.
	f, err := os.OpenFile(filepath.Join(h.Events(), "changed"), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	_, _ = f.WriteString("\n")
	_ = f.Close()
}
