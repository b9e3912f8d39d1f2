package install

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// stalls names each agent of any scope that waits for a person, whether or not it has mail.
func stalls(o *delivery.Service) (found []Finding, err error) {
	agents, err := team.List(o.DB, "")
	for _, a := range agents {
		// An unknown screen has a check of its own, which also saves it.
		if stall := o.Stall(a, ""); stall.Text != "" && !strings.HasPrefix(stall.Text, delivery.UnknownScreen) {
			found = append(found, Finding{Check: "agents", Status: Warn, Text: a.Address("") + ": " + stall.Text, Fix: stall.Fix})
		}
	}
	return found, err
}

// checkHooks names a setting that would switch the hooks off in a session of the project at root.
func (m Machine) checkHooks(c client.Client, root string) []Finding {
	off := client.HooksOffIn(c, client.Session{Dir: root, Env: m.Env})
	if !off.SwitchedOff() {
		return nil
	}
	return []Finding{{Check: c.Traits().Name, Status: Warn, Text: delivery.HooksOffText(off), Fix: off.Fix}}
}

// checkLoginPath finds out whether a login shell can run handoff. A Codex that the person starts by hand runs its commands in one.
func (m Machine) checkLoginPath(ctx context.Context, c client.Client) []Finding {
	shell := m.Env.Get("SHELL")
	if _, asks := c.(client.LoginShellUser); !asks || shell == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	const missing = "no-handoff-here"
	out, _ := proc.Output(ctx, "", m.Env, shell, "-l", "-c", "command -v handoff || echo "+missing) // a shell that fails tells nothing
	if !strings.Contains(out, missing) {
		return nil
	}
	return []Finding{{Check: c.Traits().Name, Status: Warn,
		Text: "your login profile takes handoff off PATH, so a session that you start by hand cannot run it; those of `handoff start` can",
		Fix:  "export PATH=" + plain.Shell(filepath.Dir(m.Handoff)) + `:"$PATH"  # in your login profile`}}
}
