package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLayerAsPeopleSaveIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.json")
	for text, problem := range map[string]string{
		"\uFEFF{\r\n\"integration_branch\": \"dev\"\r\n}":            "",
		"{\"integration_branch\": \"dev\", \"unknown\": 1,} // note": "",
		"{\n\"integration_branch\": 7}":                              "line 2: integration_branch must be a string",
		"{\n\n\"integration_branch\" \"dev\"}":                       "line 3",
		strings.Repeat("[", 8<<20):                                   "levels deep",
		`/* " */ ` + strings.Repeat("[", 8<<20):                      "levels deep",
		`{"a": [` + strings.Repeat("1,", 1<<20) + "1]}":              "past the limit",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		l, err := readLayer(path)
		asWanted := err == nil && l.lookup("integration_branch") == "dev"
		if problem != "" {
			asWanted = err != nil && strings.Contains(err.Error(), problem)
		}
		if !asWanted {
			t.Errorf("%.80q: %v, %v", text, l.values, err)
		}
	}
}
