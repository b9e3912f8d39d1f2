package client

import (
	"encoding/json"
	"slices"

	"handoff/internal/platform/proc"
)

// These variables are set in a session that has a duty.
const (
	// TaskVar holds the key of the task that the session works on or reviews.
	TaskVar = "HANDOFF_TASK"
	// RightsVar holds the session's Rights, so that a subagent's hook can answer by them too.
	RightsVar = "HANDOFF_RIGHTS"
)

// Duty is what a session is launched for when nobody is expected to watch it. The zero Duty is that of an ordinary agent.
type Duty struct {
	// Task is the id of the task that owns the agent, and Key is that task's key.
	Task string `json:"task"`
	Key  string `json:"key"`
	// Step names the step that launched the session, so that the same step launches no other.
	Step string `json:"step"`
	// Knows is the id of the task whose text this conversation has been sent.
	Knows string `json:"knows"`

	// Unattended says that what would raise a dialog is refused, unless the person's own arguments choose a mode.
	Unattended bool `json:"unattended"`
	ReadOnly   bool `json:"read_only"`
	// Allow lists the beginnings of commands that it may run with the person's rights.
	Allow []string `json:"allow"`
}

// Rights are what a hook needs to answer an unattended session's requests for permission.
type Rights struct {
	Task     string   `json:"task"`
	Scope    string   `json:"scope"`
	Allow    []string `json:"allow"`
	ReadOnly bool     `json:"read_only"`
	// OwnMode says that the person's arguments choose the mode, so what is not allowed is left to that mode.
	OwnMode bool `json:"own_mode"`
}

// DutyEnv returns the variables that tell a session's hooks and commands of its duty.
func DutyEnv(c Client, s Session, scope string) []string {
	var env []string
	if s.Duty.Key != "" {
		env = append(env, TaskVar+"="+s.Duty.Key)
	}
	if !s.Duty.Unattended {
		return env
	}
	rights := Rights{Task: s.Duty.Task, Scope: scope, Allow: s.Duty.Allow, ReadOnly: s.Duty.ReadOnly, OwnMode: ChoosesMode(c, s)}
	data, _ := json.Marshal(rights) // It has only strings and flags.
	return append(env, RightsVar+"="+string(data))
}

// RightsIn returns the rights that an environment gives, and reports whether it is that of an unattended session.
func RightsIn(env proc.Env) (Rights, bool) {
	text := env.Get(RightsVar)
	if text == "" {
		return Rights{}, false
	}
	var rights Rights
	return rights, json.Unmarshal([]byte(text), &rights) == nil
}

// ChoosesMode reports whether a session's program or arguments say what it may do.
func ChoosesMode(c Client, s Session) bool {
	keeper, ok := c.(ModeKeeper)
	if !ok {
		return false
	}
	at, _ := Unwrap(s.Program, c.Traits())
	own := slices.Concat(s.Program[min(max(at, 0)+1, len(s.Program)):], s.Args)
	return !slices.Equal(keeper.WithoutMode(own), own)
}
