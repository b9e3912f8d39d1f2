package lane

import (
	"strconv"
	"strings"
	"testing"
)

func FuzzParseIssue(f *testing.F) {
	for _, seed := range []string{"42", " #042\n", "0", "4 2", "https://example.com/us/shop/issues/42#issuecomment-1", "/issues/", "--help"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, err := ParseIssue(text)
		number, _ := strconv.ParseUint(n, 10, 64)
		isPlainNumber := number != 0 && strconv.FormatUint(number, 10) == n
		if err == nil && !isPlainNumber {
			t.Errorf("%q is taken for the issue %q", text, n)
		}
	})
}

func FuzzMarker(f *testing.F) {
	for _, seed := range []string{"[LANE=a] Go on", "\ufeff\n [LANE=a-b]", "[LANE=]", "[LANE=../a]", "x [LANE=a]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name := Marker(text)
		isInText := checkName(name) == nil && strings.Contains(text, "[LANE="+name+"]")
		if name != "" && !isInText {
			t.Errorf("%q is taken for the lane %q", text, name)
		}
	})
}
