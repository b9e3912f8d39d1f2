package brief

import (
	"strings"
	"unicode"

	"handoff/internal/platform/plain"
)

// partNamed returns the part that a heading opens. With exact, nothing may follow the part's title.
func partNamed(heading string, exact bool) (Part, bool) {
	title := lettersOf(heading)
	for p := range UserInstructions + 1 {
		for _, known := range p.titles() {
			known = lettersOf(known)
			mistyped := len(known) == len([]rune(known)) && plain.Nearest(title, []string{known}) != ""
			if title == known || mistyped {
				return p, true
			}
			if !exact && strings.HasPrefix(title, known) {
				return p, true
			}
		}
	}
	return 0, false
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// withUsualHeadings brings the headings of the parts to the second level, however the notes mark them. Where some part
// already has such a heading, a deeper one or a bold line belongs to that part.
func withUsualHeadings(text string) string {
	usual := false
	for _, c := range chapters(text) {
		if _, known := partNamed(c.title, false); known {
			usual = true
		}
	}
	var out strings.Builder
	var open fence
	promoted := false
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		underline := promoted && len(bare) >= 3 && strings.Trim(bare, "=-") == ""
		promoted = open == "" && opensPart(bare, usual)
		open.read(line)
		switch {
		case promoted:
			out.WriteString("## " + strings.TrimLeft(bare, "# ") + "\n")
		case !underline:
			out.WriteString(line)
		}
	}
	return out.String()
}

func opensPart(line string, usual bool) bool {
	const longestHeading = 80
	level := len(line) - len(strings.TrimLeft(line, "#"))
	deep := level == 0 || level > 2
	if len(line) > longestHeading {
		return false
	}
	if deep && usual {
		return false
	}
	_, known := partNamed(line, deep)
	return known
}
