package rig

import (
	"fmt"
	"slices"
	"strconv"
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

// WindowUsed adds the news that a percentage of a subscription's five hours is used, and when they reset.
func (r Reply) WindowUsed(percent int, resets time.Time) Reply {
	r.used, r.resets = percent, resets
	return r
}

// reportWindow sets the headers by which Anthropic and OpenAI tell of a subscription's use.
func (a *answer) reportWindow() {
	if a.used == 0 {
		return
	}
	resets := strconv.FormatInt(a.resets.Unix(), 10)
	for name, value := range map[string]string{
		"Anthropic-Ratelimit-Unified-Status":         "allowed",
		"Anthropic-Ratelimit-Unified-5h-Utilization": fmt.Sprint(float64(a.used) / 100),
		"Anthropic-Ratelimit-Unified-5h-Reset":       resets,
		"X-Codex-Primary-Used-Percent":               strconv.Itoa(a.used),
		"X-Codex-Primary-Window-Minutes":             "300",
		"X-Codex-Primary-Reset-At":                   resets,
	} {
		a.rw.Header().Set(name, value)
	}
}
