package decision

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
)

// decode reads a file as people save it. Where lines end in LF, a lone carriage return is part of a value,
// since handoff-cli wrote it unescaped.
func decode(data []byte) string {
	text := string(files.Decode(data))
	if strings.Count(text, "\n") > 1 && strings.Contains(text, "\r") {
		return strings.NewReplacer("\r\n", "\n", "\r\\n", `\n`, "\r", " ").Replace(text)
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
	for _, f := range fields {
		if err := d.set(f); err != nil {
			return Decision{}, err
		}
	}
	if err := checkKeys(fields); err != nil {
		return Decision{}, err
	}
	if key, err := d.normalize(name); err != nil {
		return Decision{}, fmt.Errorf("line %d: %w", max(1, lineOfKey(fields, key)), err)
	}
	return d, nil
}

// set takes over the value of a field. It ignores an unknown key, since files may have keys of their own.
func (d *Decision) set(f field) error {
	var err error
	switch f.key {
	case "id":
		d.ID, err = f.text()
	case "title":
		d.Title, err = f.text()
	case "status":
		d.Status, err = f.text()
	case "date":
		d.Date, err = f.text()
	case "context":
		d.Context, err = f.text()
	case "decision":
		d.Decision, err = f.text()
	case "consequences":
		d.Consequences, err = f.text()
	case "agent":
		d.Agent, err = f.text()
	case "alternatives":
		d.Alternatives, err = f.list()
	case "tags":
		d.Tags, err = f.list()
	case "supersedes":
		var names []string
		names, err = f.list()
		d.Supersedes = strings.Join(names, ", ")
	}
	return err
}

// checkKeys refuses a key that looks like a slip for one that the file lacks.
func checkKeys(fields []field) error {
	known := []string{"agent", "consequences", "context", "date", "decision", "id", "status", "supersedes", "title", "alternatives", "tags"}
	for _, f := range fields {
		if meant := meantKey(f.key, known); meant != "" && lineOfKey(fields, meant) == 0 {
			return fmt.Errorf("line %d: %q is no key of a decision; did you mean %s?", f.line, f.key, meant)
		}
	}
	return nil
}

// normalize fills in the defaults of a decision that was read from a file, and gives its status and date one spelling.
// With an error it returns the key whose value is wrong.
func (d *Decision) normalize(fileName string) (wrongKey string, err error) {
	required := []struct{ key, value string }{{"title", d.Title}, {"status", d.Status}, {"date", d.Date}, {"context", d.Context}}
	for _, r := range required {
		if strings.TrimSpace(r.value) == "" {
			return r.key, fmt.Errorf("%s is missing or empty", r.key)
		}
	}
	d.ID = cmp.Or(strings.TrimSpace(d.ID), fileName)
	d.Decision = cmp.Or(d.Decision, d.Title)
	d.Tags = splitTags(d.Tags)
	if isNull(d.Supersedes) {
		d.Supersedes = ""
	}
	breaksMarkdown := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("`|[]", r) }
	if d.ID == "" || strings.ContainsFunc(d.ID, breaksMarkdown) {
		return "id", fmt.Errorf("%q cannot be an id; use letters, digits and dashes", d.ID)
	}
	if d.Status, err = ParseStatus(d.Status); err != nil {
		return "status", fmt.Errorf("%w; use accepted, proposed, superseded or deprecated", err)
	}
	if d.Date, err = parseDate(d.Date); err != nil {
		return "date", err
	}
	return "", nil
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
	layouts := []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05",
		"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", time.DateTime,
		"2006-01-02T15:04", "2006-01-02 15:04",
		"2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006",
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return t.UTC().Format(dateLayout), nil
		}
	}
	return "", fmt.Errorf("%q is not a date; write it as 2026-01-31", text)
}

// splitTags takes "a, b" for two tags, and drops blank and repeated ones.
func splitTags(given []string) []string {
	var tags []string
	seen := map[string]bool{"": true}
	for tag := range strings.SplitSeq(strings.Join(given, ","), ",") {
		tag = strings.TrimSpace(tag)
		if folded := strings.ToLower(tag); !seen[folded] {
			tags = append(tags, tag)
			seen[folded] = true
		}
	}
	return tags
}
