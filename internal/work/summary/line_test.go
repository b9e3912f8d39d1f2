package summary

import (
	"strings"
	"testing"

	"handoff/internal/client/claude"
	"handoff/internal/platform/plain"
)

func FuzzLine(f *testing.F) {
	for _, seed := range []string{"", "null", `{"cwd":"/a\u001b[2J\nb","model":{"display_name":"商店\u202e"},"context_window":{"used_percentage":1e99}}`,
		`{"workspace":{"current_dir":"/` + strings.Repeat("é/", 200) + `"},"context_window":{"used_percentage":-3}}`} {
		f.Add([]byte(seed), uint8(30))
	}
	f.Fuzz(func(t *testing.T, input []byte, width uint8) {
		in := claude.ReadLineInput(input)
		line := Facts{Dir: in.Dir, Model: in.Model, Context: in.Context}.Line([]string{"dir", "model", "context"}, 1+int(width))
		if text := line.String(); line.Width() > 1+int(width) || text != plain.Text(text) || strings.ContainsAny(text, "\n\t") {
			t.Errorf("in %d columns: %q", 1+int(width), text)
		}
	})
}
