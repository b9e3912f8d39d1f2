package brief

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"
)

const oldDocument = "---\nname: session_handoff\n---\n# Session Handoff — 2026-03-01\n\n## Starting Prompt\n这是 S11。\n```sh\n## Task State\n```\n" +
	"## 参考文档\nREADME\n## 任务状态\nhalf done\n## Key Context (compact-loss protection)\ncents\n## User Instructions\nNo additional instructions.\n"

func TestReadParts(t *testing.T) {
	want := Parts{Number: 11, Text: [4]string{"这是 S11。\n```sh\n## Task State\n```\n\n### 参考文档\n\nREADME", "half done", "cents", ""}}
	for _, text := range []string{oldDocument, "\ufeff" + strings.ReplaceAll(oldDocument, "\n", "\r\n"), strings.ReplaceAll(oldDocument, "---\n", "--- \t\n")} {
		if got := ReadParts([]byte(text)); got != want {
			t.Errorf("got %+v", got)
		}
	}
}

func titlesOf(document string) (titles []string) {
	for _, c := range chapters(document)[1:] {
		titles = append(titles, c.title)
	}
	return titles
}

// Whatever the notes hold, the document has its four parts and no other.
func FuzzNotes(f *testing.F) {
	for _, seed := range []string{oldDocument, "```\nopen", "# One\n  ## Two\n~~~~\n~~~", "---\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, notes string) {
		doc := Document{Brief: &Brief{}, Opening: "Go on.", Passages: []Passage{{Text: Clean(notes)}}}
		for part, text := range ReadParts([]byte(notes)).Text {
			doc.Passages = append(doc.Passages, Passage{Part: Part(part), Text: Clean(text), Intent: true})
		}
		w, err := doc.Write(600)
		if got := titlesOf(w.Text); err != nil || !slices.Equal(got, []string{"Starting Prompt", "Task State", "Key Context", "User Instructions"}) {
			t.Errorf("the parts are %q: %v", got, err)
		}
	})
}

func TestADocumentKeepsToItsBudget(t *testing.T) {
	b := &Brief{Decisions: []Decision{{ID: "d1", Markdown: "### Keep cents"}}}
	for i := range 60 {
		b.Files = append(b.Files, File{Path: fmt.Sprintf("pkg%d/f%d.go", i%4, i), Type: Modified, Symbols: []Symbol{{"Total", "changed"}},
			Hunks: []string{strings.Repeat("+x := compute(1, 2)\n", 30)}, HunkCount: 1})
	}
	doc := Document{Brief: b, Opening: "Go on.", Uncut: "/uncut.md", Passages: []Passage{
		{Title: "Task", Text: strings.Repeat("修复购物车的舍入错误。\n", 120) + "The last step", Intent: true},
		{Part: TaskState, Title: "Output", Text: strings.Repeat("line of a log\n", 3000), Verbatim: true, KeepEnd: true, Limit: 1000},
	}}
	for _, budget := range []int{500, 1000, 4000, 20000} {
		w, err := doc.Write(budget)
		if n, _ := codec.NewO200kBase().Count(w.Text); err != nil || n > budget || n != w.Tokens {
			t.Errorf("%d tokens for a budget of %d: %v", n, budget, err)
		}
		want := []string{"修复", "60 ", "/uncut.md"}
		if budget >= 4000 {
			want = append(want, "The last step", "`pkg3/f59.go`** -- changed `Total`", "Keep cents")
		}
		for _, text := range want {
			if !strings.Contains(w.Text, text) {
				t.Errorf("at %d tokens it lacks %q:\n%s", budget, text, w.Text)
			}
		}
		if !strings.Contains(w.Uncut, doc.Passages[0].Text) {
			t.Error("what was cut is lost")
		}
	}
	if _, err := doc.Write(20); err == nil {
		t.Error("a budget below the header was accepted")
	}
}
