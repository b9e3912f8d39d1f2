package compat

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
	"handoff/internal/terminal/terminals"
	"handoff/internal/work/fileinbox"
	"handoff/internal/work/workspace"
)

// The arguments of Pane Handoff's commands, as their usage lines give them.
const (
	noArgs    = ""
	claimArgs = "[--force] [--accept-mail]"
	textArgs  = "[TEXT...]  (or the text on standard input)"
)

// paneHandoff makes a command that reports as Pane Handoff's shell functions did. replacement is our own command for it.
func paneHandoff(takes, replacement string, do action) command {
	return func(ctx context.Context, name string, args []string) int {
		in := &invocation{args: args, usage: strings.TrimSpace(name + " " + takes)}
		if slices.Equal(args, []string{"--help"}) || slices.Equal(args, []string{"-h"}) {
			fmt.Printf("usage: %s\nSee also: handoff %s\n", in.usage, replacement)
			return 0
		}
		if takes == noArgs && len(args) > 0 {
			return reportFailure(in.printUsage())
		}
		if err := in.run(ctx, do); err != nil {
			return reportFailure(err)
		}
		return 0
	}
}

// reportFailure prints an error in Pane Handoff's form, and returns the exit code.
func reportFailure(err error) int {
	f := fault.Of(err)
	if f.Err != nil {
		remark("ERROR: %s", err)
	}
	if f.Hint != "" {
		remark("  Fix: %s", f.Hint)
	}
	return f.Exit
}

func say(format string, args ...any) {
	fmt.Println("[handoff]", plain.Text(fmt.Sprintf(format, args...)))
}

func remark(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "[handoff]", plain.Text(fmt.Sprintf(format, args...)))
}

// printUsage answers wrong arguments, and returns the refusal that ends the command.
func (in *invocation) printUsage() error {
	remark("usage: %s", in.usage)
	return fault.Silent(fault.Refused)
}

// findScope returns the caller's scope or "". It creates no store only to learn that there is no scope.
func (in *invocation) findScope(ctx context.Context) (string, error) {
	if named := os.Getenv("HANDOFF_SCOPE"); named != "" {
		if err := checkScope(named); err != nil {
			return "", err
		}
		if in.inSandbox() {
			return named, nil
		}
	} else if _, inRepository := git.Find("."); !inRepository && !in.entry.HasTeams() {
		return "", nil
	}
	caller, err := op.Run(ctx, in.entry, op.WhoAmI, op.None{})
	return caller.Scope, err
}

func (in *invocation) requireScope(ctx context.Context) error {
	scope, err := in.findScope(ctx)
	if err != nil {
		return err
	}
	if scope == "" {
		return fault.Refuse("HANDOFF_SCOPE is not set in this pane.").WithHint("run 'handoff-use <project>' before claiming/sending.")
	}
	return nil
}

// requireScopeOutsideSandbox is requireScope for a command whose operation the spool does not carry.
func (in *invocation) requireScopeOutsideSandbox(ctx context.Context) error {
	if in.inSandbox() {
		return fault.Refuse("this cannot be done from inside a sandbox").WithHint("ask the user to run it")
	}
	return in.requireScope(ctx)
}

func checkScope(scope string) error {
	if team.CheckName("scope", scope) != nil {
		return fault.Refuse("invalid scope '%s' (allowed: A-Z a-z 0-9 _ -)", scope)
	}
	return nil
}

// text returns the arguments as one text or, if there are none or they are "-", standard input. what names it at a terminal.
func (in *invocation) text(what string) (string, error) {
	if len(in.args) > 0 && !slices.Equal(in.args, []string{"-"}) {
		return strings.Join(in.args, " "), nil
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		remark("reading %s from stdin (Ctrl-D to finish):", what)
	}
	return mail.ReadBody(os.Stdin)
}

