package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"handoff/internal/platform/desktop"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/redact"
	"handoff/internal/platform/webhook"
	"handoff/internal/storage/home"
)

const (
	// maxTries is how often a notification is offered to the URL. Each pause is firstPause, then five times the last.
	maxTries   = 5
	firstPause = 5 * time.Second
	// longestPause bounds what a server may ask for. A try that seems further off is due to a clock that was set back.
	longestPause = time.Hour
	// maxWaiting is how many notifications wait for the URL. Beyond that, the oldest are dropped.
	maxWaiting = 100
)

// outbox holds the notifications that are on their way to a URL. It is kept in a file, without the URL,
// so that a new courier goes on with them.
type outbox struct {
	home     home.Home
	settings settingsOf
	now      func() time.Time
	added    chan struct{}

	mu      sync.Mutex
	waiting []pendingNote
}

// pendingNote is a notification in the outbox.
type pendingNote struct {
	Note  desktop.Note `json:"note"`
	Tries int          `json:"tries"`
	Due   time.Time    `json:"due"`
}

func openOutbox(h home.Home, settings settingsOf, now func() time.Time) *outbox {
	o := &outbox{home: h, settings: settings, now: now, added: make(chan struct{}, 1)}
	// Without a readable file, nothing waits.
	data, _ := os.ReadFile(o.file())
	_ = json.Unmarshal(data, &o.waiting)
	return o
}

func (o *outbox) file() string { return o.home.Path("outbox.json") }

// save needs the lock.
func (o *outbox) save() error {
	data, err := json.Marshal(o.waiting)
	if err != nil {
		return fmt.Errorf("save the notifications that wait: %w", err)
	}
	return files.Write(o.file(), data, 0o600)
}

// add returns at once, however the URL is doing.
func (o *outbox) add(p pendingNote) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting = append(o.waiting, p)
	o.waiting = o.waiting[max(0, len(o.waiting)-maxWaiting):]
	select {
	case o.added <- struct{}{}:
	default:
	}
	return o.save()
}

// take removes the first note that is due. With none, it returns the time until one is.
// The file is saved before the note is sent, so a crash may lose a notification but never repeats one.
func (o *outbox) take() (p pendingNote, wait time.Duration, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	wait = longestPause
	for i, p := range o.waiting {
		left := p.Due.Sub(o.now())
		if left <= 0 || left > longestPause {
			o.waiting = slices.Delete(o.waiting, i, i+1)
			return p, 0, o.save()
		}
		wait = min(wait, left)
	}
	return pendingNote{}, wait, nil
}

// run sends until ctx ends.
func (o *outbox) run(ctx context.Context) {
	for ctx.Err() == nil {
		wait := firstPause
		err := fault.Caught(func() (err error) {
			wait, err = o.sendNext(ctx)
			return err
		})
		if err != nil {
			log.Printf("notify: %v", err)
		}
		select {
		case <-ctx.Done():
		case <-o.added:
		case <-time.After(wait):
		}
	}
}

// sendNext tries the first note that is due, and returns the time until the next may be.
func (o *outbox) sendNext(ctx context.Context) (time.Duration, error) {
	p, wait, saveErr := o.take()
	if wait > 0 {
		return wait, nil
	}
	return 0, errors.Join(saveErr, o.send(ctx, p))
}

func (o *outbox) send(ctx context.Context, p pendingNote) error {
	wanted := o.settings(p.Note.Scope).Notifications
	if !wanted.HasURL() {
		return nil
	}
	target, err := webhook.Parse(wanted.URL, wanted.URLFormat)
	if err != nil {
		return o.giveUp(wanted.URL, err.Error())
	}
	failure := target.Send(ctx, p.Note.Title, p.Note.Text)
	if failure == nil {
		return desktop.NoteSuccess(o.home.Notifiers(), wanted.URL)
	}
	if ctx.Err() != nil { // It may have arrived.
		return nil
	}
	p.Tries++
	if failure.IsFinal || p.Tries >= maxTries {
		return o.giveUp(wanted.URL, fmt.Sprintf("%s, and a notification was dropped after try %d", failure.Reason, p.Tries))
	}
	p.Due = o.now().Add(min(max(pauseAfter(p.Tries), failure.Wait), longestPause))
	reason := fmt.Sprintf("%s, at try %d of %d", failure.Reason, p.Tries, maxTries)
	return errors.Join(o.add(p), o.noteFailure(wanted.URL, reason))
}

func pauseAfter(tries int) time.Duration {
	pause := firstPause
	for range tries - 1 {
		pause *= 5
	}
	return pause
}

func (o *outbox) noteFailure(url, reason string) error {
	return desktop.NoteFailure(o.home.Notifiers(), url, desktop.Failure{At: o.now(), Reason: reason})
}

func (o *outbox) giveUp(url, reason string) error {
	return errors.Join(fmt.Errorf("notifications.url: %s", reason), o.noteFailure(url, reason))
}

// withoutURL takes the notifier's own URL out of a text, since the redactor cannot know it by its shape.
func withoutURL(text, url string) string {
	_, secret, found := strings.Cut(strings.TrimSpace(url), "://")
	if !found || secret == "" {
		return text
	}
	return strings.ReplaceAll(text, secret, redact.Mark)
}
