package decision

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// encode writes YAML that handoff-cli reads too: one value a line, and lists indented by two spaces.
func encode(d Decision) []byte {
	var b bytes.Buffer
	text := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s: %s\n", key, scalar(value))
		}
	}
	list := func(key string, items []string) {
		if len(items) > 0 {
			b.WriteString(key + ":\n")
		}
		for _, item := range items {
			fmt.Fprintf(&b, "  - %s\n", scalar(item))
		}
	}
	text("id", d.ID)
	text("title", d.Title)
	text("status", d.Status)
	text("date", d.Date)
	text("context", d.Context)
	text("decision", d.Decision)
	list("alternatives", d.Alternatives)
	text("consequences", d.Consequences)
	list("tags", d.Tags)
	text("supersedes", d.Supersedes)
	text("agent", d.Agent)
	return b.Bytes()
}

// scalar leaves a value bare only if every YAML reader takes it for that same text.
func scalar(value string) string {
	first, _ := utf8.DecodeRuneInString(value)
	quoted := strconv.Quote(value)
	isKeyword := slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(value))
	needsEscapes := len(quoted) != len(value)+len(`""`)
	hasSyntax := !unicode.IsLetter(first) || strings.ContainsAny(value, ":#") || strings.HasSuffix(value, " ")
	if isKeyword || needsEscapes || hasSyntax {
		return quoted
	}
	return value
}

// markSuperseded changes the status and not another byte. Two worktrees so make the same edit, which git merges.
func markSuperseded(data []byte) ([]byte, error) {
	if hasUTF16Mark(data) {
		return nil, errors.New("it is saved as UTF-16")
	}
	want, err := parse("x", data)
	if err != nil {
		return nil, err
	}
	want.Status = Superseded
	status := regexp.MustCompile(`(?i)status["' \t]*:[\s"'|>-]*(accepted|proposed|deprecated|superseded)`)
	// The word may also stand in a comment or in another value: the right edit changes nothing else.
	for _, m := range status.FindAllSubmatchIndex(data, -1) {
		edited := slices.Concat(data[:m[2]], []byte(Superseded), data[m[3]:])
		if got, err := parse("x", edited); err == nil && bytes.Equal(encode(got), encode(want)) {
			return edited, nil
		}
	}
	return nil, errors.New("its status is not on one line with its key")
}

// hasUTF16Mark reports whether data starts with the byte order mark of UTF-16.
func hasUTF16Mark(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}
