package taskpull

import (
	"cmp"
	"fmt"
	"strings"

	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/github"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
)

// GitHub takes a title of 256 characters and a description of 65,536. A description has four parts.
const (
	maxTitle = 250
	maxPart  = 12_000
)

// describe writes a pull request's description. People's and agents' texts are code blocks in it,
// so they mention nobody, close no issue and load no image.
func describe(t *task.Task) string {
	begin, end := marks(t)
	parts := []string{begin}
	if issue, found := closes(t); found {
		parts = append(parts, "Closes "+issue)
	}
	section := func(heading, text string) {
		if strings.TrimSpace(text) != "" {
			parts = append(parts, "### "+heading, head(prefixLines("    ", clean(text)), maxPart))
		}
	}
	section("Task", t.Title+"\n\n"+t.Body)
	section("Report", t.Report)
	section("Gate, on "+lane.ShortCommit(t.Checked.Commit), cmp.Or(t.Checked.Gate, "None was run."))
	section("Verdict", verdict(t.Approval))
	return strings.Join(append(parts, end), "\n\n")
}

// redescribe replaces our part of a description, and keeps what people wrote around it. If they removed a mark, it is theirs.
func redescribe(body string, t *task.Task) string {
	begin, end := marks(t)
	from, to := strings.Index(body, begin), strings.LastIndex(body, end)
	if from < 0 || to < from {
		return body
	}
	return body[:from] + describe(t) + body[to+len(end):]
}

func marks(t *task.Task) (begin, end string) {
	return "<!-- handoff task " + t.ID + " -->", "<!-- end of handoff task " + t.ID + " -->"
}

// closes returns the task's issue as OWNER/NAME#NUMBER, which GitHub understands from any repository.
func closes(t *task.Task) (issue string, found bool) {
	url, found := strings.CutPrefix(t.Origin, originPrefix)
	repository, err := github.RepositoryAt("", url)
	if !found || err != nil {
		return "", false
	}
	return fmt.Sprintf("%s/%s#%s", repository.Owner, repository.Name, t.Issue), true
}

func verdict(approval task.Approval) string {
	var lines []string
	if approval.Reviewer != "" {
		lines = append(lines, "Approved by "+approval.Reviewer+".", approval.Text)
	}
	if approval.Person {
		lines = append(lines, "Approved by the person who started the task.")
	}
	return cmp.Or(strings.Join(lines, "\n"), "Nobody has reviewed it.")
}

// clean clears a text of secrets and control characters. It comes before any cut, since half a secret has no known shape.
func clean(text string) string {
	return strings.TrimSpace(redact.Plain(text))
}

func oneLine(text string, limit int) string { return plain.Line(clean(text), limit) }

func prefixLines(prefix, text string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

// head keeps the first bytes of a long text, and tail the last.
func head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.TrimRight(strings.ToValidUTF8(text[:limit], ""), " \t\n") + " [cut here]"
}

func tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return "[cut here] " + strings.ToValidUTF8(text[len(text)-limit:], "")
}
