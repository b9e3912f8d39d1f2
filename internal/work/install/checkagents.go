package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
	"handoff/internal/platform/screen"
)

// AgentCheckOptions say whom CheckAgents tests, and where its findings go.
type AgentCheckOptions struct {
	Ping   []string         // running agents that are sent a note
	Report func(...Finding) // if set, is given the findings as they are made, since a ping may take long
}

// CheckAgents checks the screens and the waiting mail of every scope.
func CheckAgents(ctx context.Context, r *delivery.Request, opts AgentCheckOptions) []Finding {
	var all []Finding
	report := func(found ...Finding) {
		all = append(all, found...)
		if opts.Report != nil {
			opts.Report(found...)
		}
	}
	report(checkScreens(ctx, r.Service)...)
	for _, name := range opts.Ping {
		if err := ping(ctx, r, name); err != nil {
			report(fromError("round trip", Fail, err))
		} else {
			report(passed("round trip", name+"'s model has read a note"))
		}
	}
	waiting, err := checkWaiting(ctx, r.Service, r.Env)
	if err != nil {
		waiting = []Finding{fromError("mail", Fail, err)}
	}
	report(waiting...)
	report(checkRuns(r.DB)...)
	return all
}

// checkScreens names each agent whose screen shows neither its input nor a dialog, and saves that screen for a bug report.
func checkScreens(ctx context.Context, svc *delivery.Service) []Finding {
	agents, err := team.List(svc.DB, "")
	if err != nil {
		return []Finding{fromError("screen", Fail, err)}
	}
	var found []Finding
	for _, a := range agents {
		if !a.Alive(svc.Now()) {
			continue
		}
		shown, state, readable := delivery.ReadScreen(ctx, a)
		if !readable || state.Activity != client.Unknown {
			continue
		}
		f := warning("screen", fmt.Sprintf("%s (%s): %s", a.Address(""), a.Client, delivery.UnknownScreen),
			"handoff focus "+a.Name+" --scope "+a.Scope+"  # and bring its input back")
		path := filepath.Join(svc.Home.AgentFiles(a.Scope, a.Name), "screen.txt")
		if err := saveScreen(path, shown); err != nil {
			f.Text += "; it could not be saved: " + err.Error()
		} else {
			f.Text += "; a copy, cleared of secrets, is in " + plain.Shell(path)
			f.Fix += "; if that is there, read the copy and send it with a bug report"
		}
		found = append(found, f)
	}
	return found
}

func saveScreen(path string, s screen.Screen) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return files.Write(path, []byte(s.Mask(redact.Text, redact.Mark).Record()), 0o600)
}

// checkStalls names each agent of any scope that waits for a person, whether or not it has mail.
func checkStalls(svc *delivery.Service) ([]Finding, error) {
	agents, err := team.List(svc.DB, "")
	if err != nil {
		return nil, err
	}
	var found []Finding
	for _, a := range agents {
		// An unknown screen is left to checkScreens.
		if stall := svc.Stall(a, ""); stall.Text != "" && !strings.HasPrefix(stall.Text, delivery.UnknownScreen) {
			found = append(found, warning("agents", a.Address("")+": "+stall.Text, stall.Fix))
		}
	}
	return found, nil
}

// ping sends a running agent a note, and waits for the proof that its model has it.
func ping(ctx context.Context, r *delivery.Request, name string) error {
	note, err := r.Send(ctx, delivery.Draft{To: name, Label: "doctor", Body: "This is a test of delivery. It needs no answer and no action."})
	if err != nil && strings.Contains(fault.Of(err).Hint, "--force-target") {
		// That flag is one of `send`, which doctor does not have.
		return fault.Refuse("%w", err).WithHint("handoff status  # shows the names")
	}
	if err != nil {
		return err
	}
	waited, err := r.Wait(ctx, delivery.WaitOptions{ID: note.ID, State: mail.Read, Timeout: delivery.DefaultWait})
	if err != nil {
		return err
	}
	if waited.Early == "" {
		return nil
	}
	return fault.Refuse("the note to %s is %s: %s", name, waited.Message.State, cmp.Or(waited.Message.Held, waited.Early)).
		WithHint("handoff focus %s", name)
}
