package screen

import (
	"reflect"
	"regexp"
	"testing"
)

func TestARecordReadsBackAsTheSameScreen(t *testing.T) {
	s := Screen{CursorX: 2, CursorY: 1, CursorVisible: true, Title: "◇ Ready",
		Rows: Parse("\x1b[48;2;1;2;3m\n\x1b[1m›\x1b[22m \x1b[2mAsk\x1b[0m\n\n\x1b[7mx\x1b[27m 店 \x1b[48:5:9my\x1b[49mz")}
	got, err := ParseRecord(s.Record())
	if err != nil || !reflect.DeepEqual(got, s) {
		t.Errorf("got %+v (%v), want %+v", got, err, s)
	}
	if !s.Rows[1][0].Shaded || s.Rows[3][0].Shaded || !s.Rows[3][4].Shaded || s.Rows[3][5].Shaded {
		t.Errorf("the backgrounds are read as %+v", s.Rows)
	}
	if _, err := ParseRecord("some other file"); err == nil {
		t.Error("a text with no cursor was read")
	}
}

func TestMaskHidesSecretsHoweverTheyAreDrawn(t *testing.T) {
	key := regexp.MustCompile(`\bkey-\d{12}`)
	redact := func(text string) string { return key.ReplaceAllString(text, "<gone>") }
	for drawn, want := range map[string]string{
		"店 key-123456789012 and key-123456789012 stay apart": "店 **************** and **************** stay apart",
		"key-1234\x1b[2m56789012":                            "****************",
		"│ use it │\n│ key-12 │\n│ 345678 │\n│ 9012 a │":     "│ use it │\n│ ****** │\n│ ****** │\n│ **** a │",
		"key-12 is too short":                                "key-12 is too short",
	} {
		s := Screen{Rows: Parse(drawn), Title: "key-123456789012"}
		before := s.String()
		if got := s.Mask(redact, "<gone>"); got.String() != want || got.Title != "<gone>" || s.String() != before {
			t.Errorf("%q is masked as %q, with the title %q", drawn, got, got.Title)
		}
	}
}
