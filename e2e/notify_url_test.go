package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"handoff/internal/rig"
)

func TestAURLGetsNotificationsAndStaysASecret(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	var mu sync.Mutex
	var arrived []string
	slow := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		arrived = append(arrived, r.URL.Path+" "+string(body))
		mu.Unlock()
		switch string(body) {
		case "slow":
			select {
			case <-slow:
			case <-r.Context().Done():
			}
		case "refused":
			http.Error(w, "no topic "+r.URL.Path, http.StatusForbidden)
		}
	}))
	defer server.Close()
	received := func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(arrived)
	}
	c.Write("~/.handoffrc", fmt.Sprintf(`{"notifications": {"url": %q, "command": "echo \"$2\" >>~/notes"}}`, server.URL+"/hidden-own"))
	c.Write(".handoff/config.json", fmt.Sprintf(`{"notifications": {"url": %q}}`, server.URL+"/hidden-untrusted"))
	c.ExpectInLog("notifications.url: the server answered 403")
	c.start(c.standIn("impl"))

	c.send("user", "slow")
	c.Eventually("the URL has the first", func() bool { return len(received()) == 1 })
	c.send("user", "refused")
	c.notified("refused")
	if got := received(); len(got) != 1 {
		t.Errorf("the command was to be told while the URL still had the first: %q", got)
	}
	close(slow)
	c.Eventually("the courier has given up", func() bool {
		return strings.Contains(c.Read("~/.local/state/handoff/courier.log"), "answered 403 Forbidden")
	})
	if got, want := received(), []string{"/hidden-own slow", "/hidden-own refused"}; !slices.Equal(got, want) {
		t.Errorf("the server got %q, want %q", got, want)
	}

	doctor := c.Handoff("doctor")
	c.mentions(doctor.Stdout, "notifications.url failed", "403 Forbidden")
	status := c.Handoff("status", "--json")
	c.Write("~/.handoffrc", `{"notifications": {"url": "`+server.URL+`/hidden-\own"}}`)
	broken := c.Handoff("trust")
	c.mentions(broken.Stderr, ".handoffrc")
	stored := c.Run("grep", "-rl", "hidden-", c.Home+"/.local/state/handoff")
	if shown := doctor.Stdout + doctor.Stderr + status.Stdout + status.Stderr + broken.Stderr; strings.Contains(shown, "hidden-") || stored.Stdout != "" {
		t.Errorf("the URL is in the files %q, or in:\n%s", stored.Stdout, shown)
	}
}
