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
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
	"handoff/internal/terminal/terminals"
	"handoff/internal/work/fileinbox"
	"handoff/internal/work/workspace"
)

const (
	claimFlags = "[--force] [--accept-mail]"
	textArgs   = "[TEXT...]  (or the text on standard input)"
)

func (p *pane) misused(wrong bool) error {
	if !wrong {
		return nil
	}
	remark("usage: %s", p.usage)
	return fault.Silent(fault.Refused)
}

// findScope returns the caller's scope or "", and creates no store only to learn that there is none.
func (p *pane) findScope() (string, error) {
	given := os.Getenv("HANDOFF_SCOPE")
	if given != "" {
		if err := checkScope(given); err != nil || p.spool != "" {
			return given, err
		}
	}
	if _, inRepository := git.Find("."); given == "" && !inRepository && !files.Exists(p.home.Store()) {
		return "", nil
	}
	if err := p.open(""); err != nil {
		return "", err
	}
	return p.desk.Scope, nil
}

func (p *pane) needScope() error {
	scope, err := p.findScope()
	if err == nil && scope == "" {
		err = fault.Refuse("HANDOFF_SCOPE is not set in this pane.").WithHint("run 'handoff-use <project>' before claiming/sending.")
	}
	return err
}

// needDesk is needScope for a command that no sandbox may run.
func (p *pane) needDesk() error {
	if p.spool != "" {
		return fault.Refuse("this cannot be done from inside a sandbox").WithHint("ask the user to run it")
	}
	return p.needScope()
}

func checkScope(scope string) error {
	if team.CheckName("scope", scope) != nil {
		return fault.Refuse("invalid scope '%s' (allowed: A-Z a-z 0-9 _ -)", scope)
	}
	return nil
}

func (p *pane) text(prompt string) (string, error) {
	if len(p.args) > 0 && !slices.Equal(p.args, []string{"-"}) {
		return strings.Join(p.args, " "), nil
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		remark("reading %s from stdin (Ctrl-D to finish):", prompt)
	}
	return mail.ReadBody(os.Stdin)
}

func (p *pane) use(context.Context) error {
	if err := p.misused(len(p.args) != 1); err != nil {
		return err
	}
	if err := checkScope(p.args[0]); err != nil {
		return err
	}
	if err := p.open(p.args[0]); err != nil {
		return err
	}
	scope, err := p.desk.Use(p.args[0], ".")
	if err != nil {
		return err
	}
	say("scope set: %s (pane: %s)", scope.Name, cmp.Or(terminals.Here(os.Environ()).ID, "this terminal"))
	if a := p.desk.Agent; a != nil && a.Scope != scope.Name {
		remark("WARN: this session is %s, whose scope comes first; `handoff claim %s --scope %s` moves it", a.Address(""), a.Name, scope.Name)
	} else if set := os.Getenv("HANDOFF_SCOPE"); set != "" && set != scope.Name {
		remark("WARN: HANDOFF_SCOPE is %s here, and comes first", set)
	}
	return nil
}

func (p *pane) scope(context.Context) error {
	scope, err := p.findScope()
	switch {
	case err != nil:
	case scope == "":
		say("no scope set (run: handoff-use <project>)")
	default:
		say("current scope: %s", scope)
	}
	return err
}

func claimAs(name string) func(*pane, context.Context) error {
	return func(p *pane, ctx context.Context) error {
		unknown := slices.ContainsFunc(p.args, func(arg string) bool { return arg != "--force" && arg != "--accept-mail" })
		if err := p.misused(unknown); err != nil {
			return err
		}
		if err := p.needDesk(); err != nil {
			return err
		}
		options := workspace.ClaimOptions{Name: name, Force: slices.Contains(p.args, "--force"), AcceptMail: slices.Contains(p.args, "--accept-mail")}
		claimed, err := workspace.Claim(ctx, p.desk, options)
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

func arm(on bool) func(*pane, context.Context) error {
	return func(p *pane, _ context.Context) error {
		if err := p.open(""); err != nil { // first, since a new store arms
			return err
		}
		if err := p.home.Arm(on); err != nil {
			return err
		}
		say("%s", p.armed())
		return nil
	}
}

func (p *pane) armed() string {
	if p.home.Armed() {
		return "ARMED"
	}
	return "DISARMED"
}

func (p *pane) status(context.Context) error {
	fmt.Println(p.armed())
	return nil
}

func (p *pane) targets(context.Context) error {
	if err := p.open(""); err != nil {
		return err
	}
	agents, err := team.List(p.desk.DB, "")
	fmt.Println("=== Handoff targets ===")
	for _, a := range agents {
		fmt.Printf("  %-40s %s\n", fileinbox.Binding(a), fileinbox.Target(a))
	}
	return err
}

func sendTo(name string) func(*pane, context.Context) error {
	return func(p *pane, ctx context.Context) error {
		if err := p.needScope(); err != nil {
			return err
		}
		body, err := p.text("the message")
		if err == nil && strings.TrimSpace(body) == "" {
			return p.misused(true)
		}
		if err = cmp.Or(err, mail.CheckBody(body)); err != nil {
			return err
		}
		m, err := op.Run(ctx, p.entry, op.Send, delivery.Draft{To: name, Body: body, ForceTarget: true})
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

func (p *pane) halt(ctx context.Context) error {
	if err := p.needScope(); err != nil {
		return err
	}
	reason, err := p.text("HALT reason")
	if err != nil {
		return err
	}
	scope, err := op.Run(ctx, p.entry, op.Halt, cmp.Or(strings.TrimSpace(reason), home.NoReason))
	if err == nil {
		say("HALT written: %s", p.home.HaltFile(scope))
	}
	return err
}

func (p *pane) resume(context.Context) error {
	if err := p.needDesk(); err != nil {
		return err
	}
	if err := p.home.Resume(p.desk.Scope); err != nil {
		return err
	}
	say("HALT cleared for scope=%s", p.desk.Scope)
	return nil
}
