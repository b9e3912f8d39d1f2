package team

import "handoff/internal/platform/proc"

// PaneProcess returns the client's process in the agent's pane. It only shows a conversation that runs in the background.
func (a *Agent) PaneProcess() proc.ID {
	if a.Session.Background {
		return a.Session.Viewer
	}
	return a.Process
}
