package e2e

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/storage/store"
)

// notes returns the lines that a test's notifier has written.
func (c *crew) notes() []string {
	if !c.Exists("~/notes") {
		return nil
	}
	return strings.Split(strings.TrimSpace(c.Read("~/notes")), "\n")
}

func (c *crew) notified(text string) {
	c.T.Helper()
	c.Eventually("a notification with "+text, func() bool { return strings.Contains(strings.Join(c.notes(), "\n"), text) })
}

// forge stores a message in a state that would take long to reach.
func (c *crew) forge(state mail.State, messages ...*mail.Message) {
	c.inStore(func(tx store.Q) error {
		for _, m := range messages {
			if _, err := mail.Add(tx, m); err != nil {
				return err
			}
		}
		return mail.Move(tx, state, messages...)
	})
}

func TestEachEventNotifiesOnce(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"stale_seconds": 1, "notifications": {"command": "printf '%s|%s|%s\\n' $HANDOFF_EVENT \"$1\" \"$HANDOFF_TEXT\" >>~/notes"}}`)
	c.start(c.standIn("impl", map[string]any{"when": "ask me", "dialog": true}), c.standIn("audit", map[string]any{"when": "overdo", "limit": true}))

	c.send("user", "$(touch ~/ran)\n\x1b[2Jlook")
	c.notified("mail|handoff shop: note from user|$(touch ~/ran) [2Jlook")
	c.pane("impl").Submit("ask me")
	c.notified("blocked|handoff shop: impl needs you")
	c.send("impl", "this waits")
	c.notified("stale|handoff shop: mail for impl is stale")
	c.pane("audit").Submit("overdo it")
	c.notified("limited|handoff shop: audit hit its usage limit")
	c.forge(mail.Dead, &mail.Message{Scope: "shop", From: "audit", To: "impl", Body: "lost"})
	c.notified("dead|handoff shop: mail for impl could not be delivered")
	c.forge(mail.Queued, &mail.Message{Scope: "shop", From: "audit", To: "impl", Type: mail.TypeApproval, Body: "Good.", Silent: true})
	c.notified("approval|handoff shop: audit approved|Good.")
	c.Write("~/.claude/handoff/HALT.shop", "by hand\n")
	c.notified("halt|handoff shop: the team is halted|by hand")

	c.Handoff("courier", "stop").OK()
	var flood []*mail.Message
	for range 30 {
		flood = append(flood, &mail.Message{Scope: "shop", From: "impl", To: "user", Body: "again"})
	}
	c.forge(mail.Queued, flood...)
	c.Handoff("courier", "start").OK()
	c.notified("note from impl, and 29 more like it")
	c.send("user", "the last word")
	c.notified("the last word")
	if notes := c.notes(); len(notes) != 9 || c.Exists("~/ran") {
		t.Errorf("want 9 notifications, and no command run: %q", notes)
	}
}

func TestNotificationsFindTheDesktopOrTmux(t *testing.T) {
	c := newCrew(t)
	notifier := "notify-send"
	if runtime.GOOS == "darwin" {
		notifier = "osascript"
	}
	c.Program(notifier, `test ! -e ~/broken && echo "$DISPLAY $*" >>~/notes`)
	c.Write(".handoff/config.json", `{"notifications": {"command": "touch ~/ran", "mute": ["mail"]}}`)
	c.Write("~/.handoffrc", `{"notifications": {"mute": ["halt"]}}`)
	c.ExpectInLog("sets notifications.command to")
	c.Handoff("courier", "start").OK() // before anyone has seen a desktop
	c.Setenv("DISPLAY", "made-up")
	c.start(c.standIn("impl"))
	c.Handoff("halt", "muted").OK()
	c.send("user", "on the desktop")
	c.notified("on the desktop")
	if notes := c.notes(); !strings.HasPrefix(notes[0], "made-up ") || slices.ContainsFunc(notes, func(n string) bool { return strings.Contains(n, "muted") }) || c.Exists("~/ran") {
		t.Errorf("notifications %q; an untrusted command ran: %v", notes, c.Exists("~/ran"))
	}

	c.Write("~/broken", "")
	person := c.pane("impl").Attach()
	var last time.Time
	c.Eventually("tmux shows the message", func() bool {
		if time.Since(last) > 5*time.Second { // it goes by itself, perhaps unseen on a slow machine
			last = time.Now()
			c.send("user", "100% #{pid} #[fg=red]")
		}
		return person.Shows("handoff shop: note from user: 100% #{pid} #[fg=red]")
	})
}
