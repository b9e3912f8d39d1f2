package decision

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
)

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

// decode reads a file as people save it. A carriage return inside a line is part of a value: the Node tool left it raw.
func decode(data []byte) string {
	if isUTF16(data) {
		return files.Text(data)
	}
	if bytes.Count(data, []byte("\n")) > 1 && bytes.Contains(data, []byte("\r")) {
		data = []byte(strings.NewReplacer("\r\n", "\n", "\r\\n", `\n`, "\r", " ").Replace(string(data)))
	}
	return files.Text(data)
}

// parse reads a decision file. Its name without the extension stands in for a missing id.
func parse(name string, data []byte) (Decision, error) {
	content := decode(data)
	if !utf8.ValidString(content) {
		return Decision{}, files.CheckUTF8(content)
	}
	fields, err := splitFields(content)
	if err != nil {
		return Decision{}, err
	}
	var d Decision
	texts := map[string]*string{"id": &d.ID, "title": &d.Title, "status": &d.Status, "date": &d.Date, "context": &d.Context,
		"decision": &d.Decision, "consequences": &d.Consequences, "supersedes": &d.Supersedes, "agent": &d.Agent}
	lists := map[string]*[]string{"alternatives": &d.Alternatives, "tags": &d.Tags}
	lines := map[string]int{}
	for _, f := range fields {
		lines[f.Key] = f.Line
		if f.Key == "supersedes" {
			d.Supersedes, err = supersededNames(f)
		} else if text, ok := texts[f.Key]; ok {
			*text, err = f.Text()
		} else if list, ok := lists[f.Key]; ok {
			*list, err = f.List()
		}
		if err != nil {
			return Decision{}, err
		}
	}
	wrong := func(key string, err error) (Decision, error) {
		return Decision{}, fmt.Errorf("line %d: %w", max(1, lines[key]), err)
	}
	known := slices.Concat(slices.Sorted(maps.Keys(texts)), slices.Sorted(maps.Keys(lists)))
	for _, f := range fields {
		if meant := meantKey(f.Key, known); meant != "" && lines[meant] == 0 {
			return wrong(f.Key, fmt.Errorf("%q is no key of a decision; did you mean %s?", f.Key, meant))
		}
	}
	for _, key := range []string{"title", "status", "date", "context"} {
		if strings.TrimSpace(*texts[key]) == "" {
			return wrong(key, fmt.Errorf("%s is missing or empty", key))
		}
	}
	d.ID, d.Decision, d.Tags = cmp.Or(strings.TrimSpace(d.ID), name), cmp.Or(d.Decision, d.Title), splitTags(d.Tags)
	if d.Supersedes == "null" || d.Supersedes == "~" {
		d.Supersedes = ""
	}
	if d.ID == "" || strings.ContainsFunc(d.ID, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("`|[]", r) }) {
		return wrong("id", fmt.Errorf("%q cannot be an id; use letters, digits and dashes", d.ID))
	}
	if d.Status, err = ParseStatus(d.Status); err != nil {
		return wrong("status", fmt.Errorf("%w; use accepted, proposed, superseded or deprecated", err))
	}
	if d.Date, err = parseDate(d.Date); err != nil {
		return wrong("date", err)
	}
	return d, nil
}

// supersededNames reads one name or a list of them.
func supersededNames(f field) (string, error) {
	names, err := f.List()
	return strings.Join(names, ", "), err
}

// meantKey returns the known key that an unknown one is a slip for, or "". Files may have keys of their own,
// so a short key counts only if it differs by a plural.
func meantKey(key string, known []string) string {
	const short = 6
	meant := plain.Nearest(key, known)
	if meant == key {
		return ""
	}
	if len(key) > short || key+"s" == meant || key == meant+"s" {
		return meant
	}
	return ""
}

func parseDate(text string) (string, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700",
		time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", "2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return t.UTC().Format(stamp), nil
		}
	}
	return "", fmt.Errorf("%q is not a date; write it as 2026-01-31", text)
}

// splitTags takes "a, b" for two tags, and drops blank and repeated ones.
func splitTags(given []string) (tags []string) {
	seen := map[string]bool{"": true}
	for tag := range strings.SplitSeq(strings.Join(given, ","), ",") {
		tag = strings.TrimSpace(tag)
		if folded := strings.ToLower(tag); !seen[folded] {
			tags, seen[folded] = append(tags, tag), true
		}
	}
	return tags
}

// encode writes YAML that the Node tool reads too: one value a line, and lists indented by two spaces.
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
	word := slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(value))
	if word || !unicode.IsLetter(first) || len(quoted) != len(value)+2 || strings.ContainsAny(value, ":#") || strings.HasSuffix(value, " ") {
		return quoted
	}
	return value
}

// markSuperseded changes the status and not another byte. Two worktrees so make the same edit, which git merges.
func markSuperseded(data []byte) ([]byte, error) {
	if isUTF16(data) {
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
