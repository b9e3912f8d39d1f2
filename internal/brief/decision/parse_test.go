package decision

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

const clean = `id: abc
title: Café notes
status: accepted
date: "2026-01-02T00:00:00.000Z"
context: "One\nTwo"
decision: Use it now
tags:
  - a
  - b
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := parse("abc", []byte(clean))
	if err != nil || string(encode(want)) != clean {
		t.Fatalf("%v\n%s", err, encode(want))
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	variants := []string{"\uFEFF" + clean, "---\n# note\n" + clean + "...\n", clean + "owner:\n  name: x\n", utf16}
	for _, edit := range [][2]string{
		{"\n", "\r\n"}, {"\n", "\r"}, {"\n", "  \n\n"}, {"status: accepted", "Status: Accepted # by all"}, {"id: abc\n", ""},
		{"\n  - a\n  - b", " [a, 'b']"}, {"\n  - a\n  - b", " a, b"}, {"  - ", "- "}, {"  - ", "\t- "}, {`"One\nTwo"`, "|\n  One\n  Two"},
		{`One\n`, "One\r\\n"}, {"Use it now", ">-\n  Use it\n  now"}, {"Use it now", "Use\n  it now"}, {"Use it now", "\n  Use it now"},
		{`"2026-01-02T00:00:00.000Z"`, "2026-01-02"}, {"00:00:00.000Z", "01:00:00+0100"},
	} {
		variants = append(variants, strings.ReplaceAll(clean, edit[0], edit[1]))
	}
	for _, text := range variants {
		if got, err := parse("abc", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
		edited, err := markSuperseded([]byte(text))
		if same := strings.NewReplacer("accepted", Superseded, "Accepted", Superseded).Replace(text); text != utf16 && string(edited) != same {
			t.Errorf("%q was superseded as %q, %v", text, edited, err)
		}
	}
}

func TestBareTextOfTheNodeToolIsLiteral(t *testing.T) {
	for _, text := range []string{"Note:", "# text", "- text", "true", "12", "null", "? x", "Fix #12", "[WIP] x", `C:\new`} {
		d, err := parse("abc", []byte(strings.Replace(clean, "Use it now", text, 1)+"alternatives:\n  - "+text+"\n"))
		if err != nil || d.Decision != text || !reflect.DeepEqual(d.Alternatives, []string{text}) {
			t.Errorf("%q: %+v, %v", text, d, err)
		}
	}
}

func TestProblemsNameLineAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"accepted", "maybe", `line 3: "maybe" is not a status`}, {`Two"`, "Two", "line 5: context: not valid YAML"},
		{"tags:", "<<<<<<< HEAD", "line 7: a merge conflict"}, {"tags:", "title: x", "line 7: title is already set on line 2"},
		{"2026-01-02T00:00:00.000Z", "01/02/2026", "line 4: "}, {"Café notes", "", "line 2: title is missing"},
		{"é", "\xe9", "line 2 is not UTF-8"}, {"tags:", "tag:", "line 7: \"tag\" is no key"},
	} {
		if _, err := parse("abc", []byte(strings.Replace(clean, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("tags:\n-\n- |\n  x\ntitle:\n  'a\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if d, err := parse("abc", data); err == nil && !strings.HasPrefix(d.Markdown(), "### [") {
			t.Error(d.Markdown())
		}
	})
}

// What we write reads back the same, here and in a YAML library.
func FuzzRoundTrip(f *testing.F) {
	for _, seed := range []string{"a: b # c", "no", "\x1b[0m\u2028", "x\n```\n", `"q" \n`, "日本語", "1e3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := complete(Decision{ID: "abc", Title: text, Context: text, Alternatives: []string{text}}, time.Now())
		if err != nil {
			return
		}
		var other Decision
		got, err := parse("abc", encode(want))
		if yamlErr := yaml.Unmarshal(encode(want), &other); err != nil || yamlErr != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(other, want) {
			t.Errorf("%s\n%+v, %v\n%+v, %v", encode(want), got, err, other, yamlErr)
		}
	})
}
