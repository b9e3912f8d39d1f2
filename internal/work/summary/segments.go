package summary

import (
	"fmt"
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
	return []string{"halt", "agent", "dir", "branch", "worktree", "touched", "issue", "model", "context", "mail", "tasks", "tts", "stt"}
}

// byImportance lists the segments so that the last is the first to be dropped.
func byImportance() []string {
	return []string{"halt", "mail", "context", "tasks", "issue", "agent", "branch", "touched", "dir", "worktree", "model", "tts", "stt"}
}

// A name is cut to longName columns, or to shortName where room is short.
const (
	longName  = 120
	shortName = 18
)

// spanIf returns a line of one span, or an empty line if the condition is false.
func spanIf(condition bool, tone Tone, text string) Line {
	if !condition {
		return nil
	}
	return Line{{tone, text}}
}

// segment returns an empty line where there is nothing to say. A short segment says the same in less room.
func (f Facts) segment(name string, short bool) Line {
	room := longName
	if short {
		room = shortName
	}
	switch name {
	case "halt":
		return slices.Concat(spanIf(f.Halted, Alarm, "HALT"), spanIf(f.Stuck != "", Alarm, strings.ToUpper(string(f.Stuck))))
	case "agent":
		return spanIf(f.Agent != "", Bold, plain.Line(f.Agent, room))
	case "dir":
		if short {
			return Line{{Cyan, plain.Line(filepath.Base(f.shortDir()), room)}}
		}
		return Line{{Cyan, plain.Line(f.shortDir(), 4*room)}}
	case "branch":
		return branch(f.Own, room)
	case "worktree":
		isLinked := f.Own.GitDir != f.Own.CommonDir
		return spanIf(isLinked, Grey, label(f.Own, room))
	case "touched":
		if f.Touched.Root == "" {
			return nil
		}
		return slices.Concat(Line{{Arrow, "→"}}, branch(f.Touched, room), spanIf(!short, Grey, label(f.Touched, room)))
	case "issue":
		issue := plain.Line(lane.Issue(f.Dir), shortName)
		return spanIf(issue != "", Orange, "#"+issue)
	case "model":
		return spanIf(f.Model != "", Grey, "["+plain.Line(f.Model, room)+"]")
	case "context":
		return f.contextSegment(short)
	case "mail":
		return f.mailSegment()
	case "tasks":
		return f.tasksSegment()
	case "tts":
		return f.speech("TTS", files.Exists(filepath.Join(f.UserHome, ".claude", "tts-enabled")))
	case "stt":
		return f.speech("STT", f.Settings.Dictation != "" && proc.Runs(f.Settings.Dictation))
	default:
		return Line{{Red, "(no segment " + plain.Line(name, shortName) + ")"}}
	}
}

func (f Facts) contextSegment(short bool) Line {
	if f.Context == nil {
		return nil
	}
	tone := ContextTone(*f.Context, f.Settings.HintPercent)
	hint := spanIf(tone == Red && !short, Red, "/handoff")
	return append(Line{{tone, fmt.Sprintf("ctx:%d%%", *f.Context)}}, hint...)
}

func (f Facts) mailSegment() Line {
	return slices.Concat(
		spanIf(f.Unread > 0, Yellow, fmt.Sprint("mail:", f.Unread)),
		spanIf(f.Stale > 0, Red, fmt.Sprint("stale:", f.Stale)),
		spanIf(f.Off && f.Unread > 0, Red, "(off)"),
	)
}

// ContextTone returns the colour of a context use. hint is the percentage at which a new session is suggested.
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

func branch(w git.Worktree, room int) Line {
	if w.Root == "" {
		return nil
	}
	var l Line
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

// Line returns these segments in this order, leaving out the least important to fit width. A width of zero is no limit.
func (f Facts) Line(names []string, width int) Line {
	ranked, importance := slices.Clone(names), byImportance()
	slices.SortStableFunc(ranked, func(a, b string) int { return slices.Index(importance, a) - slices.Index(importance, b) })
	kept := map[string]Line{}
	used := 0
	fits := func(segment Line) bool { return width <= 0 || len(segment) == 0 || used+segment.Width() <= width }
	for _, name := range ranked {
		segment := f.segment(name, false)
		if !fits(segment) {
			segment = f.segment(name, true)
		}
		if !fits(segment) {
			if used == 0 {
				return Line{{segment[0].Tone, ansi.Truncate(segment[0].Text, width, "…")}}
			}
			break
		}
		kept[name] = segment
		if len(segment) > 0 {
			used += segment.Width() + 1
		}
	}
	var line Line
	for _, name := range names {
		line = append(line, kept[name]...)
	}
	return line
}
