package brief

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Schema is the JSON Schema of HANDOFF.md's frontmatter.
//
//go:embed schema.json
var Schema string

// Finding is one thing that is wrong with a brief.
type Finding struct {
	Field string `json:"field"`
	Line  int    `json:"line"`
	Text  string `json:"message"`
}

// Report is what Validate found.
type Report struct {
	Errors   []Finding `json:"errors"`
	Warnings []Finding `json:"warnings"`
}

const staleAfter = 48 * time.Hour

// Validate checks the frontmatter of a HANDOFF.md, which files.Text has decoded.
func Validate(text string, now time.Time) Report {
	r := Report{Errors: []Finding{}, Warnings: []Finding{}}
	top := r.frontmatter(text)
	if top == nil {
		return r
	}
	r.checkVersion(top)
	r.required(top, "session_id")
	r.required(top, "working_dir")
	r.checkCreatedAt(top, now)
	r.checkChanges(top)
	r.checkCompression(top)
	return r
}

func (r *Report) checkVersion(top *yaml.Node) {
	version := r.required(top, "handoff_version")
	if version != nil && !regexp.MustCompile(`^\d+\.\d+(\.\d+)?$`).MatchString(version.Value) {
		r.fail("handoff_version", version.Line, "must be a version such as 2.0")
	}
}

func (r *Report) checkCreatedAt(top *yaml.Node, now time.Time) {
	node := r.required(top, "created_at")
	if node == nil {
		return
	}
	created, ok := parseTime(node.Value)
	if !ok {
		r.fail("created_at", node.Line, "must be a time such as 2026-01-02T03:04:05Z")
	} else if now.Sub(created) > staleAfter {
		r.warn("created_at", node.Line, "the session began over 48 hours ago")
	}
}

func (r *Report) checkChanges(top *yaml.Node) {
	changes := child(top, "changes")
	if changes == nil || changes.Kind != yaml.MappingNode {
		r.fail("changes", top.Line, "must hold modified, added and deleted")
		return
	}
	modified := r.number(changes, "changes.modified")
	added := r.number(changes, "changes.added")
	deleted := r.number(changes, "changes.deleted")
	if modified == 0 && added == 0 && deleted == 0 {
		r.warn("changes", changes.Line, "no file has changed")
	}
}

func (r *Report) checkCompression(top *yaml.Node) {
	compression := child(top, "compression")
	if compression == nil || child(compression, "token_budget") == nil {
		return
	}
	budget := r.number(compression, "compression.token_budget")
	if budget == 0 {
		r.fail("compression.token_budget", child(compression, "token_budget").Line, "must be above 0")
	}
	used := child(compression, "tokens_used")
	if budget <= 0 || used == nil {
		return
	}
	if r.number(compression, "compression.tokens_used") > budget {
		r.warn("compression.tokens_used", used.Line, "is above the budget")
	}
}

func (r *Report) fail(field string, line int, text string) {
	r.Errors = append(r.Errors, Finding{field, line, text})
}

func (r *Report) warn(field string, line int, text string) {
	r.Warnings = append(r.Warnings, Finding{field, line, text})
}

// frontmatter returns the mapping at the top of the text, or nil after reporting why there is none.
func (r *Report) frontmatter(text string) *yaml.Node {
	lines := strings.Split(text, "\n")
	isRule := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || !isRule(lines[start]) {
		r.fail("frontmatter", 1, "the file must begin with ---")
		return nil
	}
	length := slices.IndexFunc(lines[start+1:], isRule)
	if length < 0 {
		r.fail("frontmatter", start+1, "no second --- closes it")
		return nil
	}
	// Blank lines in place of what precedes keep YAML's line numbers those of the file.
	source := strings.Repeat("\n", start+1) + strings.Join(lines[start+1:start+1+length], "\n")
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(source), &doc); err != nil {
		line, cause := splitYAMLError(err, start+1)
		r.fail("frontmatter", line, cause)
		return nil
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		r.fail("frontmatter", start+1, "holds no fields")
		return nil
	}
	return doc.Content[0]
}

// splitYAMLError returns the line that an error of the YAML parser names, or else fallback, and its cause.
func splitYAMLError(yamlErr error, fallback int) (line int, cause string) {
	cause = strings.TrimPrefix(yamlErr.Error(), "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err != nil {
		return fallback, cause
	}
	_, cause, _ = strings.Cut(cause, ": ")
	return line, cause
}

// child returns the value of a key in a mapping, or nil.
func child(parent *yaml.Node, key string) *yaml.Node {
	for i := 0; parent.Kind == yaml.MappingNode && i+1 < len(parent.Content); i += 2 {
		if parent.Content[i].Value == key {
			return parent.Content[i+1]
		}
	}
	return nil
}

// required returns the value of a field, or nil after reporting that it is missing or empty.
func (r *Report) required(parent *yaml.Node, field string) *yaml.Node {
	n := child(parent, field)
	switch {
	case n == nil:
		r.fail(field, parent.Line, "is missing")
	case strings.TrimSpace(n.Value) == "" || n.Tag == "!!null":
		r.fail(field, n.Line, "is empty")
	default:
		return n
	}
	return nil
}

// number returns the count in a field such as changes.added, or -1 after reporting that it holds none.
func (r *Report) number(parent *yaml.Node, field string) int {
	var value int
	_, key, _ := strings.Cut(field, ".")
	n := child(parent, key)
	switch {
	case n == nil:
		r.fail(field, parent.Line, "is missing")
	case n.Tag != "!!int" || n.Decode(&value) != nil || value < 0:
		r.fail(field, n.Line, "must be a whole number, 0 or more, without quotes")
	default:
		return value
	}
	return -1
}

func parseTime(text string) (time.Time, bool) {
	layouts := []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// RecordedPosition returns the branch and commit that a HANDOFF.md was written at. Either may be empty.
func RecordedPosition(text string) (branch, commit string) {
	all := chapters(text)
	at := slices.IndexFunc(all, func(c chapter) bool { return c.title == "Session Info" })
	if at < 0 {
		return "", ""
	}
	for line := range strings.Lines(all[at].text) {
		if value, ok := strings.CutPrefix(line, branchLabel+"`"); ok {
			branch = strings.Trim(value, "` \n")
		} else if value, ok := strings.CutPrefix(line, commitLabel+"`"); ok {
			commit = strings.Trim(value, "` \n")
		}
	}
	if !isHex(commit) {
		commit = ""
	}
	return branch, commit
}

// isHex reports whether a text holds nothing but the digits of a git id.
func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }
