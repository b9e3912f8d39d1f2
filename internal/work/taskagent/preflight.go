package taskagent

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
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

// Preflight reads the settings of the clients that a run would use, and starts nothing.
// It refuses a client that could not work at all, and returns the obstacles of the others.
func Preflight(r *delivery.Request, root string, specs []string) ([]Obstacle, error) {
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
		found, err := obstaclesOf(launch)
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

func obstaclesOf(launch workspace.Launch) ([]Obstacle, error) {
	c, session := clients.Named(launch.Client), launch.Session
	session.Env = launch.Env
	runOnce := "cd " + plain.Shell(session.Dir) + " && " + plain.Shell("handoff", "run", launch.Client)
	var obstacles []Obstacle
	if trust, ok := c.(client.TrustKeeper); ok && !trust.Trusts(session) {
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

// Rights says in a sentence what a worker may do, given the commands that the person allows.
func Rights(allow []string) string {
	text := "A worker may edit its lane and run commands in its client's sandbox, if it has one"
	if len(allow) > 0 {
		text += ", and `" + strings.Join(allow, "`, `") + "` with your rights"
	}
	return text + "; the rest is refused, unless the client's arguments choose another mode."
}
