package team

import "handoff/internal/platform/proc"

// Exit is a client that ended as it was started.
type Exit struct {
	Process proc.ID `json:"process"`
	Printed string  `json:"printed"` // on one line, and cleared of secrets
}

func (e Exit) String() string {
	if e.Printed == "" {
		return "its client exited at launch, and printed nothing"
	}
	return "its client exited at launch: " + e.Printed
}

// ExitedAtLaunch reports whether the agent's last client ended as it was started.
func (a *Agent) ExitedAtLaunch() bool { return a.Exit.Process.PID != 0 && a.Exit.Process == a.Process }
