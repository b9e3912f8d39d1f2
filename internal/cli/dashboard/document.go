package dashboard

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/core/mail"
	"handoff/internal/platform/plain"
	"handoff/internal/work/overview"
	"handoff/internal/work/summary"
)

// mostDiffLines is how many lines of a diff are shown.
const mostDiffLines = 20_000

// document is a task's diff or history, which is shown in place of the board.
type document struct {
	// task is as it was when the document was asked for, so that a verdict given here is on what is shown.
	task  overview.TaskRow
	title string
	lines summary.Line

	wrapped      []string
	wrappedWidth int
}

// page returns the document's lines at a width. Long lines are wrapped, so that nothing of a change is hidden.
func (d *document) page(width int) []string {
	if d.wrapped != nil && d.wrappedWidth == width {
		return d.wrapped
	}
	d.wrapped, d.wrappedWidth = []string{ruleWith(plain.Line(d.task.Key, 64), d.title, true, width)}, width
	for _, line := range d.lines {
		for part := range strings.SplitSeq(ansi.Hardwrap(line.Text, max(1, width-1), true), "\n") {
			d.wrapped = append(d.wrapped, " "+line.Tone.Paint(part))
		}
	}
	return d.wrapped
}

func (d *document) add(tone summary.Tone, text string) {
	d.lines = append(d.lines, summary.Span{Tone: tone, Text: strings.ReplaceAll(plain.Text(strings.ToValidUTF8(text, "\uFFFD")), "\t", "    ")})
}

func diffDocument(t overview.TaskRow, patch string) *document {
	d := &document{task: t, title: plain.Line(t.Title, lineLength)}
	if strings.TrimSpace(patch) == "" {
		d.add(faint, "It has changed nothing.")
	}
	inHunk := false
	for line := range strings.Lines(patch) {
		if len(d.lines) == mostDiffLines {
			d.add(urgent, "There is more: `handoff task diff "+t.Key+"` prints it whole.")
			break
		}
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "diff "):
			inHunk = false
			d.add(summary.Bold, line)
		case strings.HasPrefix(line, "@@"):
			inHunk = true
			d.add(accent, line)
		case !inHunk:
			d.add(faint, line)
		case strings.HasPrefix(line, "+"):
			d.add(summary.Green, line)
		case strings.HasPrefix(line, "-"):
			d.add(summary.Red, line)
		default:
			d.add(summary.Plain, line)
		}
	}
	return d
}

func historyDocument(t overview.TaskRow, log overview.LogResult) *document {
	d := &document{task: t, title: plain.Line(t.Title, lineLength)}
	quote := func(text string) {
		for line := range strings.Lines(text[:min(len(text), mostShown)]) {
			d.add(summary.Plain, "  "+strings.TrimSuffix(line, "\n"))
		}
	}
	quote(t.Record.Body)
	log.InOrder(func(m *mail.Message) {
		d.add(faint, plain.Clock(m.Created.Time)+"  "+m.From+" → "+m.To+"  "+m.Type+": "+m.Gist(lineLength))
	}, func(e overview.LogEvent) {
		d.add(summary.Bold, plain.Clock(e.Created.Time)+"  "+e.Type)
		quote(e.Body)
	})
	return d
}
