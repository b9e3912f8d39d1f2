package workspace

import (
	"cmp"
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

// How long a new client is watched. A good start ends the wait at once, so these bound only the unusual ones.
const (
	// hookTime is for the first hook, once the input is drawn. Some clients draw that before they ask about trust.
	hookTime = 10 * time.Second
	// dialogTime takes its place where no hook will come.
	dialogTime = 3 * time.Second
	// wrapperTime is for a program that we cannot tell from its process, but that should turn out to be a client.
	wrapperTime = 10 * time.Second
	// programTime is for a program of which we know nothing.
	programTime = 1500 * time.Millisecond
	// standTime is how long a dialog must stand, since the help that a client prints as it exits can look like one.
	standTime = 500 * time.Millisecond
	// execTime outlasts the moment in which a launcher, turning into its client, looks like a process that has ended.
	execTime = time.Second
)

// arrival is what is seen of a new client at one moment.
type arrival struct {
	age      time.Duration // since its launch
	drawn    time.Duration // since its input or its dialog appeared
	input    bool          // its input is on the screen
	dialog   bool
	hooked   bool
	patience time.Duration // how long it may take to show anything that we know
	hookWait time.Duration // how long after its input a hook or a dialog may still come
}

// settled reports whether watching on would tell no more.
func (seen arrival) settled() bool {
	switch {
	case seen.dialog:
		return seen.drawn >= standTime
	case seen.input:
		return seen.hooked || seen.drawn >= seen.hookWait
	}
	return seen.age >= seen.patience
}

// watchAll waits until each new client is up, asks something or has ended, and stores what it saw.
// With attended, a person is about to see the panes, so nothing is awaited beyond a drawn input.
func watchAll(ctx context.Context, o *delivery.Service, launches []Launch, attended bool) error {
	failures := make([]error, len(launches))
	var all sync.WaitGroup
	for i, l := range launches {
		all.Go(func() { failures[i] = l.watch(ctx, o, attended) })
	}
	all.Wait()
	return errors.Join(failures...)
}

func (l Launch) watch(ctx context.Context, o *delivery.Service, attended bool) error {
	began := time.Now()
	seen := arrival{hookWait: l.hookWait(attended)}
	var drawn, missed time.Time
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 150*time.Millisecond) {
		a, err := team.Get(o.DB, l.Scope, l.Name)
		if err != nil {
			return fmt.Errorf("looking up %s: %w", l.Name, err)
		}
		if a == nil {
			return fault.Refuse("%s was removed as it started", l.Name).WithHint("start it again")
		}
		if a.Alive(time.Now()) {
			missed = time.Time{}
			if a.Process.AwaitsInput() {
				return nil
			}
			before := seen
			seen.look(ctx, a)
			if seen.input != before.input || seen.dialog != before.dialog {
				drawn = time.Now()
			}
			seen.age, seen.drawn = time.Since(began), time.Since(drawn)
			// It may have ended during the look.
			if seen.settled() && a.Alive(time.Now()) {
				_, err := o.Observe(ctx, a)
				return err
			}
		} else if missed = cmp.Or(missed, time.Now()); time.Since(missed) > execTime {
			return l.noteExit(ctx, o, a)
		}
		// Whoever interrupts the wait has still started the client.
		if watch.Pause(ctx, pause) != nil {
			return nil
		}
	}
}

func (l Launch) hookWait(attended bool) time.Duration {
	switch {
	case attended, clients.Named(l.Client).Traits().Hookless:
		return 0
	case l.HooksOff != nil && !l.HooksOff.Unreviewed:
		return dialogTime
	}
	return hookTime
}

func (seen *arrival) look(ctx context.Context, a *team.Agent) {
	traits := clients.Named(a.Client).Traits()
	_, reading, _ := delivery.ReadScreen(ctx, a)
	seen.hooked, seen.dialog = a.Hooked, reading.Activity == client.Asking
	seen.input = reading.Activity == client.Waiting
	// Without hooks, "working" may only mean that no prompt was found.
	if reading.Activity == client.Working && !traits.Hookless {
		seen.input = true
	}
	process, _ := a.Process.Info()
	switch {
	case len(traits.Program) == 0:
		seen.patience = programTime
	case !traits.Hookless && clients.Running(process) != nil:
		seen.patience = team.StartTime
	default:
		seen.patience = max(seen.patience, wrapperTime)
	}
}

// untold returns a stall as a note, unless the launch's own notes have foretold it.
func (l Launch) untold(stall delivery.Stall) []string {
	foretold := l.HooksOff != nil && stall.Text == delivery.HooksOffText(l.HooksOff)
	if stall.Text == "" || foretold {
		return nil
	}
	return []string{stall.Text}
}

// noteExit keeps what a client printed as it ended, and gives the agent back the conversation that it had before.
func (l Launch) noteExit(ctx context.Context, o *delivery.Service, a *team.Agent) error {
	printed := ExitOutput(ctx, a.Pane, l.Env)
	if _, err := o.Observe(ctx, a); err != nil {
		return err
	}
	_, err := o.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
		a.Exit = team.Exit{Process: a.Process, Printed: printed}
		if l.before != nil && l.before.Session.ID != "" {
			a.Client, a.Session = l.before.Client, l.before.Session
		}
		return nil
	})
	return err
}

// ExitOutput returns what a program that has ended left in its pane, on one line and cleared of secrets.
func ExitOutput(ctx context.Context, pane terminal.Pane, env proc.Env) string {
	const history = 500
	term := terminals.Of(pane, env)
	if term == nil {
		return ""
	}
	text, _ := term.Read(ctx, pane, 0) // the exit is reported without it
	// Only a screen that is full has scrolled. Otherwise the history is that of an earlier program.
	if !strings.HasSuffix(strings.TrimRight(text, " "), "\n\n") {
		text, _ = term.Read(ctx, pane, history)
	}
	return gist(hideSecrets(env, text)[0])
}

// gist shortens a program's output to its two ends, since a usage error stands before the help and a crash after the rest.
func gist(text string) string {
	const wordsAtEachEnd, limit = 50, 1000
	lines := strings.Split(strings.TrimSpace(text), "\n")
	// The person's shell has the pane by now.
	if last := len(lines) - 1; strings.TrimRight(lines[last], "$#%>❯") != lines[last] {
		lines = lines[:last]
	}
	words := strings.Fields(redact.Text(plain.Text(strings.Join(lines, "\n"))))
	if len(words) > 2*wordsAtEachEnd {
		words = slices.Concat(words[:wordsAtEachEnd], []string{"…"}, words[len(words)-wordsAtEachEnd:])
	}
	return strings.TrimRight(plain.Line(strings.Join(words, " "), limit), ".")
}
