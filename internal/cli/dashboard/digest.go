package dashboard

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/platform/plain"
	"handoff/internal/work/digest"
	"handoff/internal/work/summary"
)

const (
	// digestLines leaves the last of a terminal's 24 lines to the shell's prompt.
	digestLines = 23
	// A digest is digestWidth columns wide, or as narrow as its terminal down to narrowestDigest.
	digestWidth     = 80
	narrowestDigest = 40
)

// DigestOptions say how a digest is drawn.
type DigestOptions struct {
	Width  int // the terminal's, or zero
	Colour bool
	All    bool // it may be longer than a screen
	// Scope is named in the commands that show what was left out, if it is set.
	Scope string
}

// Digest draws the screen of a bare `handoff`.
func Digest(d digest.Digest, options DigestOptions) string {
	p := digestPage{Digest: d, options: options, width: digestWidth}
	if options.Width > 0 {
		p.width = max(narrowestDigest, min(options.Width, digestWidth))
	}
	lines := p.lines()
	if len(d.Scopes) == 0 {
		lines = welcome()
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(cutEnd(line, p.width), " ")
	}
	text := strings.TrimRight(strings.Join(lines, "\n"), "\n")
	if !options.Colour {
		return ansi.Strip(text)
	}
	return text
}

// welcome says how to begin. Each line fits the narrowest digest.
func welcome() []string {
	lines := []string{summary.Bold.Paint("No agents or tasks here yet.")}
	for _, way := range [][2]string{
		{"Have a change made, reviewed and landed:", "handoff do 'Add discount codes'"},
		{"Work with a team of agents:", "handoff start impl=claude audit=codex"},
		{"Write a brief for your next session:", "handoff export"},
		{"See it work, with no account:", "handoff demo"},
		{"See what else it can do:", "handoff --help"},
	} {
		lines = append(lines, "", way[0], "  "+accent.Paint(way[1]))
	}
	return lines
}

// digestPage is a digest that is being drawn.
type digestPage struct {
	digest.Digest
	options   DigestOptions
	width     int
	nameWidth int
}

// section is a heading and its items, of which the first few are shown.
type section struct {
	heading string
	items   [][]string
	total   int
	shown   int
	// more returns the lines that stand for n items which are left out.
	more func(n int) []string
}

func (s *section) lines() []string {
	if s.heading == "" {
		return nil
	}
	lines := append([]string{s.heading}, slices.Concat(s.items[:s.shown]...)...)
	if s.shown < s.total {
		lines = append(lines, s.more(s.total-s.shown)...)
	}
	return lines
}

func (p *digestPage) lines() []string {
	p.nameWidth = p.widestName()
	needs, landed, working := p.needs(), p.landed(), p.working()
	head := []string{p.headline(), ""}
	whole := func() []string { return slices.Concat(head, needs.lines(), landed.lines(), working.lines()) }
	// Each section first gets a few items, so that none crowds out another. What room is left goes to the most urgent.
	for _, turn := range []struct {
		*section
		upTo int
	}{{needs, 3}, {working, 3}, {landed, 2}, {needs, math.MaxInt}, {working, 8}, {landed, 5}, {working, math.MaxInt}, {landed, math.MaxInt}} {
		if p.options.All {
			turn.shown = len(turn.items)
		}
		for turn.shown < min(turn.upTo, len(turn.items)) {
			turn.shown++
			if len(whole()) > digestLines {
				turn.shown--
				break
			}
		}
	}
	return whole()
}

func (p *digestPage) widestName() int {
	widest := 0
	for _, need := range p.Needs.Items {
		widest = max(widest, columns(need.Name))
	}
	for _, landed := range p.Landed.Items {
		widest = max(widest, columns(landed.Name))
	}
	for _, work := range p.Working.Items {
		widest = max(widest, columns(work.Name))
	}
	return min(widest, p.width/4)
}

// indent is the column at which an item's text begins.
func (p *digestPage) indent() int { return p.nameWidth + 4 }

// row returns an item's first line.
func (p *digestPage) row(tone summary.Tone, name, text string) string {
	return "  " + padded(tone.Paint(cutEnd(name, p.nameWidth)), p.nameWidth) + "  " + text
}

func (p *digestPage) headline() string {
	var counts []string
	count := func(n int, tone summary.Tone, what string) {
		if n > 0 {
			counts = append(counts, tone.Paint(fmt.Sprint(n, " ", what)))
		}
	}
	count(p.Landed.Total, summary.Green, "landed")
	count(p.Busy, summary.Plain, "working")
	count(p.Queued, summary.Plain, "to do")
	asking := 0
	for _, work := range p.Working.Items {
		if work.Asks {
			asking++
		}
	}
	switch {
	case p.Needs.Total == 1:
		count(1, urgent, "needs you")
	case p.Needs.Total > 1:
		count(p.Needs.Total, urgent, "need you")
	case asking > 0:
		counts = append(counts, summary.Bold.Paint("a question waits in a pane"))
	default:
		counts = append(counts, "nothing needs you")
	}
	teams := plain.Count(len(p.Scopes), "team")
	if len(p.Scopes) == 1 {
		teams = cutEnd(p.Scopes[0], p.width/4)
	}
	line := summary.Bold.Paint(teams+":") + " " + strings.Join(counts, ", ")
	for _, spent := range []string{spending(p.Spent, p.Budget), briefSpending(p.Spent, p.Budget)} {
		if spent != "" && columns(line+" · "+spent) <= p.width {
			return line + faint.Paint(" · ") + spent
		}
	}
	return line
}

