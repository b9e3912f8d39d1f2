package plan

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"handoff/internal/rig/fixture"
)

const coupons = `# Coupons

Prices stay in cents.

- [ ] Add the coupon table (id: table)
- [ ] Add the coupon form (after: table)
  Reuse the address form's validation.
  check: go test ./coupon -run TestForm
  client: claude --model opus
`

func couponPlan() Plan {
	return Plan{Prose: "# Coupons\n\nPrices stay in cents.", Items: []Item{
		{Line: 5, Title: "Add the coupon table", ID: "table"},
		{Line: 6, Title: "Add the coupon form", Body: "Reuse the address form's validation.", After: []Reference{{"table", 6}},
			Check: "go test ./coupon -run TestForm", Client: "claude --model opus"},
	}}
}

func TestAPlanReadsTheSameHoweverItIsWrittenAndSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(coupons, "\n", "\r\n"))
	fixture.Must(t, err)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(coupons) }
	for name, text := range map[string]string{
		"clean": coupons, "UTF-16": utf16, "BOM": "\ufeff" + coupons, "CRLF": with("\n", "\r\n"), "CR": with("\n", "\r"),
		"no last newline": strings.TrimSpace(coupons), "trailing spaces": with("\n", "  \n"),
		"stars": with("- [", "* ["), "numbers": with("- [", "10. ["), "brackets": with("- [", "1) ["), "no bullet": with("- [", "["),
		"tabs": with("\n  ", "\n\t", "- [ ] ", "-\t[ ]\t"), "tight": with("- [ ] ", "-[]"), "no boxes": with("- [ ] ", "1. "),
		"indented as code": with("\n- ", "\n        - ", "\n  ", "\n          "), "one space": with("- [ ] Add the coupon form", " - [ ] Add the coupon form"),
		"no-break spaces":     with("[ ] ", "[\u00a0]\u00a0", "\n  ", "\n\u00a0\u00a0"),
		"fields as bullets":   with("  check: go test ./coupon -run TestForm", "  - **Check:** `go test ./coupon -run TestForm`", "  client", "  - client"),
		"fields not indented": with("  check", "check", "  client", "client"),
	} {
		path := filepath.Join(t.TempDir(), "PLAN.md")
		fixture.Write(t, path, text)
		read, err := ReadFile(path)
		fixture.Must(t, err)
		if got, err := Parse(read); err != nil || !reflect.DeepEqual(got, couponPlan()) {
			t.Errorf("%s: read as %+v, %v", name, got, err)
		}
	}
}

func TestWhatIsATaskAndWhatIsNot(t *testing.T) {
	p, err := Parse(strings.Join([]string{
		"- a note", "- [x](https://example.com) a link", "```", "- [ ] in a fence", "```", "<!--", "- [ ] in a comment", "-->", "> - [ ] quoted",
		"- [X] Finished (id: old, after: gone)", "- [ ] Call find(id: 3) and `x (id: 4)` (really)", "  - [ ] a step (id: step)", "", "      ```sh",
		"  check: in a fence", "- [ ] in a fence", "      ```", "## Later", "- Group", "    - [ ] Last (id: z; after: old and y) (check: test $(ls) = a)",
	}, "\n"))
	fixture.Must(t, err)
	if len(p.Items) != 3 || !p.Items[0].Ticked || p.Items[0].ID != "old" {
		t.Fatalf("the items are %+v", p.Items)
	}
	if got := p.Items[1]; got.Title != "Call find(id: 3) and `x (id: 4)` (really)" || got.ID+got.Check != "" || !strings.HasPrefix(got.Body, "- [ ] a step") {
		t.Errorf("the second item is %+v", got)
	}
	want := Item{Line: 20, Title: "Last", ID: "z", After: []Reference{{"old", 20}, {"y", 20}}, Check: "test $(ls) = a"}
	if !reflect.DeepEqual(p.Items[2], want) {
		t.Errorf("the last item is %+v", p.Items[2])
	}
	if !strings.Contains(p.Prose, "## Later") || strings.Contains(p.Prose, "comment") {
		t.Errorf("the prose is %q", p.Prose)
	}
}

func TestAMistakeIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"- [ ] A (id: a, after: c)\n- [ ] B (id: b, after: a)\n- [ ] C (id: c)\n  after: B": "line 2: this makes a cycle, in which no task could start: b after a after c after b",
		"- [ ] A (id: a, after: a)":                      "line 1: this makes a cycle",
		"- [ ] A (id: a)\n\n- [ ] B (after: earlier, x)": `line 3: it comes after "x"`,
		"- [x] A (id: a)\n- [ ] B (id: A)":               "line 2: the id A is already that of line 1",
		"- [ ] A (id: two words)":                        "line 1: \"two words\" cannot be an id",
		"- [ ] A\n- [ ]":                                 "line 2: the task has no text",
		"- [ ] A\n  check:":                              "line 2: nothing follows",
		"- [ ] A (afetr: b)":                             `line 1: "afetr:" is no field`,
		"- [ ] A\n  depends on: b":                       `line 2: "depends on:" is no field`,
		"- [ ] A (after: b":                              "line 1: the bracket",
		"- [-] A":                                        "line 1: the box [-]",
		"- [ ] A\n```\n- [ ] B":                          "line 2: this code fence is never closed",
		"- [ ] A\n<!--\n- [ ] B":                         "line 2: this comment is never closed",
		"- [ ] A\n- [ ] caf\xe9":                         "line 2: this is not UTF-8",
		"Only prose.":                                    "no task",
		strings.Repeat("- [ ] A\n", MaxItems+1):          fmt.Sprintf("line %d: the plan has more than the limit", MaxItems+1),
		"- [ ] A\n\n" + strings.Repeat("x", MaxProse+1):  "line 3: the prose is longer",
		"- [ ] " + strings.Repeat("x", MaxText+1):        "line 1: the task is longer",
	} {
		p, err := Parse(text)
		if err == nil {
			err = p.CheckNames(func(name string) bool { return name == "earlier" })
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, and not %q", text, err, want)
		}
	}
}

func TestASingleTaskHasFieldsToo(t *testing.T) {
	got, err := ParseTask("\n# Add the form (id: form)\r\nIn two steps:\n- [ ] one\ncheck: make a\ncheck: make b\n")
	want := Item{Line: 2, Title: "Add the form", Body: "In two steps:\n- [ ] one", ID: "form", Check: "(make a) && (make b)"}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read as %+v, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{coupons, "1. a (id: a)\n\t2. b\n```\n- [ ] c", "<!-- a -->\n[] (after: (x) ", "- [ ]\n  text"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseTask(text) // It must not panic.
		p, err := Parse(text)
		if err != nil {
			return
		}
		last := 0
		for _, item := range p.Items {
			if item.Line <= last {
				t.Errorf("an item of line %d follows one of line %d", item.Line, last)
			}
			if last = item.Line; item.Title == "" && !item.Ticked {
				t.Errorf("line %d has no title", item.Line)
			}
		}
		if strings.Contains(text, "\r") {
			return
		}
		if again, err := Parse("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")); err != nil || !reflect.DeepEqual(again, p) {
			t.Errorf("saved on Windows it reads as %+v, %v, and not %+v", again, err, p)
		}
	})
}
