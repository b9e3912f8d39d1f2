package brief

import (
	"slices"
	"strings"
	"testing"
)

func TestChaptersSplitOnlyAtRealSecondLevelHeadings(t *testing.T) {
	const first = "<pre>\n```\n## in code\n```\n### deeper\n> ## quoted\n\nunderlined\n---"
	want := []chapter{{"", "intro"}, {"One", first}, {"Two", "end"}}
	if got := chapters("intro\n## One\n" + first + "\n## Two ##\nend"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNestedTextCannotLeaveItsChapter(t *testing.T) {
	for text, want := range map[string]string{
		"# A\n  ## B\n#### C": "### A\n### B\n#### C",
		"- # In a list":       "- ### In a list",
		"```sh\n# comment":    "```sh\n# comment\n```",
		"#12 is an issue":     "#12 is an issue",
	} {
		if got := nested(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestOnlyACodeBlockThatWouldSwallowMoreIsClosed(t *testing.T) {
	for text, added := range map[string]string{
		"~~~~\ncode\n~~~": "\n~~~~",
		"```\ncode\n```":  "",
		"``` a ` b":       "",
		// A fence at the margin would not close this block, but open another.
		"- item\n  ```\n  code": "",
	} {
		if got := closed(text); got != text+added {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestASectionIsFoundAgainAfterAnOpenBlockOrTag(t *testing.T) {
	const section = sectionBegin + "\nours\n" + sectionEnd + "\n"
	for _, doc := range []string{"\ufeff```\nopen", "- a\n  ```\n  open", "<!-- open", "<pre>"} {
		spliced, err := Splice([]byte(doc), section)
		if err != nil || string(SectionOf(spliced)) != section {
			t.Errorf("%q became %q: %v", doc, spliced, err)
		}
	}
}

func TestAMarkerAfterTheSectionIsRefusedByItsLine(t *testing.T) {
	// The open block inside the section must not hide the marker after it.
	doc := sectionBegin + "\n```\n" + sectionEnd + "\n" + sectionBegin + "\n"
	if _, err := Splice([]byte(doc), ""); err == nil || !strings.HasPrefix(err.Error(), "line 4: ") {
		t.Errorf("got %v", err)
	}
}

func TestCodeMarksHoldAnyBackticks(t *testing.T) {
	if got := code("a`b"); got != "``a`b``" {
		t.Errorf("the span is %s", got)
	}
	if got := code("`a"); got != "`` `a ``" {
		t.Errorf("the span is %s", got)
	}
	if got := fenced("diff", "````\n"); got != "`````diff\n````\n`````\n" {
		t.Errorf("the block is %q", got)
	}
}

func TestANameThatDoesNotPrintIsQuoted(t *testing.T) {
	for given, want := range map[string]string{
		"café.go": "café.go", "a\nb": `"a\nb"`, "a\tb": `"a\tb"`, "caf\xe9": `"caf\xe9"`, "a\u202eb": `"a\u202eb"`,
	} {
		if got := name(given); got != want {
			t.Errorf("%q is shown as %s", given, got)
		}
	}
}

func TestCleanDecodesOnlyByAByteOrderMark(t *testing.T) {
	for given, want := range map[string]string{"\xff\xfec\x00\xe9\x00": "cé", "caf\xe9": `caf\xe9`, "\ufeffa\r\nb \n": "a\nb"} {
		if got := Clean(given); got != want {
			t.Errorf("%q became %q", given, got)
		}
	}
}
