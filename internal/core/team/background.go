package team

import "handoff/internal/platform/proc"

// PaneProcess returns the client's process in the agent's pane. For a conversation that runs in the
// background, that is the process that only displays it.
func (a *Agent) PaneProcess() proc.ID {
	if a.Session.Background {
		return a.Session.Viewer
	}
	return a.Process
}
