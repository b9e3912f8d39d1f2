package review

import (
	"regexp"
	"strings"
	"sync"
)

// marker is how an implementer's turn ends after a hand-back.
const marker = "→ handed back"

var (
	// markerLine matches the marker at the start or end of a line, in any Markdown. Within a sentence it is only talked about.
	markerLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?im)^[ \t*_`>-]*(→|->) ?handed back|(^|[^`\"'“‘])(→|->) ?handed back[^`\"'”’\n]*$")
	})
	// mergeCommand matches a command that merges, and not one such as merge-base.
	mergeCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(git|handoff|gh pr)\b[^;&|\n]*?\smerge($|[\s;&|)])`)
	})
)

// saysHandedBack reports whether a message claims a hand-back.
func saysHandedBack(text string) bool {
	return strings.Contains(strings.ToLower(text), "handed back") && markerLine().MatchString(text)
}

// isReport reports whether a message has three of the fields of a hand-back, Pane Handoff's or ours.
func isReport(text string) bool {
	text = strings.ReplaceAll(text, "*", "")
	fields := 0
	for _, field := range []string{"Step:", "Merged SHA:", "Gate:", "Net-new LOC:", "Surface assessment:", "Next-axis recommendation:",
		"Deviations from plan:", "Commit:", "Tree:"} {
		if strings.Contains(text, field) {
			fields++
		}
	}
	return fields >= 3
}

// merges says whether a shell command merges in the repository, and whether it merges a pull request.
func merges(command string) (local, remote bool) {
	if !strings.Contains(command, "merge") {
		return false, false
	}
	for _, match := range mergeCommand().FindAllStringSubmatch(command, -1) {
		if match[1] == "gh pr" {
			remote = true
		} else {
			local = true
		}
	}
	return local, remote
}