func useScope(ctx context.Context, in *invocation) error {
	if len(in.args) != 1 {
		return in.printUsage()
	}
	name := in.args[0]
	if err := checkScope(name); err != nil {
		return err
	}
	entry := newEntry(name)
	defer entry.Close()
	used, err := op.Run(ctx, entry, op.UseScope, name)
	if err != nil {
		return err
	}
	entry.StartCourier()
	say("scope set: %s (pane: %s)", used.Scope, cmp.Or(terminals.Here(os.Environ()).ID, "this terminal"))
	if a := used.Agent; a != nil && a.Scope != used.Scope {
		remark("WARN: this session is %s, whose scope comes first; `handoff claim %s --scope %s` moves it", a.Address(""), a.Name, used.Scope)
	} else if named := os.Getenv("HANDOFF_SCOPE"); named != "" && named != used.Scope {
		remark("WARN: HANDOFF_SCOPE is %s here, and comes first", named)
	}
	return nil
}

func showScope(ctx context.Context, in *invocation) error {
	scope, err := in.findScope(ctx)
	if err != nil {
		return err
	}
	if scope == "" {
		say("no scope set (run: handoff-use <project>)")
	} else {
		say("current scope: %s", scope)
	}
	return nil
}

func claimAs(name string) action {
	return func(ctx context.Context, in *invocation) error {
		options := workspace.ClaimOptions{Name: name}
		for _, arg := range in.args {
			switch arg {
			case "--force":
				options.Force = true
			case "--accept-mail":
				options.AcceptMail = true
			default:
				return in.printUsage()
			}
		}
		if err := in.requireScopeOutsideSandbox(ctx); err != nil {
			return err
		}
		claimed, err := op.Run(ctx, in.entry, op.ClaimName, options)
		if err != nil {
			return err
		}
		say("%s scope=%s bound to %s", strings.ToUpper(name), claimed.Agent.Scope, fileinbox.Target(claimed.Agent))
		if claimed.InClient {
			fmt.Println(claimed.Briefing)
		}
		return nil
	}
}

func arm(on bool) action {
	return func(ctx context.Context, in *invocation) error {
		if _, err := op.Run(ctx, in.entry, op.Arm, on); err != nil {
			return err
		}
		in.entry.StartCourier()
		say("%s", armedWord(on))
		return nil
	}
}

func armedWord(armed bool) string {
	if armed {
		return "ARMED"
	}
	return "DISARMED"
}

func showArmed(ctx context.Context, in *invocation) error {
	armed, err := op.Run(ctx, in.entry, op.IsArmed, op.None{})
	if err != nil {
		return err
	}
	fmt.Println(armedWord(armed))
	return nil
}

func showTargets(ctx context.Context, in *invocation) error {
	bindings, err := op.Run(ctx, in.entry, op.Bindings, op.None{})
	if err != nil {
		return err
	}
	fmt.Println("=== Handoff targets ===")
	for _, b := range bindings {
		fmt.Printf("  %-40s %s\n", b.Name, b.Target)
	}
	return nil
}

func sendTo(name string) action {
	return func(ctx context.Context, in *invocation) error {
		if err := in.requireScope(ctx); err != nil {
			return err
		}
		body, err := in.text("the message")
		if err != nil {
			return err
		}
		if strings.TrimSpace(body) == "" {
			return in.printUsage()
		}
		m, err := op.Run(ctx, in.entry, op.Send, delivery.Draft{To: name, Body: body, ForceTarget: true})
		if err != nil {
			return err
		}
		say("sent %d bytes to %s (scope=%s)", len(body), strings.ToUpper(name), m.Scope)
		if m.Held != "" {
			remark("it is kept until it can be handed over: %s", m.Held)
		}
		return nil
	}
}

func halt(ctx context.Context, in *invocation) error {
	if err := in.requireScope(ctx); err != nil {
		return err
	}
	reason, err := in.text("HALT reason")
	if err != nil {
		return err
	}
	scope, err := op.Run(ctx, in.entry, op.Halt, cmp.Or(strings.TrimSpace(reason), home.NoReason))
	if err != nil {
		return err
	}
	say("HALT written: %s", in.home.HaltFile(scope))
	return nil
}

func resume(ctx context.Context, in *invocation) error {
	if err := in.requireScopeOutsideSandbox(ctx); err != nil {
		return err
	}
	resumed, err := op.Run(ctx, in.entry, op.Resume, op.None{})
	if err != nil {
		return err
	}
	say("HALT cleared for scope=%s", resumed.Scope)
	return nil
}
