package brief

import (
	"slices"
	"strings"
	"unicode"

	"handoff/internal/platform/markdown"
	"handoff/internal/platform/plain"
)

// partNamed returns the part that a heading opens. With exact, nothing may follow the part's title.
func partNamed(heading string, exact bool) (Part, bool) {
	given := lettersOf(heading)
	for part := range UserInstructions + 1 {
		for _, title := range part.titles() {
			title = lettersOf(title)
			// A Chinese title is too short for one wrong character to count as a slip.
			isASCII := len(title) == len([]rune(title))
			isMistyped := isASCII && plain.Nearest(given, []string{title}) != ""
			isContinued := !exact && strings.HasPrefix(given, title)
			if given == title || isMistyped || isContinued {
				return part, true
			}
		}
	}
	return 0, false
}

// lettersOf returns the letters of a text, in lower case.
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
	hasUsual := slices.ContainsFunc(chapters(text), func(c chapter) bool {
		_, known := partNamed(c.title, false)
		return known
	})
	var out strings.Builder
	afterHeading := false
	for line := range parse(text).Lines() {
		bare := strings.TrimSpace(line.Text)
		isUnderline := afterHeading && len(bare) >= 3 && strings.Trim(bare, "=-") == ""
		isHeading := line.Block.Kind != markdown.FencedCode && opensPart(bare, hasUsual)
		switch {
		case isHeading:
			out.WriteString("## " + strings.TrimLeft(bare, "# ") + "\n")
		case !isUnderline:
			out.WriteString(line.Text)
		}
		afterHeading = isHeading
	}
	return out.String()
}

// opensPart reports whether a line is meant as the heading of a part. Models often write one in bold or as a bare label.
func opensPart(line string, hasUsual bool) bool {
	const longestHeading = 80
	if len(line) > longestHeading {
		return false
	}
	level := len(line) - len(strings.TrimLeft(line, "#"))
	isMinor := level == 0 || level > 2
	if isMinor && hasUsual {
		return false
	}
	_, known := partNamed(line, isMinor)
	return known
}
