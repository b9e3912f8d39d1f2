package markdown

import (
	"runtime"
	"slices"
	"strings"
	"testing"
)

const sample = "# Title #\n\nOne\ntwo\n\n- item\n  1. inner\n\n  more\n> quoted\n\n````go\n## no heading\n```\n````\n" +
	"<!-- a\n# hidden -->\nUnder\n---\n***\n\n    indented\n\n<div>\n"

func TestBlocksKnowTheirKindTextAndLines(t *testing.T) {
	want := []Block{
		{Kind: Heading, Text: "Title", FirstLine: 1, LastLine: 1, Level: 1},
		{Kind: Paragraph, Text: "One\ntwo", FirstLine: 3, LastLine: 4},
		{Kind: Paragraph, Text: "item", FirstLine: 6, LastLine: 6, ListDepth: 1, StartsItem: true},
		{Kind: Paragraph, Text: "inner", FirstLine: 7, LastLine: 7, ListDepth: 2, StartsItem: true},
		{Kind: Paragraph, Text: "more", FirstLine: 9, LastLine: 9, ListDepth: 1},
		{Kind: Paragraph, Text: "quoted", FirstLine: 10, LastLine: 10, Quoted: true},
		{Kind: FencedCode, Text: "## no heading\n```", FirstLine: 12, LastLine: 15, Fence: "````"},
		{Kind: Comment, Text: "<!-- a\n# hidden -->", FirstLine: 16, LastLine: 17},
		{Kind: Heading, Text: "Under", FirstLine: 18, LastLine: 19, Level: 2, Underlined: true},
		{Kind: Rule, FirstLine: 20, LastLine: 20},
		{Kind: IndentedCode, Text: "indented", FirstLine: 22, LastLine: 22},
		{Kind: HTML, Text: "<div>", FirstLine: 24, LastLine: 24},
	}
	for _, source := range []string{sample, strings.ReplaceAll(sample, "\n", "\r\n")} {
		got := Parse(source).Blocks
		for i := range got {
			got[i].Start, got[i].End = 0, 0
			got[i].Text = strings.ReplaceAll(got[i].Text, "\r", "")
		}
		if !slices.Equal(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestAMissingClosingMarkIsReported(t *testing.T) {
	for source, want := range map[string]bool{
		"```": true, "```\na": true, "```\na\n~~~": true, "- ```\n  a\nb": true, "<!-- a\nb": true,
		"```\n```": false, "~~~\na\n~~~~  \n": false, "<!-- a -->": false,
	} {
		if got := Parse(source).Blocks[0].Unclosed; got != want {
			t.Errorf("%q: Unclosed is %v", source, got)
		}
	}
}

func TestWithoutHTMLAStrayTagHidesNoHeading(t *testing.T) {
	const source = "<pre>\n## Next\n"
	if blocks := Parse(source).Blocks; len(blocks) != 1 {
		t.Errorf("with HTML: %+v", blocks)
	}
	if blocks := ParseWithoutHTML(source).Blocks; len(blocks) != 2 || blocks[1].Kind != Heading {
		t.Errorf("without HTML: %+v", blocks)
	}
}

func TestPlainKeepsWordsAndCode(t *testing.T) {
	for prose, want := range map[string]string{
		"**Bold** and _soft_ [link](http://a.example)": "Bold and soft link",
		"run ``a ` *b*`` now\nnext_line_here":          "run ``a ` *b*`` now\nnext_line_here",
		`2 \* 3 in Vec<T>`:                             "2 * 3 in Vec<T>",
		"*`a` b* [`c`](d)":                             "`a` b `c`",
		"# not a heading `x`":                          "# not a heading `x`",
	} {
		if got := Plain(prose); got != want {
			t.Errorf("%q became %q", prose, got)
		}
	}
}

func TestCodeSpansIncludeTheirBackticks(t *testing.T) {
	for prose, want := range map[string][]string{
		"      - `a` and `` ` ``\n": {"`a`", "`` ` ``"},
		"`open":                     nil,
		"\\`escaped`":               nil,
	} {
		var got []string
		for _, span := range CodeSpans(prose) {
			got = append(got, prose[span.Start:span.End])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q has the spans %q", prose, got)
		}
	}
}

func TestPathologicalInputTakesBoundedMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("parses megabytes")
	}
	for _, unit := range []string{">", "- ", "-\n", "a\n", "#\n", "> - > - a\n\n", "[a](", "*a _", "`` ` ", "[a]: b\n"} {
		source := strings.Repeat(unit, 2<<20/len(unit)) + "end"
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		blocks := Parse(source).Blocks
		Plain(source)
		Plain(source[:maxInlineBytes])
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 200 {
			t.Errorf("%q took %d MiB", unit, allocated)
		}
		if last := blocks[len(blocks)-1]; last.End != len(source) {
			t.Errorf("%q: the last %d bytes are in no block", unit, len(source)-last.End)
		}
	}
}

// Blocks are in order and do not overlap, and the lines add up to the source.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, "", "-\t```\n\t\ta\n", ">\t~~~\n>\n>\t~~~", "#\n##\n", "a\n=", "\t\n\ta\n\n", "`a`\n\n  `b\n  c`"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		doc := Parse(source)
		end := 0
		for _, b := range doc.Blocks {
			if b.Start < end || b.End <= b.Start {
				t.Fatalf("%+v follows offset %d", b, end)
			}
			end = b.End
		}
		var joined strings.Builder
		for line := range doc.Lines() {
			joined.WriteString(line.Text)
		}
		if joined.String() != source {
			t.Errorf("the lines add up to %q", joined.String())
		}
		Plain(source)
		for _, span := range CodeSpans(source) {
			if code := source[span.Start:span.End]; code[0] != '`' {
				t.Errorf("%q is no code span", code)
			}
		}
	})
}
