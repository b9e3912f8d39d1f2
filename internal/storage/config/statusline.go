package config

import (
	"runtime"
	"strings"
	"time"
)

// Visibility holds the settings of the status line and notifications.
type Visibility struct {
	StatusLine    StatusLine    `json:"statusline" untrusted:"any"`
	Notifications Notifications `json:"notifications"`
	// StaleSeconds is how long mail may stay unread before it counts as stale. Zero means never.
	StaleSeconds int `json:"stale_seconds" untrusted:"lower"`
}

// StatusLine says what the status line and the pane borders show.
type StatusLine struct {
	Segments     []string `json:"segments"` // in their order; empty means all that have something to say
	TrimPrefixes []string `json:"trim_prefixes"`
	HintPercent  int      `json:"hint_percent"`      // the context use at which /handoff is suggested
	Dictation    string   `json:"dictation_process"` // STT is on while a process of this name runs
}

// Notifications says which events reach the person, and how.
type Notifications struct {
	Via     string `json:"via" words:"auto desktop tmux url off"`
	Command string `json:"command"`
	// URL is a topic of ntfy or a Slack-style webhook. It is a secret, and is never shown.
	URL       string   `json:"url"`
	URLFormat string   `json:"url_format" words:"auto ntfy slack"`
	Mute      []string `json:"mute" words:"mail blocked limited stale dead halt approval ended stalled held budget stuck verdict asks silent pull"`
}

// HasURL reports whether notifications go to a URL.
func (n Notifications) HasURL() bool { return strings.TrimSpace(n.URL) != "" && n.Via != "off" }

func defaultSight() Visibility {
	s := Visibility{StatusLine: StatusLine{HintPercent: 80}, Notifications: Notifications{Via: "auto", URLFormat: "auto"}, StaleSeconds: 600}
	if runtime.GOOS == "darwin" {
		s.StatusLine.Dictation = "DictationIM"
	}
	return s
}

// StaleAfter is StaleSeconds as a duration.
func (s Visibility) StaleAfter() time.Duration { return time.Duration(s.StaleSeconds) * time.Second }
