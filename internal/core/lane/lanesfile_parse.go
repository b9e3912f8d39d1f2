package lane

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ListedLane is a section of Mercury's LANES.md.
type ListedLane struct {
	Name       string
	Short      string   // the name in its branches
	Status     string   // in lower case; empty if it has none
	Paths      []string // as written; a sound section has one
	Line       int
	StatusLine int
}

// lineProblem is a line that could not be understood.
type lineProblem struct {
	Line  int
	Cause string
}

var (
	laneHeading = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(#{1,6})(?:[\s\x{a0}]+(.*))?$`) })
	laneBullet  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:[-*+][\s\x{a0}]+)?[*_]*(worktree path|short name|status)[*_]*\s*(?:\([^)]*\))?[*_]*\s*([:：]?)(?:\*\*|__)?(.*)$`)
	})
)

// parseLanesFile reads the lanes of a LANES.md, outside fenced examples and comments. The text has LF line endings.
func parseLanesFile(text string) (lanes []ListedLane, problems []lineProblem) {
	var hidden hiding
	at, known := -1, map[string]int{}
	complain := func(line int, format string, args ...any) {
		problems = append(problems, lineProblem{line, fmt.Sprintf(format, args...)})
	}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if hidden.hides(line, i+1) {
			continue
		}
		if heading := laneHeading().FindStringSubmatch(line); heading != nil && len(heading[1]) <= 3 {
			at = -1
			if name := laneName(heading[2]); len(heading[1]) == 3 && name != "" {
				key := strings.ToLower(name)
				if _, ok := known[key]; !ok {
					known[key], lanes = len(lanes), append(lanes, ListedLane{Name: name, Line: i + 1})
				}
				at = known[key]
			}
			continue
		}
		bullet := laneBullet().FindStringSubmatch(line)
		if bullet == nil || bullet[2] == "" && !strings.Contains(line, "**") {
			continue
		}
		key, value := strings.ToLower(bullet[1]), unquoted(bullet[3])
		switch {
		case at < 0 && key == "worktree path":
			complain(i+1, "this Worktree path is under no heading such as ### `name`")
		case at < 0:
		case bullet[2] == "":
			complain(i+1, "%s lacks its colon", bullet[1])
		case value == "":
			complain(i+1, "%s is empty", bullet[1])
		case key == "worktree path":
			if lanes[at].Paths = append(lanes[at].Paths, value); len(lanes[at].Paths) > 1 {
				complain(i+1, "lane %s has more than one Worktree path", lanes[at].Name)
			}
		case key == "short name":
			lanes[at].Short = cmp.Or(lanes[at].Short, firstWord(value))
		case lanes[at].StatusLine == 0:
			lanes[at].Status, lanes[at].StatusLine = strings.ToLower(firstWord(value)), i+1
		}
	}
	if hidden.end != "" {
		complain(hidden.since, "this block is never closed by %s, so the rest of the file is left out", hidden.end)
	}
	// A bare heading with no bullet of a lane is prose.
	lanes = slices.DeleteFunc(lanes, func(l ListedLane) bool { return len(l.Paths) == 0 && l.StatusLine == 0 && l.Short == "" })
	for i := range lanes {
		lanes[i].Short = cmp.Or(lanes[i].Short, lanes[i].Name)
	}
	return lanes, problems
}

// hiding follows fences and HTML comments.
type hiding struct {
	end   string
	since int
}

func (h *hiding) hides(line string, n int) bool {
	switch {
	case h.end == "-->":
		if strings.Contains(line, h.end) {
			h.end = ""
		}
	case h.end != "":
		if strings.HasPrefix(line, h.end) && strings.Trim(line, h.end[:1]) == "" {
			h.end = ""
		}
	case strings.HasPrefix(line, "<!--") && !strings.Contains(line, "-->"):
		h.end, h.since = "-->", n
	case strings.HasPrefix(line, "~~~"), strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`"):
		h.end, h.since = line[:len(line)-len(strings.TrimLeft(line, line[:1]))], n
	default:
		return false
	}
	return true
}

func laneName(heading string) string {
	name := firstWord(unquoted(heading))
	if strings.HasPrefix(name, "-") || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
		return ""
	}
	return name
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
// It returns false if the lane has no status, or the file is not UTF-8.
func withStatusClosed(data []byte, l ListedLane) ([]byte, bool) {
	lines := strings.Split(string(data), "\n")
	if l.StatusLine == 0 || l.StatusLine > len(lines) || l.Status == "" {
		return nil, false
	}
	line := lines[l.StatusLine-1]
	word := regexp.MustCompile(`(?i)status.*?[:：].*?(` + regexp.QuoteMeta(strings.ToValidUTF8(l.Status, "")) + `)`).FindStringSubmatchIndex(line)
	if word == nil {
		return nil, false
	}
	lines[l.StatusLine-1] = line[:word[2]] + "closed" + line[word[3]:]
	return []byte(strings.Join(lines, "\n")), true
}
