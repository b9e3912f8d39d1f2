package brief

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"handoff/internal/platform/files"
)

// Part is one of the four parts of a session document.
type Part int

// The parts, in their order.
const (
	StartingPrompt Part = iota
	TaskState
	KeyContext
	UserInstructions
)

// noInstructions stands under an empty User Instructions.
const noInstructions = "No additional instructions."

// titles lists the headings that a part has had. The first is the one we write.
func (p Part) titles() []string {
	return [][]string{
		{"Starting Prompt", "起始提示", "启动提示", "开场提示", "起始 Prompt", "启动 Prompt"},
		{"Task State", "任务状态"},
		{"Key Context", "关键上下文"},
		{"User Instructions", "用户指令", "用户指示"},
	}[p]
}

// Parts is a session document as it was read, or the notes for one.
type Parts struct {
	Text [UserInstructions + 1]string
	// Number is that of the session that it was written for, or 0.
	Number int
}

var (
	frontMatter   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\A\s*---[ \t]*\n\w+:.*?\n---[ \t]*\n`) })
	sessionNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bS(\d{1,6})\b`) })
)

// ReadParts splits a document or notes into the parts. It is lenient, since models write these files.
// What comes before any known heading is the Starting Prompt.
func ReadParts(data []byte) Parts {
	var parts Parts
	text := strings.TrimSpace(frontMatter().ReplaceAllString(files.Text(data), ""))
	if title, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(strings.ToLower(title), "# session handoff") {
		text = rest
	}
	at := StartingPrompt
	for _, c := range chapters(withUsualHeadings(text)) {
		if p, known := partNamed(c.title, false); known {
			at, c.title = p, ""
		}
		parts.Text[at] = strings.TrimSpace(parts.Text[at] + after("\n\n### ", c.title) + after("\n\n", c.text))
	}
	if parts.Text[UserInstructions] == noInstructions {
		parts.Text[UserInstructions] = ""
	}
	if m := sessionNumber().FindStringSubmatch(parts.Text[StartingPrompt]); m != nil {
		parts.Number, _ = strconv.Atoi(m[1])
	}
	return parts
}
