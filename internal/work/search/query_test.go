package search

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

// escapeAll writes a text as the strictest writers of JSON do, with an escape for all but plain ASCII.
func escapeAll(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < ' ' || unit > '~' || strings.ContainsRune("\"\\/<>&'+=`", rune(unit)) {
			fmt.Fprintf(&out, `\u%04X`, unit)
		} else {
			out.WriteByte(byte(unit))
		}
	}
	return `"` + out.String() + `"`
}

func FuzzTheFilterPassesEveryLineThatMatches(f *testing.F) {
	for _, seed := range [][2]string{
		{`He said "keep it"`, `"keep it"`}, {`C:\Users\me`, `c:\users`}, {"Die GRÖSSE zählt", "grösse ZÄHLT"}, {"ПРИВЕТ мир", "привет"},
		{"不要改动这个文件", "改动"}, {"ship it 🚀", "🚀"}, {"a <b> & c/d", "<b> c/d"}, {"İstanbul", "istanbul"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, text, words string) {
		q := newQuery(words)
		const kelvin, angstrom, ohm = "\u212a", "\u212b", "\u2126" // These signs need not be found as letters.
		if !utf8.ValidString(text) || strings.ContainsAny(text, kelvin+angstrom+ohm) || !q.matches(text) {
			return
		}
		usual, _ := json.Marshal(text)
		for _, line := range []string{string(usual), escapeAll(text)} {
			if !q.lineFilter().mayMatch([]byte(line)) {
				t.Errorf("the filter for %q drops %s", words, line)
			}
		}
		if excerpt := q.excerpt(text, 12); !utf8.ValidString(excerpt) {
			t.Errorf("the excerpt %q splits a character", excerpt)
		}
	})
}

func TestTheFilterDropsALineThatLacksAWord(t *testing.T) {
	for _, words := range []string{"vendor tax", "привет", `"quoted"`} {
		if newQuery(words).lineFilter().mayMatch([]byte(`{"text":"Never touch the vendor folder"}`)) {
			t.Errorf("the filter for %q passes a line without them", words)
		}
	}
}

func TestAnExcerptShowsWhereTheWordsStandTogether(t *testing.T) {
	filler := strings.Repeat("İ filler Ⱥ words ", 200)
	text := "Rounding comes first. " + filler + "The Tax needs no rounding at all. " + filler
	got := newQuery("rounding tax").excerpt(text, 200)
	if !strings.Contains(got, "The Tax needs no rounding at all.") || len(got) > 250 {
		t.Errorf("the excerpt is %q", got)
	}
	if !strings.HasPrefix(got, "… ") || !strings.HasSuffix(got, " …") {
		t.Errorf("the cuts are not marked in %q", got)
	}
}
