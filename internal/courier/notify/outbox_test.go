package notify

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoff/internal/platform/desktop"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// phone is a URL on loopback whose answer a test sets, with a clock that only the test moves.
type phone struct {
	*testing.T
	home     home.Home
	url      string
	now      time.Time
	status   atomic.Int32
	requests atomic.Int32
}

func newPhone(t *testing.T, status int32) *phone {
	p := &phone{T: t, home: home.Home{Dir: t.TempDir()}, now: time.Date(2026, 3, 1, 22, 0, 0, 0, time.UTC)}
	p.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		p.requests.Add(1)
		w.WriteHeader(int(p.status.Load()))
	}))
	t.Cleanup(server.Close)
	p.url = server.URL + "/hidden"
	fixture.Must(t, p.restart().add(pendingNote{Note: desktop.Note{Title: "title"}}))
	return p
}

// restart returns the outbox of a new courier.
func (p *phone) restart() *outbox {
	settings := config.Defaults()
	settings.Notifications.URL = p.url
	return openOutbox(p.home, func(string) *config.Config { return settings }, func() time.Time { return p.now })
}

// try has a new courier send what is due, and moves the clock on by the pause that follows.
func (p *phone) try() (pause time.Duration, err error) {
	_, err = p.restart().sendNext(p.Context())
	pause, _ = p.restart().sendNext(p.Context())
	p.now = p.now.Add(pause)
	return pause, err
}

func (p *phone) failure() string {
	failure, _ := desktop.LastFailure(p.home.Notifiers(), p.url)
	return failure.Reason
}

func TestAURLThatIsDownIsTriedFiveTimesAcrossRestarts(t *testing.T) {
	p := newPhone(t, http.StatusBadGateway)
	var pauses []time.Duration
	for range maxTries - 1 {
		pause, err := p.try()
		fixture.Must(t, err)
		pauses = append(pauses, pause)
	}
	if got := fmt.Sprint(pauses); got != "[5s 25s 2m5s 10m25s]" || !strings.Contains(p.failure(), "at try 4 of 5") {
		t.Errorf("the pauses were %s, and the failure is %q", got, p.failure())
	}
	if saved := fixture.Read(t, p.restart().file()); strings.Contains(saved, "hidden") {
		t.Errorf("the URL is stored: %s", saved)
	}
	_, err := p.try()
	if text := fmt.Sprint(err); !strings.Contains(text, "dropped after try 5") || strings.Contains(text, "hidden") {
		t.Errorf("the last try gave %v", err)
	}
	if _, err := p.try(); err != nil || p.requests.Load() != maxTries {
		t.Errorf("there were %d requests, and then %v", p.requests.Load(), err)
	}
}

func TestAURLThatComesBackGetsTheNotificationOnce(t *testing.T) {
	p := newPhone(t, http.StatusServiceUnavailable)
	for range 3 {
		_, err := p.try()
		fixture.Must(t, err)
		p.status.Store(http.StatusOK)
	}
	if p.requests.Load() != 2 || p.failure() != "" {
		t.Errorf("there were %d requests, and the failure is %q", p.requests.Load(), p.failure())
	}
}

func TestARefusalIsNotTriedAgain(t *testing.T) {
	p := newPhone(t, http.StatusForbidden)
	if _, err := p.try(); err == nil || len(p.restart().waiting) > 0 || !strings.Contains(p.failure(), "403 Forbidden") {
		t.Errorf("it gave %v, and the failure is %q", err, p.failure())
	}
}
