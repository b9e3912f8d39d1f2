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
	use, guarded := dirUseOf(command, dir)
	if !guarded {
		return nil
	}
	if a.here().Spool() != "" || inClientSandbox() {
		return nil // The sandbox limits the command.
	}
	caller := peekCaller()
	if caller.Agent == nil && command == "diff" {
		return nil // Only an auditor runs it without a question.
	}
	return caller.MayRunIn(os.Environ(), dir, use)
}

// dirUseOf returns what a command does with its directory, and whether a client may run that command without asking.
func dirUseOf(command, dir string) (use delivery.DirUse, guarded bool) {
	switch command {
	case "conflicts", "issue", "lane list", "diff", "join":
		return delivery.RunsGit, true
	case "status":
		if brief.HasSession(project.Root(dir)) {
			return delivery.RunsGit, true
		}
	}
	return delivery.UsesScope, clientHasSandbox() && slices.Contains(client.ApprovedCommands(), command)
}

// peekCaller finds the caller without making a store, since briefs need none. With no store there is no agent.
func peekCaller() delivery.Caller {
	var unknown delivery.Caller
	unknown.Client, unknown.Session = delivery.SessionIn(os.Environ())
	h, err := home.Find()
	if err != nil {
		return unknown
	}
	db, err := store.Peek(h, time.Second)
	if err != nil {
		return unknown // A command that needs the store reports what is wrong with it.
	}
	defer db.Close()
	caller, err := (&delivery.Service{Home: h, DB: db}).Identify(os.Environ())
	if err != nil {
		return unknown
	}
	return caller
}

// clientHasSandbox reports whether the caller's client has a sandbox, outside which its rules run our approved commands.
func clientHasSandbox() bool {
	c, _ := delivery.SessionIn(os.Environ())
	_, has := c.(client.SandboxReader)
	return has
}

// inClientSandbox reports whether this is a command that its client's rules have left in the sandbox.
func inClientSandbox() bool {
	if !clientHasSandbox() {
		return false
	}
	h, err := home.Find()
	return err == nil && files.Exists(h.Dir) && !proc.CanWrite(h.Dir)
}
