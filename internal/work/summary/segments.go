package summary

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/core/lane"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// Order lists the segments as a status line shows them.
func Order() []string {
	return []string{"halt", "agent", "dir", "branch", "worktree", "touched", "issue", "model", "context", "mail", "tts", "stt"}
}

// Importance lists them so that the last is the first to be dropped.
func Importance() []string {
	return []string{"halt", "mail", "context", "issue", "agent", "branch", "touched", "dir", "worktree", "model", "tts", "stt"}
}

// Widths of a name, in full and where room is short.
const (
	longName  = 120
	shortName = 18
)

// segment returns nothing where there is nothing to say. A short one says the same in less room.
func (f Facts) segment(name string, short bool) Line {
	room := longName
	if short {
		room = shortName
	}
	when := func(has bool, tone Tone, text string) Line {
		if !has {
			return nil
		}
		return Line{{tone, text}}
	}
	switch name {
	case "halt":
		return slices.Concat(when(f.Halted, Alarm, "HALT"), when(f.Stuck != "", Alarm, strings.ToUpper(string(f.Stuck))))
	case "agent":
		return when(f.Agent != "", Bold, plain.Line(f.Agent, room))
	case "dir":
		if short {
			return Line{{Cyan, plain.Line(filepath.Base(f.shortDir()), room)}}
		}
		return Line{{Cyan, plain.Line(f.shortDir(), 4*room)}}
	case "branch":
		return branch(f.Own, room)
	case "worktree":
		return when(f.Own.GitDir != f.Own.CommonDir, Grey, label(f.Own, room))
	case "touched":
		if f.Touched.Root != "" {
			return slices.Concat(Line{{Arrow, "→"}}, branch(f.Touched, room), when(!short, Grey, label(f.Touched, room)))
		}
	case "issue":
		issue := plain.Line(lane.Issue(f.Dir), shortName)
		return when(issue != "", Orange, "#"+issue)
	case "model":
		return when(f.Model != "", Grey, "["+plain.Line(f.Model, room)+"]")
	case "context":
		if f.Context != nil {
			tone := ContextTone(*f.Context, f.Settings.HintPercent)
			return append(Line{{tone, fmt.Sprintf("ctx:%d%%", *f.Context)}}, when(tone == Red && !short, Red, "/handoff")...)
		}
	case "mail":
		return slices.Concat(when(f.Unread > 0, Yellow, fmt.Sprint("mail:", f.Unread)), when(f.Stale > 0, Red, fmt.Sprint("stale:", f.Stale)),
			when(f.Off && f.Unread > 0, Red, "(off)"))
	case "tts":
		user, _ := os.UserHomeDir()
		return f.speech("TTS", files.Exists(filepath.Join(user, ".claude", "tts-enabled")))
	case "stt":
		return f.speech("STT", f.Settings.Dictation != "" && proc.Runs(f.Settings.Dictation))
	default:
		return Line{{Red, "(no segment " + plain.Line(name, shortName) + ")"}}
	}
	return nil
}

// ContextTone colours a context use.
func ContextTone(percent, hint int) Tone {
	switch {
	case percent >= hint:
		return Red
	case percent >= hint*5/8:
		return Yellow
	}
	return Green
}

func label(w git.Worktree, room int) string {
	return "[" + plain.Line(filepath.Base(w.Root), room) + "]"
}

func branch(w git.Worktree, room int) (l Line) {
	if w.Root == "" {
		return nil
	}
	at := w.Position()
	if at.Branch != "" {
		l = Line{{Magenta, plain.Line(at.Branch, room)}}
	} else if at.Detached != "" {
		l = Line{{Magenta, "@" + plain.Line(at.Detached, room)}}
	}
	if at.Doing != "" {
		l = append(l, Span{Yellow, "(" + plain.Line(at.Doing, shortName) + ")"})
	}
	return l
}

// speech shows OFF only to someone who asked for the segment by name: to everyone else it would be noise.
func (f Facts) speech(name string, on bool) Line {
	switch {
	case on:
		return Line{{Green, name + ":ON"}}
	case slices.Contains(f.Settings.Segments, strings.ToLower(name)):
		return Line{{Red, name + ":OFF"}}
	}
	return nil
}

// Line returns these segments in this order, leaving out the least important to fit width. Zero is no limit.
func (f Facts) Line(names []string, width int) (line Line) {
	ranked, kept, used := slices.Clone(names), map[string]Line{}, 0
	slices.SortStableFunc(ranked, func(a, b string) int { return slices.Index(Importance(), a) - slices.Index(Importance(), b) })
	for _, name := range ranked {
		segment := f.segment(name, false)
		tooWide := func() bool { return width > 0 && len(segment) > 0 && used+segment.Width() > width }
		if tooWide() {
			segment = f.segment(name, true)
		}
		if tooWide() {
			if used == 0 {
				return Line{{segment[0].Tone, ansi.Truncate(segment[0].Text, width, "…")}}
			}
			break
		}
		if kept[name] = segment; len(segment) > 0 {
			used += segment.Width() + 1
		}
	}
	for _, name := range names {
		line = append(line, kept[name]...)
	}
	return line
}
