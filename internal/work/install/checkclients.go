package install

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// checkClients checks the installed clients in parallel, since each takes a while to print its version.
func (m Machine) checkClients(ctx context.Context, root string) []Finding {
	all, installed := Clients(), m.installedClients()
	if len(installed) == 0 {
		return []Finding{warning("clients", "none of "+strings.Join(ClientNames(), ", ")+" is installed", all[0].Traits().Install)}
	}
	results := make([][]Finding, len(all))
	var group sync.WaitGroup
	for i, c := range all {
		if slices.Contains(installed, c.Traits().Name) {
			group.Go(func() { results[i] = m.checkClient(ctx, c, root) })
		}
	}
	group.Wait()
	return slices.Concat(results...)
}

func (m Machine) checkClient(ctx context.Context, c client.Installable, root string) []Finding {
	hooksOff := client.HooksOffIn(c, client.Session{Dir: root, Env: m.Env})
	found := []Finding{m.checkVersion(ctx, c), m.checkSetup(c, hooksOff.SwitchedOff())}
	if hooksOff.SwitchedOff() {
		found = append(found, warning(c.Traits().Name, delivery.HooksOffText(hooksOff), hooksOff.Fix))
	}
	return append(found, m.checkLoginPath(ctx, c)...)
}

func (m Machine) checkVersion(ctx context.Context, c client.Installable) Finding {
	traits, tested := c.Traits(), c.Setup(m.Env, m.Handoff).Tested
	version, err := m.version(ctx, traits.Program[0], "--version")
	switch {
	case err != nil:
		return warning(traits.Name, strings.TrimSpace(err.Error()), traits.Install)
	case isNewer(version, tested):
		return warning(traits.Name, version+" is newer than the tested "+tested,
			"handoff doctor NAME  # tries a running agent; if that fails: "+traits.Install+"@"+tested)
	case version != tested:
		return passed(traits.Name, version+", older than the tested "+tested)
	}
	return passed(traits.Name, version)
}

// checkSetup plans a setup of the client's hooks, and of the other parts that it was given.
// Whatever that setup would change is missing or out of date.
func (m Machine) checkSetup(c client.Installable, hooksOff bool) Finding {
	name, setup := c.Traits().Name, c.Setup(m.Env, m.Handoff)
	l, err := readLedger(m.Home)
	if err != nil {
		return fromError(name, Warn, err)
	}
	given := l.partsOf(name)
	parts := slices.DeleteFunc(DefaultParts(), func(p Part) bool { return p != Hooks && !slices.Contains(given, p) })
	plan, err := m.planFiles(Options{Parts: parts, Clients: []string{name}})
	if err != nil {
		return fromError(name, Warn, err)
	}
	fix := "handoff setup --client " + name
	if at := slices.IndexFunc(plan.Steps, Step.writes); at >= 0 {
		if !slices.Contains(given, Hooks) {
			return warning(name, "it is not set up, so a session that you start by hand cannot claim a name", fix)
		}
		return warning(name, "our part in "+plan.Steps[at].Path+" is missing, out of date or for another copy of handoff",
			fix+" --only "+JoinParts(parts, ","))
	}
	for _, step := range plan.Steps {
		if step.Action == Keep && slices.Equal(step.Parts, []Part{Hooks}) {
			return warning(name, step.Path+" may lack our hooks: "+step.Note, fix+"  # after that")
		}
	}
	// Hooks that are switched off have a finding of their own.
	if setup.Pending != "" && !hooksOff {
		return warning(name, setup.Pending, setup.Fix)
	}
	return passed(name, "its hooks are in "+setup.Hooks.File)
}

// checkLoginPath finds out whether a login shell can run handoff. A Codex that the person starts by hand runs its commands in one.
func (m Machine) checkLoginPath(ctx context.Context, c client.Client) []Finding {
	loginShell := m.Env.Get("SHELL")
	if _, usesOne := c.(client.LoginShellUser); !usesOne || loginShell == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	const missing = "no-handoff-here"
	out, _ := proc.Output(ctx, "", m.Env, loginShell, "-l", "-c", "command -v handoff || echo "+missing) // A failure proves nothing.
	if !strings.Contains(out, missing) {
		return nil
	}
	return []Finding{warning(c.Traits().Name,
		"your login profile takes handoff off PATH, so a session that you start by hand cannot run it; those of `handoff start` can",
		m.exportPathCommand()+"  # in your login profile")}
}

// exportPathCommand returns the shell command that puts this program first on PATH.
func (m Machine) exportPathCommand() string {
	return "export PATH=" + plain.Shell(filepath.Dir(m.Handoff)) + `:"$PATH"`
}
