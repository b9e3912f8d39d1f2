package install

import (
	"fmt"
	"time"

	"handoff/internal/platform/desktop"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/webhook"
	"handoff/internal/storage/config"
	"handoff/internal/storage/project"
)

// checkNotifiers reports how the user's own command and URL did when they were last used. It shows neither, and sends nothing.
func (m Machine) checkNotifiers(now time.Time) []Finding {
	const check = "notifications"
	settings, _ := config.LoadLenient(m.Home, project.Root(m.Dir)) // A broken file has a finding of its own.
	wanted := settings.Notifications
	failed := func(key string, failure desktop.Failure) Finding {
		text := fmt.Sprintf("notifications.%s failed %s ago: %s", key, plain.Age(now.Sub(failure.At)), failure.Reason)
		return warning(check, text, "handoff send user hello  # tries it again")
	}
	var found []Finding
	if failure, ok := desktop.LastFailure(m.Home.Notifiers(), wanted.Command); ok {
		found = append(found, failed("command", failure))
	}
	if !wanted.HasURL() {
		if wanted.Via == "url" {
			found = append(found, warning(check, "notifications.via is url, and notifications.url is not set", "set it in ~/.handoffrc"))
		}
		return found
	}
	target, err := webhook.Parse(wanted.URL, wanted.URLFormat)
	if err != nil {
		return append(found, warning(check, "notifications.url cannot be used: "+err.Error(), "correct it in your settings"))
	}
	if failure, ok := desktop.LastFailure(m.Home.Notifiers(), wanted.URL); ok {
		return append(found, failed("url", failure))
	}
	return append(found, passed(check, "they go to a URL in the format of "+target.Format+", and no failure is known"))
}
