package taskagent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
	"handoff/internal/work/workspace"
)

// Obstacle is a dialog that every session of a client would stop at, until the person has taken one step.
type Obstacle struct {
	Client  string `json:"client"`
	Text    string `json:"text"`
	Command string `json:"command"`
}

func (o Obstacle) String() string { return fmt.Sprintf("%s: run `%s`", o.Text, o.Command) }

// Place is where agents are to work.
type Place int

// The places.
const (
	InRepository Place = iota
	InLanes            // These lie beside the repository.
)

// Preflight reads the settings of the clients that a run would use, and starts nothing.
// It refuses a client that could not work at all, and returns the obstacles of the others.
func Preflight(r *delivery.Request, root string, place Place, specs []string) ([]Obstacle, error) {
	settings, err := config.Load(r.Home, root)
	if err != nil {
		return nil, err
	}
	var obstacles []Obstacle
	for _, spec := range specs {
		m, err := parseClient(r, spec, root)
		if err != nil {
			return nil, err
		}
		m.Name, m.Env = m.Client, workspace.EnvFor(r, nil)
		launch, err := workspace.Check(r.Service, settings, r.Scope, m)
		if err != nil {
			return nil, err
		}
		found, err := obstaclesOf(launch, place, r.Dir)
		if err != nil {
			return nil, err
		}
		for _, o := range found {
			if !slices.Contains(obstacles, o) {
				obstacles = append(obstacles, o)
			}
		}
	}
	return obstacles, nil
}

// obstaclesOf words its commands for a person who is in the folder here.
func obstaclesOf(launch workspace.Launch, place Place, here string) ([]Obstacle, error) {
	c, session := clients.Named(launch.Client), launch.Session
	session.Env = launch.Env
	runOnce := plain.Shell("handoff", "run", launch.Client)
	if !files.Same(here, session.Dir) {
		runOnce = plain.Shell("cd", session.Dir) + " && " + runOnce
	}
	var obstacles []Obstacle
	if trust, ok := c.(client.FolderTrustKeeper); ok && place == InLanes {
		obstacles = untrustedLanes(launch.Client, trust, session)
	} else if trust, ok := c.(client.TrustKeeper); ok && !trust.Trusts(session) {
		text := launch.Client + " does not trust this repository yet, so its agents would wait at that dialog; accept it once"
		obstacles = append(obstacles, Obstacle{Client: launch.Client, Text: text, Command: runOnce})
	}
	switch off := client.HooksOffIn(c, session); {
	case off == nil:
	case off.SwitchedOff():
		return nil, fault.Refuse("the hooks of %s are off, so no task could reach it", launch.Client).WithHint("%s", off.Why)
	case off.Missing:
		text := launch.Client + " has none of our hooks, so it would ask before it reads each message"
		obstacles = append(obstacles, Obstacle{Client: launch.Client, Text: text, Command: "handoff setup"})
	default:
		text := launch.Client + " does not trust our hooks yet, so its agents would wait at that dialog; trust them once"
		obstacles = append(obstacles, Obstacle{Client: launch.Client, Text: text, Command: runOnce})
	}
	return obstacles, nil
}

// untrustedLanes looks at the folder that holds the repository, since each lane is a new folder in it.
func untrustedLanes(name string, trust client.FolderTrustKeeper, session client.Session) []Obstacle {
	session.Dir = filepath.Dir(session.Dir)
	if trust.Trusts(session) {
		return nil
	}
	text := fmt.Sprintf("%s does not trust the folder that lanes are made in, so its agents would wait at that dialog; "+
		"name it as '%[1]s %s', or trust the folder once", name, trust.SkipTrustFlag())
	return []Obstacle{{Client: name, Text: text, Command: plain.Shell("cd", session.Dir) + " && " + name}}
}

// Rights says in two lines what a worker may do, given the commands that the person allows.
func Rights(allow []string) string {
	text := "A worker may edit its lane and run commands in its client's sandbox, if it has one"
	if len(allow) > 0 {
		text += ", and `" + strings.Join(allow, "`, `") + "` with your rights"
	}
	return text + ".\nThe rest is refused, unless the client's arguments choose another mode."
}
