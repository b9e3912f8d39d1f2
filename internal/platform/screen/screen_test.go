package screen

import "testing"

func TestDimIsToldFromColours(t *testing.T) {
	for text, faint := range map[string]bool{
		"\x1b[2mhint":                        true,
		"\x1b[0;2m\x1b[39m\x1b[49mhint":      true,
		"\x1b[2m\x1b]8;;x:y\x1b\\hint":       true,
		"\x1b[38;5;2mgreen":                  false,
		"\x1b[38;2;2;2;2mnearly black":       false,
		"\x1b[2mhint\x1b[22m and then typed": false,
		"\x1b[2mhint\x1b[m  ":                true,
	} {
		if got := Parse(text)[0].Faint(); got != faint {
			t.Errorf("%q: faint is %v", text, got)
		}
	}
	if rows := Parse("\x1b[2mone\ntwo"); !rows[1].Faint() || rows[1].String() != "two" {
		t.Error("an attribute must carry over to the next row")
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"─\n❯ \x1b[7mT\x1b[0;2mry\n─", "\x1b[", "\x1b[38;2m", "\x1b]0;title", "\xff\x1b"} {
		f.Add(seed, 1)
	}
	f.Fuzz(func(t *testing.T, text string, y int) {
		s := Screen{Rows: Parse(text), CursorY: y}
		rows, top := s.Box()
		holdsCursor := top <= y && y < top+len(rows)
		if len(rows) > 0 && !holdsCursor {
			t.Errorf("the box at %d, of %d rows, does not hold row %d", top, len(rows), y)
		}
	})
}
