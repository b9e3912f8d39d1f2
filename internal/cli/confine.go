package cli

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
	"handoff/internal/storage/store"
)

// keepToLane guards the commands that a client may run without asking, in a folder of the model's choice.
func (a *app) keepToLane(cmd *cobra.Command) error {
	command, dir := strings.TrimPrefix(cmd.CommandPath(), "handoff "), workDir(cmd)
	inSession, _ := delivery.SessionIn(os.Environ())
	_, lifted := inSession.(client.SandboxReader)
	errand := delivery.RunsGit
	switch {
	case slices.Contains([]string{"conflicts", "issue", "lane list", "diff", "join"}, command):
	case command == "status" && brief.HasSession(project.Root(dir)):
	case lifted && slices.Contains(client.ApprovedCommands(), command):
		errand = delivery.UsesScope
	default:
		return nil
	}
	if sandbox() != "" || inLiftersSandbox() {
		return nil // The sandbox decides.
	}
	caller := peekCaller()
	if caller.Agent == nil && command == "diff" {
		return nil // Only an auditor runs it without a question.
	}
	return caller.MayRunIn(os.Environ(), dir, errand)
}

// peekCaller finds the caller without making a store, since briefs need none. With no store there is no agent.
func peekCaller() (caller delivery.Caller) {
	caller.Client, caller.Session = delivery.SessionIn(os.Environ())
	h, err := home.Find()
	if err != nil {
		return caller
	}
	db, err := store.Peek(h, time.Second)
	if err != nil {
		return caller // A command that needs the store reports what is wrong with it.
	}
	defer db.Close()
	if known, err := (&delivery.Service{Home: h, DB: db}).Identify(os.Environ()); err == nil {
		return known
	}
	return caller
}

// inLiftersSandbox reports whether this is a command that its client's rules have left in the sandbox.
func inLiftersSandbox() bool {
	inSession, _ := delivery.SessionIn(os.Environ())
	if _, lifts := inSession.(client.SandboxReader); !lifts {
		return false
	}
	h, err := home.Find()
	return err == nil && files.Exists(h.Dir) && !proc.CanWrite(h.Dir)
}
