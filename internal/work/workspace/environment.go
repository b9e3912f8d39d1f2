package workspace

import (
	"os"
	"path/filepath"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
)

// fresh is our environment without what ties it to the agent that may be calling.
func fresh() proc.Env { return untied(os.Environ()) }

func untied(env proc.Env) proc.Env {
	return env.Without(append(clients.NestedEnv(), home.SpoolVar, "HANDOFF_SCOPE")...)
}

// finding returns env with a PATH on which `handoff` is the program at self.
func finding(env proc.Env, self string) proc.Env {
	if found, _ := env.Find("handoff"); found == self {
		return env
	}
	return env.PathFirst(filepath.Dir(self))
}

// EnvFor returns the environment for an agent that the caller starts. old is the agent that it succeeds, or nil.
func EnvFor(d *delivery.Request, old *team.Agent) proc.Env {
	env := fresh()
	// A client changes the environment of its commands: it turns off pagers, editors and colours, and may hide keys.
	if d.Agent != nil {
		if live := d.LiveEnv(d.Agent); live != nil {
			env = untied(live).With(env.Only(clients.Named(d.Agent.Client).Traits().KeepEnv...)...)
		}
	}
	if old == nil {
		return env
	}
	// What the caller sets wins, so that a successor can be given another account.
	before := untied(d.LiveEnv(old))
	return before.With(env...).PathFirst(before.Get("PATH"))
}

// locating returns the member's environment with the variables that lead a client to the settings and conversations
// that it had before. A conversation is found only under those very values. For a new session the caller's own win.
func locating(m Member, traits client.Traits) proc.Env {
	env := m.Env
	if m.PreviousEnv == nil {
		return env
	}
	remembered := untied(m.PreviousEnv).Only(traits.KeepEnv...)
	if m.Resume != "" {
		return env.Without(traits.KeepEnv...).With(remembered...)
	}
	return env.With(remembered.With(env.Only(traits.KeepEnv...)...)...)
}
