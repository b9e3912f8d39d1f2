package rig

import (
	"slices"
	"strings"
	"time"
)

// A Window is the period over which a Claude subscription counts its use.
type Window string

// The windows, in the API's words.
const (
	FiveHours Window = "five_hour"
	Week      Window = "seven_day"
)

// SubscriptionLimit says that a subscription's window is used up, and when it resets. See World.Subscribe.
func SubscriptionLimit(window Window, resets time.Time) Reply {
	reply := Limit(resets)
	reply.window = window
	return reply
}

// Subscribe has Claude Code log in with a made-up subscription in place of its API key.
func (w *World) Subscribe() {
	w.env = slices.DeleteFunc(w.env, func(variable string) bool { return strings.HasPrefix(variable, "ANTHROPIC_API_KEY=") })
	w.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "made-up-for-a-scripted-model")
}
