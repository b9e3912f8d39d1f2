package config

// Lanes holds the settings of lanes, sync and merge.
type Lanes struct {
	// Gate is the shell command that work must pass, such as "make test".
	Gate string `json:"gate" untrusted:"command"`
	// LaneSetup is the shell command that makes a new worktree usable, such as "npm ci".
	LaneSetup string `json:"lane_setup" untrusted:"command"`
	// LaneTeardown is the shell command that undoes LaneSetup before a lane is closed, such as "docker compose down".
	LaneTeardown string `json:"lane_teardown" untrusted:"command"`
	// GateTimeoutSeconds is how long the gate or the set-up command may run before it is ended. Zero is no limit.
	GateTimeoutSeconds int `json:"gate_timeout_seconds" untrusted:"lower"`
	// MergeNeedsApproval makes merge ask for a reviewer's approval of the lane exactly as it is.
	MergeNeedsApproval bool `json:"merge_needs_approval" untrusted:"on"`
	// AllowGate counts only in the user's own file: ask GateAllowed.
	AllowGate bool `json:"allow_gate"`
}

func defaultLanes() Lanes { return Lanes{GateTimeoutSeconds: 1800} }

// GateAllowed reports whether the user lets agents run the gate, merge and sync outside their sandboxes without asking.
func (c *Config) GateAllowed() bool { return c.user.lookup("allow_gate") == true }
