// Package notify is the courier's job that keeps the person informed: it updates the pane borders and raises notifications.
//
// Each round lists the events that hold now (events.go, by the rules of rules.go, and tasks.go), and drops those that
// the person has already heard of (record.go). The rest go to this machine (show.go) and to a URL (outbox.go),
// each way in a goroutine of its own, so that a slow notifier delays nothing.
package notify

import (
	"context"
	"errors"
	"log"
	"os"
	"slices"
	"sync"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/config"
	"handoff/internal/work/summary"
)

const (
	minInterval  = 500 * time.Millisecond // Rounds are this far apart, however much happens.
	busyInterval = 3 * time.Second        // This pace holds while an agent works or an event is about to be due.
	idleInterval = 30 * time.Second
	// maxPolled is how many agents one round looks at.
	maxPolled = 4
)

// settingsOf returns a scope's settings.
type settingsOf = func(scope string) *config.Config

type notifier struct {
	*delivery.Service
	poller      delivery.Poller
	modes       delivery.ModePoller
	borders     summary.Borders
	told        record
	hasReadMail bool
	outbox      *outbox
	toShow      chan showing
}

// Watch runs rounds until ctx ends.
func Watch(ctx context.Context, service *delivery.Service) {
	changes := watch.On(ctx, service.Home.Events(), service.Home.Drop)
	n := newNotifier(service)
	ctx, stop := context.WithCancel(ctx)
	var senders sync.WaitGroup
	defer senders.Wait()
	defer stop()
	senders.Go(func() { n.outbox.run(ctx) })
	senders.Go(func() { n.showAll(ctx) })
	n.borders.UserHome, _ = os.UserHomeDir() // Without it, borders show whole paths.
	repeat(ctx, n.round, changes.Sleep)
}

func newNotifier(service *delivery.Service) *notifier {
	return &notifier{Service: service, told: readRecord(service.Home),
		outbox: openOutbox(service.Home, service.Settings, service.Now), toShow: make(chan showing, maxWaiting)}
}

// repeat runs a round after each change, and after the time that the last round asked for.
func repeat(ctx context.Context, round func(context.Context) (time.Duration, error), sleep func(context.Context, time.Duration) error) {
	lastError := ""
	for {
		again, err := round(ctx)
		if err != nil && ctx.Err() == nil && err.Error() != lastError {
			lastError = err.Error()
			log.Printf("notify: %v", err)
		}
		if watch.Pause(ctx, minInterval) != nil || sleep(ctx, again-minInterval) != nil {
			return
		}
	}
}

// round returns how soon the next round is due if nothing changes. Its steps are independent, so each runs although another failed.
func (n *notifier) round(ctx context.Context) (time.Duration, error) {
	agents, err := team.List(n.DB, "")
	if err != nil {
		return idleInterval, err
	}
	pollErr := n.poller.Poll(ctx, n.Service, agents, maxPolled, pollInterval)
	modeErr := n.modes.Poll(ctx, n.Service, agents)
	settings := n.SettingsOnce()
	borderErr := n.borders.Update(ctx, n.Service, agents, settings)
	progressErr := summary.SaveProgress(n.Home, n.DB)
	dueSoon, notifyErr := n.notify(ctx, agents, settings)

	again := idleInterval
	if dueSoon || slices.ContainsFunc(agents, delivery.NeedsPolling) {
		again = busyInterval
	}
	return again, errors.Join(pollErr, modeErr, borderErr, progressErr, notifyErr)
}

// pollInterval is how often an agent is looked at. Zero means never.
func pollInterval(a *team.Agent) time.Duration {
	if delivery.NeedsPolling(a) {
		return busyInterval - minInterval
	}
	return 0
}

// notify shows the new events, and reports whether another will soon be due although nothing changes.
func (n *notifier) notify(ctx context.Context, agents []*team.Agent, settings settingsOf) (dueSoon bool, err error) {
	found, err := n.findEvents(ctx, agents, settings, n.Now())
	if err != nil {
		return false, err
	}
	fresh, changed := n.told.update(found.events, n.Now())
	var failures []error
	// The record is saved first, so a crash may lose a notification but never repeats one.
	if changed {
		failures = append(failures, n.told.save(n.Home))
	}
	for _, note := range notesFor(fresh, settings) {
		if settings(note.Scope).Notifications.HasURL() {
			failures = append(failures, n.outbox.add(pendingNote{Note: note}))
		}
		select {
		case n.toShow <- showing{note: note, settings: settings(note.Scope), agents: agents}:
		default:
			failures = append(failures, errors.New("too many notifications wait to be shown, so one was dropped"))
		}
	}
	return found.dueSoon, errors.Join(failures...)
}
