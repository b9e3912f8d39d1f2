package brief

import "testing"

func TestInertTextImportsNoFile(t *testing.T) {
	for text, want := range map[string]string{
		"moved it to @.env":            `moved it to \@.env`,
		"@~/notes\n- @/etc/hosts":      "\\@~/notes\n- \\@/etc/hosts",
		"**@.env** [@a](b) `x`@c":      "**\\@.env** [\\@a](b) `x`\\@c",
		`\@done \\@.env`:               `\@done \\\@.env`,
		"me@example.com, 3 @ 4":        "me@example.com, 3 @ 4",
		"`@scope/pkg` and `see @.env`": "`@scope/pkg` and `see \\@.env`",
		"```\n@property\n```\n@.env":   "```\n@property\n```\n\\@.env",
		"a `\n`**@.env**`":             "a `\n`**\\@.env**`",
		"- a\n  ```\n@.env\n```":       "- a\n  ```\n\\@.env\n```",
		"<div>\n```\n\n@.env\n```":     "<div>\n```\n\n\\@.env\n```",
		"\\`*@.env*`":                  "\\`*\\@.env*`",
	} {
		if got := Inert(text); got != want || Inert(got) != got {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestNotesFindTheirPartUnderAnyHeading(t *testing.T) {
	for _, heading := range []string{"# Key Context", "### Key Context", "##Key Context", "  ## key context:", "**Key Context**", "**Key Context:**", "Key Context:", "Key Context\n---", "## Key-Context"} {
		parts := ReadParts([]byte("Go on\n\n" + heading + "\nRedis failed\n```\n# Task State\n```\n"))
		if parts.Text[StartingPrompt] != "Go on" || parts.Text[KeyContext] != "Redis failed\n```\n# Task State\n```" {
			t.Errorf("%q gives %q", heading, parts.Text)
		}
	}
	const inner = "Go on\n\n### Key Context\n\nas a heading inside"
	if parts := ReadParts([]byte("## Starting Prompt\n" + inner + "\n## Task State\nhalf")); parts.Text[StartingPrompt] != inner {
		t.Errorf("a deeper heading split the part: %q", parts.Text)
	}
}
