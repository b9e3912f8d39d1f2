package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/redact"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

// These bound how long a new client is watched. A good start ends the wait at once, so they matter only for unusual ones.
const (
	// hookTimeout is for the first hook, once the input is drawn. Some clients draw that before they ask about trust.
	hookTimeout = 10 * time.Second
	// dialogTimeout is used in place of hookTimeout where no hook will come.
	dialogTimeout = 3 * time.Second
	// wrapperTimeout is for a program that we cannot recognise by its process, but that should turn out to be a client.
	wrapperTimeout = 10 * time.Second
	// programTimeout is for a program of which we know nothing.
	programTimeout = 1500 * time.Millisecond
	// minDialogAge is how long a dialog must stay, since the help that a client prints as it exits can look like one.
	minDialogAge = 500 * time.Millisecond
	// execGrace is longer than the moment in which a launcher, as it executes its client, looks like a process that has ended.
	execGrace = time.Second
)

// promptMarks are the characters that a shell's prompt ends in.
const promptMarks = "$#%>❯"

func endsInPromptMark(text string) bool { return strings.TrimRight(text, promptMarks) != text }

// startup is what is seen of a new client at one moment.
type startup struct {
	age      time.Duration // since its launch
	drawnFor time.Duration // since its input or its dialog appeared
	input    bool          // its input is on the screen
	dialog   bool
	hooked   bool
	timeout  time.Duration // how long it may take to show anything that we know
	hookWait time.Duration // how long after its input a hook or a dialog may still come
}

// isSettled reports whether watching any longer would tell nothing more.
func (s *startup) isSettled() bool {
	switch {
	case s.dialog:
		return s.drawnFor >= minDialogAge
	case s.input:
		return s.hooked || s.drawnFor >= s.hookWait
	}
	return s.age >= s.timeout
}

// look reads the agent's screen and process, and reports whether an input or a dialog has appeared or gone.
func (s *startup) look(ctx context.Context, a *team.Agent) bool {
	traits := clients.Named(a.Client).Traits()
	_, state, _ := delivery.ReadScreen(ctx, a) // A screen that cannot be read shows neither.
	dialog := state.Activity == client.Asking
	// Without hooks, "working" may only mean that no prompt was found.
	working := state.Activity == client.Working && !traits.Hookless
	input := state.Activity == client.Waiting || working
	changed := input != s.input || dialog != s.dialog
	s.input, s.dialog, s.hooked = input, dialog, a.Hooked

	process, _ := a.Process.Info()
	switch {
	case len(traits.Program) == 0:
		s.timeout = programTimeout
	case !traits.Hookless && clients.Running(process) != nil:
		s.timeout = team.StartTime
	default:
		s.timeout = max(s.timeout, wrapperTimeout)
	}
	return changed
}

// watchStartups is watchStartup for several clients at once.
func watchStartups(ctx context.Context, svc *delivery.Service, launches []Launch, attended bool) error {
	failures := make([]error, len(launches))
	var group sync.WaitGroup
	for i, l := range launches {
		group.Go(func() { failures[i] = l.watchStartup(ctx, svc, attended) })
	}
	group.Wait()
	return errors.Join(failures...)
}

// watchStartup waits until the new client is up, asks something or has ended, and stores what it saw.
// With attended, a person is about to see the pane, so nothing is awaited beyond a drawn input.
func (l Launch) watchStartup(ctx context.Context, svc *delivery.Service, attended bool) error {
	began := time.Now()
	seen := startup{hookWait: l.hookWait(attended)}
	var drawnAt, missingSince time.Time
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 150*time.Millisecond) {
		a, err := team.Get(svc.DB, l.Scope, l.Name)
		if err != nil {
			return fmt.Errorf("looking up %s: %w", l.Name, err)
		}
		if a == nil {
			return fault.Refuse("%s was removed as it started", l.Name).WithHint("start it again")
		}
		switch {
		case a.Alive(svc.Now()):
			missingSince = time.Time{}
			if a.Process.AwaitsInput() {
				return nil
			}
			if changed := seen.look(ctx, a); changed {
				drawnAt = time.Now()
			}
			seen.age, seen.drawnFor = time.Since(began), time.Since(drawnAt)
			// The client may have ended during the look.
			if seen.isSettled() && a.Alive(svc.Now()) {
				_, err := svc.Observe(ctx, a)
				return err
			}
		case missingSince.IsZero():
			missingSince = time.Now()
		case time.Since(missingSince) > execGrace:
			return l.recordExit(ctx, svc, a)
		}
		if watch.Pause(ctx, pause) != nil {
			return nil //nolint:nilerr // Whoever interrupts the wait has still started the client.
		}
	}
}

// hookWait returns how long to wait for a hook or a dialog once the input is drawn.
func (l Launch) hookWait(attended bool) time.Duration {
	switch {
	case attended, clients.Named(l.Client).Traits().Hookless:
		return 0
	case l.HooksOff != nil && !l.HooksOff.Unreviewed:
		return dialogTimeout
	}
	return hookTimeout
}

// stallNotes returns a stall as a note, unless the launch's own notes say the same.
func (l Launch) stallNotes(stall delivery.Stall) []string {
	alreadyNoted := l.HooksOff != nil && stall.Text == delivery.HooksOffText(l.HooksOff)
	if stall.Text == "" || alreadyNoted {
		return nil
	}
	return []string{stall.Text}
}

// recordExit stores what a client printed as it ended, and gives the agent back the conversation that it had before.
func (l Launch) recordExit(ctx context.Context, svc *delivery.Service, a *team.Agent) error {
	printed := ExitOutput(ctx, a.Pane, l.Env)
	if _, err := svc.Observe(ctx, a); err != nil {
		return err
	}
	_, err := svc.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
		a.Exit = team.Exit{Process: a.Process, Printed: printed}
		if l.previous != nil && l.previous.Session.ID != "" {
			a.Client, a.Session = l.previous.Client, l.previous.Session
		}
		return nil
	})
	return err
}

// ExitOutput returns what a program that has ended left in its pane, on one line and cleared of secrets.
func ExitOutput(ctx context.Context, pane terminal.Pane, env proc.Env) string {
	const historyLines = 500
	term := terminals.Of(pane, env)
	if term == nil {
		return ""
	}
	text, _ := term.Read(ctx, pane, 0) // If the pane cannot be read, the exit is reported without its output.
	// Only a screen that is full has scrolled. Otherwise the history is that of an earlier program.
	if !strings.HasSuffix(strings.TrimRight(text, " "), "\n\n") {
		text, _ = term.Read(ctx, pane, historyLines)
	}
	return shortenOutput(hideSecrets(env, text)[0])
}

// shortenOutput keeps the two ends of a program's output, since a usage error comes before the help, and a crash comes last.
func shortenOutput(text string) string {
	const wordsAtEachEnd, limit = 50, 1000
	lines := strings.Split(strings.TrimSpace(text), "\n")
	// The person's shell has drawn its prompt by now.
	if last := len(lines) - 1; endsInPromptMark(lines[last]) {
		lines = lines[:last]
	}
	words := strings.Fields(redact.Text(plain.Text(strings.Join(lines, "\n"))))
	if len(words) > 2*wordsAtEachEnd {
		words = slices.Concat(words[:wordsAtEachEnd], []string{"…"}, words[len(words)-wordsAtEachEnd:])
	}
	return strings.TrimRight(plain.Line(strings.Join(words, " "), limit), ".")
}
