package op

import (
	"context"
	"slices"
	"time"

	"handoff/internal/brief"
	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
	"handoff/internal/storage/store"
)

// CommandInDir is a command, as it is typed after `handoff`, and the directory that it is aimed at.
type CommandInDir struct{ Command, Dir string }

// KeepToLane guards the commands that a client may run without asking, in a folder of the model's choice.
// The command line runs it before every command, so it needs nothing and creates nothing.
var KeepToLane = Op[CommandInDir, None]{
	Name: "keep to lane", Who: Everyone,
	Do: func(_ context.Context, r *delivery.Request, in CommandInDir) (None, error) {
		return None{}, keepToLane(r.Env, in)
	},
}

func keepToLane(env proc.Env, in CommandInDir) error {
	use, guarded := dirUseOf(env, in)
	if !guarded || hasSpool(env) || IsInClientSandbox(env) {
		return nil // A sandbox limits the command by itself.
	}
	caller := peekCaller(env)
	if caller.Agent == nil && in.Command == "diff" {
		return nil // Only an auditor runs it without a question.
	}
	return caller.MayRunIn(env, in.Dir, use)
}

// dirUseOf returns what a command does with its directory, and whether a client may run that command without asking.
func dirUseOf(env proc.Env, in CommandInDir) (use delivery.DirUse, guarded bool) {
	switch in.Command {
	case "conflicts", "issue", "lane list", "diff", "join":
		return delivery.RunsGit, true
	case "status":
		if brief.HasSession(project.Root(in.Dir)) {
			return delivery.RunsGit, true
		}
	}
	return delivery.UsesScope, clientHasSandbox(env) && slices.Contains(client.ApprovedCommands(), in.Command)
}

// peekCaller finds the caller without making a store, since briefs need none. With no store there is no agent.
func peekCaller(env proc.Env) delivery.Caller {
	var unknown delivery.Caller
	unknown.Client, unknown.Session = delivery.SessionIn(env)
	h, err := home.NamedBy(env.Get)
	if err != nil {
		return unknown
	}
	db, err := store.Peek(h, time.Second)
	if err != nil {
		return unknown // A command that needs the store reports what is wrong with it.
	}
	defer db.Close()
	caller, err := (&delivery.Service{Home: h, DB: db}).Identify(env)
	if err != nil {
		return unknown
	}
	return caller
}

// clientHasSandbox reports whether the caller's client has a sandbox, outside which its rules run our approved commands.
func clientHasSandbox(env proc.Env) bool {
	c, _ := delivery.SessionIn(env)
	_, has := c.(client.SandboxReader)
	return has
}

func hasSpool(env proc.Env) bool { return NewEntry(Options{Env: env}).Spool() != "" }

// IsInClientSandbox reports whether env is that of a command which its client's rules have left in the sandbox.
func IsInClientSandbox(env proc.Env) bool {
	if !clientHasSandbox(env) {
		return false
	}
	h, err := home.NamedBy(env.Get)
	return err == nil && files.Exists(h.Dir) && !proc.CanWrite(h.Dir)
}
