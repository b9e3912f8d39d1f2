package copilot

import (
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

const planMode = "plan"

// allowSwitches are the flags that turn questions off.
func allowSwitches() []string {
	return []string{"--allow-all", "--yolo", "--allow-all-tools", "--allow-all-paths", "--allow-all-urls", "--assisted-approval"}
}

// LastMode implements client.ModeKeeper. The transcript records only changes, so it starts from the session's flags.
func (c Client) LastMode(s client.Session) client.Mode {
	s = client.InMode(c, s)
	name, allowed := modeIn(slices.Concat(s.Program, s.Args))
	err := transcript.EachLine(s.Transcript, func(line []byte, _ transcript.Span) bool {
		if !transcript.HasAny(line, `"session.mode_changed"`, `"session.permissions_changed"`) {
			return true
		}
		switch r := decodeLine(line); {
		case r.bySubagent:
		case r.kind == "session.mode_changed":
			name = r.text("newMode")
		case r.kind == "session.permissions_changed" && r.text("allowAllPermissionMode") == "on":
			allowed = []string{"--allow-all"}
		case r.kind == "session.permissions_changed":
			allowed = nil
		}
		return true
	})
	if err != nil {
		return client.Mode{}
	}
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
