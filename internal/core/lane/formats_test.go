package lane

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"handoff/internal/platform/files"
)

const typedConf = `# name  path  branch  panes  where
store	~/code/store	develop	3	store:1   # the usual

  # indented
blog "/home/Zoë Adams/my #1 blog" main 2 blog:0
docs ~/'My Docs' main 1 docs
wiki /srv/O'Neil/old\ wiki trunk 4 wiki:2
note “/srv/a b” main 1 n:1
`

const typedLanes = "# Lanes\n\n## Active Lanes\n\n" +
	"### `main` (the default)\n\n- **Short name**: `main`\n- **Worktree path** (one: no more): `~/store`\n- **Status**: `active`\n\n" +
	"````md\n### `sample`\n```\n- **Worktree path**: `/sample`\n````\n\n" +
	"### search-index\n\n* **Short name:** si (for branches)\n\t- **Worktree path**:\t\"/home/Zoë Adams/store search\" <!-- moved -->\n- Status: Paused, until May\n" +
	"#### Notes\n  ~~~\n  - **Worktree path**: /sample\n  ~~~\n<!--\n- **Worktree path**: /old\n-->\n\n" +
	"### How to add one\n\nStatus reports go elsewhere.\n\n" +
	"## Closed Lanes\n\n### `tax`\n\n- **Worktree path**: /srv/tax rates  # gone\n- **Status**: closed\n- **Status**: active\n"

// asSaved returns a text in the forms that editors save it.
func asSaved(text string) []string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return []string{text, crlf, "\ufeff" + crlf, strings.TrimSuffix(text, "\n"), strings.ReplaceAll(text, "\n", " \t\n"), strings.ReplaceAll(text, "\n", "\r")}
}

func TestPanesConfAsTyped(t *testing.T) {
	want := []ProjectLine{
		{"store", "~/code/store", "develop", 3, "store", 1, 2, nil},
		{"blog", "/home/Zoë Adams/my #1 blog", "main", 2, "blog", 0, 5, nil},
		{"docs", "~/My Docs", "main", 1, "docs", 1, 6, nil},
		{"wiki", "/srv/O'Neil/old wiki", "trunk", 4, "wiki", 2, 7, nil},
		{"note", "/srv/a b", "main", 1, "n", 1, 8, nil},
	}
	for _, text := range asSaved(typedConf) {
		if got := parsePanesConf(files.Text([]byte(text))); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}

func TestPanesConfNamesTheWrongLine(t *testing.T) {
	for line, cause := range map[string]string{
		"a /p main 2":         "4 of the 5",
		"a /p q main 2 s:1":   "needs quotes",
		`a "/p main 2 s:1`:    `closing "`,
		"a /p main two s:1":   `pane count "two"`,
		"a /p main 0 s:1":     `pane count "0"`,
		"a /p main 2 s:first": "not SESSION:WINDOW",
		`a "" main 2 s:1`:     "empty",
	} {
		got := parsePanesConf("# first\n" + line + "\nb /q main 1 t:1\n")
		if len(got) != 2 || got[0].Line != 2 || got[0].Name != "a" || !strings.Contains(fmt.Sprint(got[0].Err), cause) || got[1].Err != nil {
			t.Errorf("%s gave %+v", line, got)
		}
	}
}

func TestLanesMDAsTyped(t *testing.T) {
	const want = "[main main active [~/store] search-index si paused [/home/Zoë Adams/store search] tax tax closed [/srv/tax rates]]"
	for _, text := range asSaved(typedLanes) {
		lanes, problems := parseLanesFile(files.Text([]byte(text)))
		var got []any
		for _, l := range lanes {
			got = append(got, l.Name, l.Short, l.Status, l.Paths)
		}
		if fmt.Sprint(got) != want || problems != nil {
			t.Errorf("%q gave %v, %v", text, got, problems)
		}
	}
}

func TestLanesMDNamesTheWrongLine(t *testing.T) {
	for line, cause := range map[string]string{
		"- **Worktree path**: /b": "more than one",
		"- **Short name** x":      "lacks its colon",
		"- **Status**: ``":        "is empty",
		"```":                     "never closed",
	} {
		if _, got := parseLanesFile("### `a`\n- **Worktree path**: /a\n" + line); len(got) != 1 || got[0].Line != 3 || !strings.Contains(got[0].Cause, cause) {
			t.Errorf("%s gave %+v", line, got)
		}
	}
	if _, got := parseLanesFile("## `a`\n- **Worktree path**: /a"); len(got) != 1 || !strings.Contains(got[0].Cause, "under no heading") {
		t.Errorf("a heading of the wrong level gave %+v", got)
	}
}

func TestCloseLaneChangesOneWord(t *testing.T) {
	text := asSaved(typedLanes)[2]
	lanes, _ := parseLanesFile(files.Text([]byte(text)))
	if got, ok := withStatusClosed([]byte(text), lanes[1]); !ok || string(got) != strings.Replace(text, "Paused", "closed", 1) {
		t.Errorf("got %q", got)
	}
}

func FuzzPanesConf(f *testing.F) {
	for _, seed := range append(asSaved(typedConf), `a "`, "a b c 1 :", "\\ \\") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, p := range parsePanesConf(text) {
			hasItsLine := p.Line >= 1 && p.Line <= strings.Count(text, "\n")+1
			isComplete := p.Name != "" && p.Dir != "" && p.Branch != "" && p.Session != "" && p.Panes >= 1 && p.Panes <= maxPanes
			isSoundOrReported := isComplete || p.Err != nil
			if !hasItsLine || !isSoundOrReported {
				t.Errorf("%+v", p)
			}
		}
	})
}

func FuzzLanesMD(f *testing.F) {
	for _, seed := range append(asSaved(typedLanes), "### a\nstatus: \xff", "```\n### `a`", "### a\n**Status**: (") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		lanes, _ := parseLanesFile(text)
		for _, l := range lanes {
			if l.Name == "" || l.Short == "" || strings.ContainsAny(l.Name, " /.") {
				t.Errorf("%+v", l)
			}
			if closed, ok := withStatusClosed([]byte(text), l); ok {
				if after, _ := parseLanesFile(string(closed)); len(after) != len(lanes) {
					t.Errorf("closing %s left %+v of %+v", l.Name, after, lanes)
				}
			}
		}
		if inside, _ := parseLanesFile(strings.Repeat("~", len(text)+3) + "\n" + text); len(inside) > 0 {
			t.Errorf("a fenced example gave %+v", inside)
		}
	})
}
