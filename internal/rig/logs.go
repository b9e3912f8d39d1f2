package rig

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// logEntry matches the time with which each entry of a log begins. What follows up to the next one belongs to it.
	logEntry = regexp.MustCompile(`(?m)^\d{4}[-/]\d\d[-/]\d\d \d\d:\d\d:\d\d `)

	// routine matches what the courier logs when nothing is wrong. A hook logs only failures.
	routine = regexp.MustCompile(`^(` + strings.Join([]string{
		`courier \d+ (started|ends: )`,
		`\S+: rung \(`,
		`\S+: held: `,
		`\S+: erased a ring `,
		`\S+: hand-over \S+ is not in the transcript`,
		`relay: connected to `,
		`\[(handoff|enforce-handback)\] `,
		`notify: (notify-send failed \(notify-send: executable file not found in \$PATH\)\s*)+$`, // a World has no desktop
	}, "|") + `)`)

	// crash matches the stack that Go prints for a panic or a fatal error.
	crash = regexp.MustCompile(`(?m)^goroutine \d+ .*\[.*\]:$`)
)

// StateDir returns the World's HANDOFF_HOME.
func (w *World) StateDir() string {
	if dir := w.Getenv("HANDOFF_HOME"); dir != "" {
		return dir
	}
	if dir := w.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "handoff")
	}
	return w.Path("~/.local/state/handoff")
}

// ExpectInLog names errors that the test provokes. Any other error in handoff's logs fails the test, and so does any panic.
func (w *World) ExpectInLog(patterns ...string) {
	for _, pattern := range patterns {
		w.expected = append(w.expected, regexp.MustCompile(pattern))
	}
}

// LogFaults returns the panics and unexpected errors in the logs of the courier and the hooks.
func (w *World) LogFaults() []string {
	var faults []string
	for _, pattern := range []string{"courier.log*", "hook.log*"} {
		paths, _ := filepath.Glob(filepath.Join(w.StateDir(), pattern))
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			for _, entry := range logEntry.Split(string(text), -1) {
				if w.isFault(entry) {
					faults = append(faults, filepath.Base(path)+": "+tail(strings.TrimSpace(entry), 2000))
				}
			}
		}
	}
	return slices.Compact(faults)
}

func (w *World) isFault(entry string) bool {
	if crash.MatchString(entry) {
		return true
	}
	if strings.TrimSpace(entry) == "" || routine.MatchString(entry) {
		return false
	}
	return !slices.ContainsFunc(w.expected, func(pattern *regexp.Regexp) bool { return pattern.MatchString(entry) })
}