// more returns the lines that say how many items were left out, and the command that shows them.
func (p *digestPage) more(command string) func(int) []string {
	return func(n int) []string {
		text := faint.Paint(fmt.Sprintf("  and %d more: ", n))
		if columns(text+command) <= p.width {
			return []string{text + accent.Paint(command)}
		}
		return append([]string{text}, commandLines(command, p.indent(), p.width)...)
	}
}

func (p *digestPage) seeAll() string {
	if p.options.Scope == "" {
		return "handoff --all"
	}
	return plain.Shell("handoff", "--all", "--scope", p.options.Scope)
}

func (p *digestPage) needs() *section {
	s := &section{total: p.Needs.Total, more: p.more(p.seeAll())}
	if s.total > 0 {
		s.heading = urgent.Paint("Needs you")
	}
	for _, need := range p.Needs.Items {
		text := need.Text
		if need.Kind == digest.Question {
			text = keepQuestion(text, p.width-p.indent())
		}
		s.items = append(s.items, append([]string{p.row(summary.Bold, need.Name, text)}, commandLines(need.Command, p.indent(), p.width)...))
	}
	return s
}

// keepQuestion cuts a text such as "asks: WORDS" in its middle, if its question would be lost with its end.
func keepQuestion(text string, width int) string {
	label, words, _ := strings.Cut(text, " ")
	if digest.QuestionEnd(words) == 0 {
		return text
	}
	return label + " " + ending(words, width-columns(label)-1)
}

func (p *digestPage) landed() *section {
	// Once this digest is seen, --all would no longer have what has landed.
	listAll := "handoff task list --all"
	if p.options.Scope != "" {
		listAll = digest.InScope(listAll, p.options.Scope)
	}
	s := &section{total: p.Landed.Total, heading: p.unpushed(), more: p.more(listAll)}
	if s.total == 0 {
		return s
	}
	s.heading = summary.Bold.Paint("Landed since you last looked")
	if unpushed := p.unpushed(); unpushed != "" {
		s.heading += " (" + unpushed + ")"
	}
	var cells [][]string
	titleWidth := 0
	for _, landed := range p.Landed.Items {
		cells, titleWidth = append(cells, landedFigures(landed)), max(titleWidth, columns(landed.Title))
	}
	figures := align(cells, 0, "  ")
	figuresWidth := 0
	for _, line := range figures {
		figuresWidth = max(figuresWidth, columns(line))
	}
	const shortestTitle = 16
	titleWidth = min(titleWidth, max(shortestTitle, p.width-p.indent()-figuresWidth-2))
	for i, landed := range p.Landed.Items {
		s.items = append(s.items, []string{p.row(summary.Green, landed.Name, padded(cutEnd(landed.Title, titleWidth), titleWidth)+"  "+figures[i])})
	}
	return s
}

func landedFigures(landed digest.Landed) []string {
	size, rounds := changeSize(landed.Added, landed.Removed), ""
	if !landed.Merged {
		size = faint.Paint("no merge")
	}
	if landed.Rounds > 0 {
		rounds = faint.Paint(plain.Count(landed.Rounds, "round"))
	}
	return []string{size, rounds, cost(landed.Spent)}
}

func (p *digestPage) unpushed() string {
	var parts []string
	for _, branch := range p.Unpushed {
		name := cutEnd(branch.Branch, p.width/4)
		if len(p.Scopes) > 1 {
			name = branch.Scope + "'s " + name
		}
		parts = append(parts, fmt.Sprintf("%s is %d ahead of %s", name, branch.Commits, branch.Upstream))
	}
	return strings.Join(parts, ", ")
}

func (p *digestPage) working() *section {
	s := &section{total: p.Working.Total, more: p.more(p.seeAll())}
	if s.total > 0 {
		s.heading = summary.Bold.Paint("Working")
	}
	for _, work := range p.Working.Items {
		s.items = append(s.items, p.workLines(work))
	}
	return s
}

func (p *digestPage) workLines(work digest.Work) []string {
	room := p.width - p.indent()
	if work.Command != "" {
		return append([]string{p.row(faint, work.Name, faint.Paint(work.Text))}, commandLines(work.Command, p.indent(), p.width)...)
	}
	if work.Words == "" {
		return []string{p.row(summary.Plain, work.Name, work.Text)}
	}
	const quotes = 2
	label := cutEnd(work.Text, room/2) + ": "
	beside := room - columns(label) - quotes
	if !work.Asks {
		return []string{p.row(summary.Plain, work.Name, label+faint.Paint(`"`+ending(work.Words, beside)+`"`))}
	}
	// A question is worth a second line.
	first, second := endingInTwo(work.Words, beside+1, room-1)
	if second == "" {
		return []string{p.row(summary.Bold, work.Name, label+summary.Bold.Paint(`"`+first+`"`))}
	}
	return []string{
		p.row(summary.Bold, work.Name, label+summary.Bold.Paint(`"`+first)),
		strings.Repeat(" ", p.indent()) + summary.Bold.Paint(second+`"`),
	}
}
