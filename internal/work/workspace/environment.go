package workspace

import (
	"path/filepath"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
)

// withoutAgentVars returns env without the variables that tie it to the agent that may be calling.
func withoutAgentVars(env proc.Env) proc.Env {
	return env.Without(append(clients.NestedEnv(), home.SpoolVar, "HANDOFF_SCOPE", client.TaskVar, client.RightsVar)...)
}

// withSelfOnPath returns env with a PATH on which `handoff` is the program at self.
func withSelfOnPath(env proc.Env, self string) proc.Env {
	if found, _ := env.Find("handoff"); found == self {
		return env
	}
	return env.PathFirst(filepath.Dir(self))
}

// EnvFor returns the environment for an agent that the caller starts. old is the agent that it succeeds, or nil.
func EnvFor(r *delivery.Request, old *team.Agent) proc.Env {
	env := withoutAgentVars(r.Env)
	// A client changes the environment of its commands: it turns off pagers, editors and colours, and may hide keys.
	// So an agent passes on the environment that its client was started in.
	if r.Agent != nil {
		if live := r.LiveEnv(r.Agent); live != nil {
			env = withoutAgentVars(live).With(env.Only(clients.Named(r.Agent.Client).Traits().KeepEnv...)...)
		}
	}
	if old == nil {
		return env
	}
	// What the caller sets wins, so that a successor can be given another account.
	before := withoutAgentVars(r.LiveEnv(old))
	return before.With(env...).PathFirst(before.Get("PATH"))
}

// envWithClientDirs returns the member's environment with the variables that lead its client to its earlier settings and
// conversations. A conversation is found only under those very values. For a new session the caller's own values win.
func envWithClientDirs(m Member, traits client.Traits) proc.Env {
	if m.PreviousEnv == nil {
		return m.Env
	}
	previous := withoutAgentVars(m.PreviousEnv).Only(traits.KeepEnv...)
	if m.Resume != "" {
		return m.Env.Without(traits.KeepEnv...).With(previous...)
	}
	return m.Env.With(previous.With(m.Env.Only(traits.KeepEnv...)...)...)
}
