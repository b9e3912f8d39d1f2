package plan

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/markdown"
)

const tabWidth = 4

// line is a line of a plan, without its ending.
type line struct {
	number int
	text   string
	indent int // This is the column of its first visible character.
	// isCode says that it lies in a code fence, where nothing has a meaning. continues is set on all but the fence's first line.
	isCode, continues bool
	unclosed          bool // Its fence is never closed.
}

func (l line) isBlank() bool { return strings.TrimSpace(l.text) == "" }

// splitLines returns the lines of a text, without those of comments.
func splitLines(text string) ([]line, error) {
	if len(text) > 2*MaxBytes {
		return nil, fault.Refuse("it is larger than the limit of 1 MiB").WithHint("move the details to files that it names")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text)
	written := strings.Split(text, "\n")
	if len(written) > maxLines {
		return nil, refuseAt(maxLines+1, "it has more than the limit of %d lines", maxLines).WithHint("split it into several plans")
	}
	// Markdown takes what is indented far for code, and people do not. So the blocks are found in a text with no indentation.
	flat := make([]string, len(written))
	for i, text := range written {
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return nil, refuseAt(i+1, "this is not UTF-8 text").WithHint("save it as UTF-8")
		}
		flat[i] = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	var lines []line
	for found := range markdown.Parse(strings.Join(flat, "\n") + "\n").Lines() {
		text, block := written[found.Number-1], found.Block
		l := line{number: found.Number, text: text, indent: indentOf(text)}
		switch block.Kind {
		case markdown.Unparsed:
			return nil, refuseAt(l.number, "it has too many paragraphs and lists").WithHint("split it into several plans")
		case markdown.FencedCode:
			l.isCode, l.continues, l.unclosed = true, !found.StartsBlock(), block.Unclosed
		case markdown.Comment:
			if block.Unclosed {
				return nil, refuseAt(l.number, "this comment is never closed, and would hide all that follows").WithHint("end it with -->")
			}
			if block.IsTopLevel() {
				continue
			}
		}
		lines = append(lines, l)
	}
	return lines, nil
}

func indentOf(text string) int {
	column := 0
	for _, r := range text {
		if !unicode.IsSpace(r) {
			break
		}
		column += widthAt(r, column)
	}
	return column
}

func widthAt(r rune, column int) int {
	if r == '\t' {
		return tabWidth - column%tabWidth
	}
	return 1
}

// dedent takes up to this many columns of indentation off a text.
func dedent(text string, columns int) string {
	column := 0
	for at, r := range text {
		if column >= columns || !unicode.IsSpace(r) {
			return text[at:]
		}
		column += widthAt(r, column)
	}
	return ""
}

func joinLines(lines []line, indent int) string {
	var out strings.Builder
	for _, l := range lines {
		out.WriteString(strings.TrimRightFunc(dedent(l.text, indent), unicode.IsSpace))
		out.WriteByte('\n')
	}
	return strings.Trim(out.String(), "\n")
}

// marker is what a line begins with.
type marker struct {
	isBullet, isBox bool
	tick            string // This is what stands in the box.
	rest            string
}

var (
	// boxPattern has the groups bullet, tick and rest. A bracket that another one follows is a link.
	boxPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([-*+•–]|\d{1,9}[.)])?[\s\p{Zs}]*\[[\s\p{Zs}]*([xX✓✔✅~/>?!*-]?)\x{fe0f}?[\s\p{Zs}]*\]($|[^(\[:].*)`)
	})
	bulletPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[-*+•–]|\d{1,9}[.)])[\s\p{Zs}]+(.*)`) })
)

func (l line) marker() marker {
	if l.isCode {
		return marker{}
	}
	text := strings.TrimSpace(l.text)
	if found := boxPattern().FindStringSubmatch(text); found != nil {
		return marker{isBullet: true, isBox: true, tick: found[2], rest: strings.TrimSpace(found[3])}
	}
	isRule := strings.Trim(text, "-* ") == ""
	if found := bulletPattern().FindStringSubmatch(text); found != nil && !isRule {
		return marker{isBullet: true, rest: found[1]}
	}
	return marker{}
}

// group is the lines of one item.
type group struct {
	first  line
	title  string
	ticked bool
	rest   []line
}

// takes reports whether a line that follows the group's last belongs to it.
func (g *group) takes(l line) bool {
	switch {
	case l.isBlank(), l.continues:
		return true
	case l.marker().isBullet:
		// A single space is a slip of the hand, or lines up 9 with 10.
		return l.indent >= g.first.indent+2
	case l.indent > g.first.indent:
		return true
	}
	// A field that was not indented would otherwise be lost in the prose.
	followsDirectly := len(g.rest) == 0 || !g.rest[len(g.rest)-1].isBlank()
	_, isField := fieldOn(l)
	return followsDirectly && isField
}

// groupLines divides the lines into items and prose. Where no line has a box, every outermost bullet is an item.
func groupLines(lines []line) (groups []group, prose []line, err error) {
	hasBoxes := slices.ContainsFunc(lines, func(l line) bool { return l.marker().isBox })
	inItem, fenceLine := false, 0
	for _, l := range lines {
		if l.isCode && !l.continues {
			fenceLine = l.number
		}
		if l.unclosed && boxPattern().MatchString(strings.TrimSpace(l.text)) {
			return nil, nil, refuseAt(fenceLine, "this code fence is never closed, and would hide the task on line %d", l.number).
				WithHint("end it with a line like the one that opens it")
		}
		if inItem && groups[len(groups)-1].takes(l) {
			last := &groups[len(groups)-1]
			last.rest = append(last.rest, l)
			continue
		}
		m := l.marker()
		if inItem && !m.isBox {
			prose = append(prose, line{number: l.number})
		}
		inItem = m.isBox
		if !hasBoxes {
			inItem = m.isBullet
		}
		if !inItem {
			prose = append(prose, l)
			continue
		}
		if strings.ContainsAny(m.tick, "~/>?!*-") {
			return nil, nil, refuseAt(l.number, "the box [%s] is neither empty nor ticked", m.tick).WithHint("write [ ] to have it done, or [x] to skip it")
		}
		groups = append(groups, group{first: l, title: m.rest, ticked: m.tick != ""})
	}
	return groups, prose, nil
}
