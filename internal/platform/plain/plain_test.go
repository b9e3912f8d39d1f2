package plain

import (
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

func TestTextCannotActOnATerminal(t *testing.T) {
	got := Text("a\x1b]0;title\a\tb\r\n\u202ec\u009b2J")
	if want := "a]0;title\tb\nc2J"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALineIsCutBetweenCharacters(t *testing.T) {
	for text, want := range map[string]string{
		"a\n\n b\tc":              "a b c",
		"ééééé":                   "ééééé",
		"éééééé":                  "éééé…",
		strings.Repeat("€", 1000): "€€€€…",
	} {
		if got := Line(text, 5); got != want {
			t.Errorf("Line(%.20q) = %q, want %q", text, got, want)
		}
	}
}

func TestAShellExpandsNothingInQuotedWords(t *testing.T) {
	words := []string{"echo", "", "it's", "$(id)", "`id`", "a b", "*", "~", "a\nb", "; id", "#"}
	file, err := syntax.NewParser().Parse(strings.NewReader(Shell(words...)), "")
	if err != nil {
		t.Fatal(err)
	}
	if len(file.Stmts) != 1 {
		t.Fatalf("%d statements", len(file.Stmts))
	}
	args := file.Stmts[0].Cmd.(*syntax.CallExpr).Args
	if len(args) != len(words) {
		t.Fatalf("%d words, want %d", len(args), len(words))
	}
	for i, arg := range args[1:] {
		got := ""
		for _, part := range arg.Parts {
			if quoted, ok := part.(*syntax.SglQuoted); ok {
				got += quoted.Value
			} else if literal, ok := part.(*syntax.Lit); ok && literal.Value == `\'` {
				got += "'"
			}
		}
		if got != words[i+1] {
			t.Errorf("%q is read as %q", words[i+1], got)
		}
	}
}

func TestCountAgreesWithItsNumber(t *testing.T) {
	got := []string{Count(1, "file"), Count(0, "file"), Count(2, "branch"), Count(2, "entry"), Count(2, "process")}
	if want := "1 file, 0 files, 2 branches, 2 entries, 2 processes"; strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}

func TestAgeUsesItsLargestUnit(t *testing.T) {
	for age, want := range map[time.Duration]string{
		-time.Hour: "0s", 59 * time.Second: "59s", time.Minute: "1m", 47 * time.Hour: "47h", 48 * time.Hour: "2d",
	} {
		if got := Age(age); got != want {
			t.Errorf("Age(%v) = %s, want %s", age, got, want)
		}
	}
}

func TestATimeADayAwayHasItsDate(t *testing.T) {
	now := time.Date(2026, 3, 1, 9, 0, 0, 0, time.FixedZone("", 3600))
	if got := FutureTime(now.Add(23*time.Hour).UTC(), now); got != "08:00" {
		t.Errorf("in 23 hours: %s", got)
	}
	if got := FutureTime(now.Add(24*time.Hour), now); got != "Mar 2 09:00" {
		t.Errorf("in 24 hours: %s", got)
	}
}

func TestAMistypedWordFindsOnlyACloseOne(t *testing.T) {
	known := []string{"send", "status", "start", "top"}
	for typed, want := range map[string]string{"sned": "send", "STATSU": "status", "tp": "top", "deploy": "", "x": ""} {
		if got := Nearest(typed, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", typed, got, want)
		}
	}
}
