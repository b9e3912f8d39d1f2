// Package workspace starts and ends agents, and manages the terminal panes that they run in.
//
// Start makes a plan (plan.go) and applies it (apply.go). For each agent it prepares a Launch and opens a pane
// (place.go), whose first program takes the person's environment (beginpane.go) and then executes the client (launch.go).
// Restore is Start with each agent's last conversation. Remove, End and Kill stop agents.
//
// The package reads the caller's directory and environment from its parameters, and never from this process.
package workspace

import (
	"errors"
	"os"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// EnsureScope returns the request's scope, and stores it if it is new. Outside any repository, the folder at dir gets one.
func EnsureScope(r *delivery.Request, dir string) (team.Scope, error) {
	var scope team.Scope
	err := r.DB.Write(func(tx store.Q) (err error) {
		if r.Scope == "" {
			scope, err = team.CreateScope(tx, dir)
		} else {
			scope, err = team.EnsureScope(tx, r.Scope, dir)
		}
		if err != nil {
			return err
		}
		return team.SetMark(tx, scope)
	})
	if err != nil {
		return team.Scope{}, err
	}
	r.Scope = scope.Name
	return scope, nil
}

// lockPanes makes the commands that open and close a scope's panes run one at a time.
func lockPanes(h home.Home, scope string) (*os.File, error) {
	return files.Lock(h.Path("start." + scope + ".lock"))
}

// deleteAgent removes an agent, its label and its files, and goes on past a failure. Its mail stays.
func deleteAgent(svc *delivery.Service, key team.Key) error {
	rowErr := team.Remove(svc.DB, key.Scope, key.Name)
	labelErr := labelOf(key).set(svc.DB, "")
	filesErr := os.RemoveAll(svc.Home.AgentFiles(key.Scope, key.Name))
	spoolErr := os.RemoveAll(svc.Home.Spool(key.Scope, key.Name))
	return errors.Join(rowErr, labelErr, filesErr, spoolErr)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Consent is how a command that ends agents gets the person's agreement. The zero value refuses.
type Consent struct {
	Given bool                       // the caller has agreed beforehand
	Ask   func(question string) bool // nil if nobody can be asked
}

// Agrees reports whether the caller agrees, and asks them if they have not said.
func (c Consent) Agrees(question string) bool {
	if c.Given {
		return true
	}
	return c.Ask != nil && c.Ask(question)
}
