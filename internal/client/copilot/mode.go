package copilot

import (
	"encoding/json"
	"os"
	"slices"

	"handoff/internal/client"
)

const planMode = "plan"

// allowSwitches are the flags that turn questions off.
func allowSwitches() []string {
	return []string{"--allow-all", "--yolo", "--allow-all-tools", "--allow-all-paths", "--allow-all-urls", "--assisted-approval"}
}

// LastMode implements client.ModeKeeper. The transcript records only changes, so it starts from the session's flags.
func (c Client) LastMode(s client.Session) client.Mode {
	f, err := os.Open(s.Transcript)
	if err != nil {
		return client.Mode{}
	}
	defer f.Close()
	s = client.InMode(c, s)
	name, allowed := modeIn(slices.Concat(s.Program, s.Args))
	_ = client.Lines(f, func(line []byte) { // what was read before a failure still counts
		var r struct {
			Type, AgentID string
			Data          struct{ NewMode, AllowAllPermissionMode string }
		}
		if !holdsAny(line, `"session.mode_changed"`, `"session.permissions_changed"`) || json.Unmarshal(line, &r) != nil || r.AgentID != "" {
			return
		}
		switch {
		case r.Type == "session.mode_changed":
			name = r.Data.NewMode
		case r.Type != "session.permissions_changed":
		case r.Data.AllowAllPermissionMode == "on":
			allowed = []string{"--allow-all"}
		default:
			allowed = nil
		}
	})
	return client.Mode{Name: name, ReadOnly: name == planMode, Args: append([]string{"--mode", name}, allowed...)}
}

// modeIn returns the mode that args choose, and those of them that turn questions off.
func modeIn(args []string) (name string, allowed []string) {
	name, _ = client.Option(args, "--mode")
	switch {
	case slices.Contains(args, "--plan"):
		name = planMode
	case slices.Contains(args, "--autopilot"):
		name = "autopilot"
	case name == "":
		name = "interactive"
	}
	return name, slices.DeleteFunc(allowSwitches(), func(flag string) bool { return !slices.Contains(args, flag) })
}

// ReadOnlyMode implements client.ModeKeeper.
func (Client) ReadOnlyMode(like client.Mode) client.Mode {
	if like.ReadOnly {
		return like
	}
	return client.Mode{Name: planMode, ReadOnly: true, Args: []string{"--mode", planMode}}
}

// WithoutMode implements client.ModeKeeper.
func (Client) WithoutMode(args []string) []string {
	_, args = client.Option(args, "--mode")
	return client.WithoutSwitches(args, append(allowSwitches(), "--plan", "--autopilot")...)
}
