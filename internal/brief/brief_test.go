package brief

import (
	"strings"
	"testing"
	"time"

	"handoff/internal/platform/files"
)

func TestTiersMatchWholePathParts(t *testing.T) {
	for want, paths := range map[Tier]string{
		Critical: "auth/login.go src/AuthService.ts db/migrations/1.sql package.json .env.local .github/workflows/ci.yml Dockerfile",
		High:     "author.go src/tokenizer.rs latest.py contest/main.c build/rules.go docs/conf.py distance/a.js",
		Medium:   "auth/login_test.go src/cart.spec.ts tests/helper.py CartTest.java config.yaml",
		Low:      "docs/auth.md LICENSE yarn.lock package-lock.json go.sum dist/app.js app.min.js api.pb.go vendor/auth/a.go",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := tierOf(path); got != want {
				t.Errorf("%s is %s, not %s", path, got, want)
			}
		}
	}
}

func TestSpliceChangesOnlyItsSection(t *testing.T) {
	section := func(text string) string { return sectionBegin + "\n" + text + "\n" + sectionEnd + "\n" }
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	example := "```\n" + section("example") + "```\n"
	for doc, want := range map[string]string{
		"":                                      section("new"),
		"mine":                                  "mine\n\n" + section("new"),
		"caf\xe9\n" + section("old") + "after":  "caf\xe9\n" + section("new") + "after",
		crlf("\ufeff" + section("old") + "a\n"): crlf("\ufeff" + section("new") + "a\n"),
		example:                                 example + "\n" + section("new"),
		"```\nopen\n":                           "```\nopen\n\n```\n\n" + section("new"),
	} {
		once, err := Splice([]byte(doc), section("new"))
		twice, _ := Splice(once, section("new"))
		if err != nil || string(once) != want || string(twice) != want {
			t.Errorf("%q became %q, then %q: %v", doc, once, twice, err)
		}
	}
	for _, doc := range []string{"a\n" + sectionBegin + "\nmine\n", "a\n" + sectionEnd + "\n", "a\nb\x00"} {
		if _, err := Splice([]byte(doc), section("new")); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%q: %v", doc, err)
		}
	}
	if strings.Contains(Clean(sectionEnd), sectionEnd) {
		t.Error("a message can end the section")
	}
}

func TestValidateNamesTheFieldAndLineOfEachFault(t *testing.T) {
	const changes = "changes:\n  modified: 1\n  added: 0\n  deleted: 0\n"
	const clean = "---\nhandoff_version: \"2.0\"\nsession_id: \"s\"\ncreated_at: \"2026-01-02T03:04:05.678Z\"\nworking_dir: \"/p\"\n" + changes + "---\n"
	for _, c := range []struct {
		from, to, fails, warns string
		line                   int
	}{
		{from: "\n", to: "\r\n"},
		{from: "---\nh", to: "\ufeff--- \n# a comment\nextra: [1]\nh"},
		{from: `"`, to: ""},
		{from: changes, to: "changes: {modified: 1, added: 0, deleted: 0}\n"},
		{from: `"/p"`, to: ">-\n    /p"},
		{from: "0\n---\n", to: "0\n", fails: "frontmatter", line: 1},
		{from: `"/p"`, to: "a: b", fails: "frontmatter", line: 5},
		{from: "2.0", to: "2", fails: "handoff_version", line: 2},
		{from: `"s"`, to: `""`, fails: "session_id", line: 3},
		{from: "T03:04:05.678Z", to: "", fails: "created_at", line: 4},
		{from: "added: 0", to: `added: "0"`, fails: "changes.added", line: 8},
		{from: "changes:", to: "compression: {token_budget: 0}\nchanges:", fails: "compression.token_budget", line: 6},
		{from: "changes:", to: "compression: {token_budget: 5, tokens_used: 6}\nchanges:", warns: "compression.tokens_used", line: 6},
		{from: "2026", to: "2025", warns: "created_at", line: 4},
	} {
		r := Validate(files.Text([]byte(strings.ReplaceAll(clean, c.from, c.to))), time.Date(2026, 1, 3, 0, 0, 0, 0, time.UTC))
		got := c
		got.fails, got.warns, got.line = "", "", 0
		for _, f := range r.Errors {
			got.fails, got.line = got.fails+f.Field, f.Line
		}
		for _, f := range r.Warnings {
			got.warns, got.line = got.warns+f.Field, f.Line
		}
		if got != c {
			t.Errorf("%q as %q: %+v", c.from, c.to, r)
		}
	}
}
