package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
	"handoff/internal/platform/screen"
)

// Screens names each agent whose screen shows neither its input nor a dialog, and saves that screen for a bug report.
func Screens(ctx context.Context, o *delivery.Service) []Finding {
	agents, err := team.List(o.DB, "")
	if err != nil {
		return []Finding{NewFinding("screen", Fail, err, "")}
	}
	var found []Finding
	for _, a := range agents {
		if !a.Alive(time.Now()) {
			continue
		}
		s, reading, seen := delivery.ReadScreen(ctx, a)
		if !seen || reading.Activity != client.Unknown {
			continue
		}
		f := Finding{Check: "screen", Status: Warn, Text: fmt.Sprintf("%s (%s): %s", a.Address(""), a.Client, delivery.UnknownScreen)}
		f.Fix = "handoff focus " + a.Name + " --scope " + a.Scope + "  # and bring its input back"
		path := filepath.Join(o.Home.AgentFiles(a.Scope, a.Name), "screen.txt")
		if err := saveScreen(path, s); err != nil {
			f.Text += "; " + err.Error()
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
		return fmt.Errorf("it could not be saved: %w", err)
	}
	if err := files.Write(path, []byte(s.Mask(redact.Text, redact.Mark).Record()), 0o600); err != nil {
		return fmt.Errorf("it could not be saved: %w", err)
	}
	return nil
}
