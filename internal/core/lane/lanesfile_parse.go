package lane

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"handoff/internal/platform/markdown"
)

// ListedLane is a section of LANES.md.
type ListedLane struct {
	Name string
	// Short is the name that the lane's branches carry.
	Short string
	// Status is in lower case, and empty if the section has none.
	Status string
	// Paths are the section's worktree paths. A sound section has one.
	Paths      []string
	Line       int
	StatusLine int
}

// lineProblem is a line that could not be understood.
type lineProblem struct {
	Line  int
	Cause string
}

// sectionLevel is the level of the headings that name lanes.
const sectionLevel = 3

// fieldPattern matches a field such as "- **Status** (a remark): value". Its groups are the key, the colon and the value.
var fieldPattern = sync.OnceValue(func() *regexp.Regexp {
	const bullet, key, remark = `(?:[-*+][\s\x{a0}]+)?`, `[*_]*(worktree path|short name|status)[*_]*`, `(?:\([^)]*\))?[*_]*`
	return regexp.MustCompile(`(?i)^` + bullet + key + `\s*` + remark + `\s*([:：]?)(?:\*\*|__)?(.*)$`)
})

// lanesParser collects the sections of a LANES.md.
type lanesParser struct {
	sections []*ListedLane
	byName   map[string]*ListedLane // Its keys are in lower case.
	current  *ListedLane            // It is nil outside a lane's section.
	problems []lineProblem
}

// parseLanesFile reads the lanes of a LANES.md, outside fenced examples and comments. The text has LF line endings.
func parseLanesFile(text string) ([]ListedLane, []lineProblem) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	}
	p := lanesParser{byName: map[string]*ListedLane{}}
	for line := range markdown.Parse(asMarkdown(lines)).Lines() {
		switch block := line.Block; {
		case block.Kind == markdown.FencedCode, block.Kind == markdown.Comment, block.Kind == markdown.Unparsed:
			if line.StartsBlock() {
				p.skip(block)
			}
		case block.Kind == markdown.Heading && !block.Underlined && block.IsTopLevel():
			p.readHeading(block)
		default:
			p.readField(lines[line.Number-1], line.Number)
		}
	}
	return p.lanes(), p.problems
}

// asMarkdown joins lines that have lost their indentation, which means nothing in LANES.md, into what their writer meant.
// A pasted no-break space counts as a space, and a tag such as <details> hides nothing after it.
func asMarkdown(lines []string) string {
	var source strings.Builder
	for _, line := range lines {
		if strings.HasPrefix(line, "<") && !strings.HasPrefix(line, "<!--") {
			source.WriteString(`\`)
		}
		source.WriteString(strings.ReplaceAll(line, "\u00a0", " "))
		source.WriteString("\n")
	}
	return source.String()
}

func (p *lanesParser) complain(line int, format string, args ...any) {
	p.problems = append(p.problems, lineProblem{line, fmt.Sprintf(format, args...)})
}

// skip reports a block that is left out if it takes the rest of the file with it.
func (p *lanesParser) skip(block markdown.Block) {
	if block.Kind == markdown.Unparsed {
		p.complain(block.FirstLine, "the file is too long, so the rest of it is left out")
	} else if block.Unclosed && block.IsTopLevel() {
		p.complain(block.FirstLine, "this block is never closed by %s, so the rest of the file is left out", cmp.Or(block.Fence, "-->"))
	}
}

// readHeading ends the current section, and begins or continues that of the lane which the heading names.
func (p *lanesParser) readHeading(heading markdown.Block) {
	if heading.Level > sectionLevel {
		return
	}
	p.current = nil
	name := firstWord(unquoted(heading.Text))
	isName := name != "" && name[0] != '-' && !strings.ContainsFunc(name, isIllegalInName)
	if heading.Level != sectionLevel || !isName {
		return
	}
	key := strings.ToLower(name)
	if p.byName[key] == nil {
		p.byName[key] = &ListedLane{Name: name, Line: heading.FirstLine}
		p.sections = append(p.sections, p.byName[key])
	}
	p.current = p.byName[key]
}

// readField takes a line in if it is one of a lane's fields.
func (p *lanesParser) readField(line string, number int) {
	match := fieldPattern().FindStringSubmatch(line)
	if match == nil {
		return
	}
	label, hasColon, value := match[1], match[2] != "", unquoted(match[3])
	if !hasColon && !strings.Contains(line, "**") {
		return // It is a sentence that begins with a field's name.
	}
	switch l, key := p.current, strings.ToLower(label); {
	case l == nil:
		if key == "worktree path" {
			p.complain(number, "this Worktree path is under no heading such as ### `name`")
		}
	case !hasColon:
		p.complain(number, "%s lacks its colon", label)
	case value == "":
		p.complain(number, "%s is empty", label)
	case key == "worktree path":
		l.Paths = append(l.Paths, value)
		if len(l.Paths) > 1 {
			p.complain(number, "lane %s has more than one Worktree path", l.Name)
		}
	case key == "short name":
		l.Short = cmp.Or(l.Short, firstWord(value))
	case l.StatusLine == 0:
		l.Status, l.StatusLine = strings.ToLower(firstWord(value)), number
	}
}

// lanes returns the sections that have a field. Any other section is prose.
func (p *lanesParser) lanes() []ListedLane {
	var lanes []ListedLane
	for _, l := range p.sections {
		if len(l.Paths) > 0 || l.StatusLine != 0 || l.Short != "" {
			l.Short = cmp.Or(l.Short, l.Name)
			lanes = append(lanes, *l)
		}
	}
	return lanes
}

// unquoted returns what stands in leading backticks or quotes, else all up to a comment.
func unquoted(value string) string {
	value = strings.TrimSpace(value)
	for _, pair := range [][2]string{{"`", "`"}, {`"`, `"`}, {"'", "'"}, {"“", "”"}} {
		if rest, ok := strings.CutPrefix(value, pair[0]); ok {
			inner, _, _ := strings.Cut(rest, pair[1])
			return strings.TrimSpace(inner)
		}
	}
	for _, comment := range []string{"<!--", " # ", "\t# "} {
		value, _, _ = strings.Cut(value, comment)
	}
	return strings.TrimSpace(value)
}

func firstWord(value string) string {
	if end := strings.IndexAny(value, " \t(,\u00a0"); end >= 0 {
		value = value[:end]
	}
	return strings.Trim(value, "*.:")
}

// withStatusClosed returns the file with the lane's status changed to closed, and every other byte as it was.
// It reports false if the lane has no status, or the file is not UTF-8.
func withStatusClosed(data []byte, l ListedLane) ([]byte, bool) {
	lines := strings.Split(string(data), "\n")
	if l.StatusLine == 0 || l.StatusLine > len(lines) || l.Status == "" {
		return nil, false
	}
	line := lines[l.StatusLine-1]
	status := regexp.QuoteMeta(strings.ToValidUTF8(l.Status, ""))
	word := regexp.MustCompile(`(?i)status.*?[:：].*?(` + status + `)`).FindStringSubmatchIndex(line)
	if word == nil {
		return nil, false
	}
	lines[l.StatusLine-1] = line[:word[2]] + statusClosed + line[word[3]:]
	return []byte(strings.Join(lines, "\n")), true
}
