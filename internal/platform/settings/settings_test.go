package settings

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

func hook(command string) Entry {
	return Entry{Path: []string{"hooks", "Stop"}, Item: true, Command: command, Mark: "handoff hook claude",
		Value: map[string]any{"hooks": []any{map[string]any{"command": command}}}}
}

func rule() Entry { return Entry{Path: []string{"allow"}, Item: true, Value: "ours"} }

func server() Entry { return serverAt(`/a "b"/é`) }

func serverAt(program string) Entry {
	return Entry{Path: []string{"servers", "handoff"}, Command: program, Value: map[string]any{"command": program, "args": []any{"mcp"}}}
}

func parse(t *testing.T, name, text string) File {
	t.Helper()
	f, err := Parse(name, []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return f
}

func TestAddIsLaidOutLikeTheFileAndRemoveUndoesIt(t *testing.T) {
	for before, after := range map[string]string{
		`{"allow":["a"]}`:           `{"allow":["a", "ours"]}`,
		`{"a":1}`:                   `{"a":1, "allow": ["ours"]}`,
		"{}":                        "{\n  \"allow\": [\n    \"ours\"\n  ]\n}",
		"{\n\t\"allow\": []\n}\n":   "{\n\t\"allow\": [\n\t\t\"ours\"\n\t]\n}\n",
		"{\n    \"a\": 1 // one\n}": "{\n    \"a\": 1, // one\n    \"allow\": [\n        \"ours\"\n    ]\n}",
		"\ufeff{\r\n  \"allow\": [\r\n    \"a\",\r\n  ],\r\n}": "\ufeff{\r\n  \"allow\": [\r\n    \"a\",\r\n    \"ours\",\r\n  ],\r\n}",
		"{\n  \"allow\": [\n    // none\n  ]\n} // end":        "{\n  \"allow\": [\n    // none\n    \"ours\"\n  ]\n} // end",
		`{"allow": ["a"], "allow": ["b"]}`:                     `{"allow": ["a"], "allow": ["b", "ours"]}`,
	} {
		f, e := parse(t, "a.json", before), rule()
		if outcome, err := f.Add(&e); err != nil || outcome != Added || string(f.Bytes()) != after {
			t.Errorf("adding to %q gave %q (%v, %v), want %q", before, f.Bytes(), outcome, err, after)
		}
		if err := f.Remove(e); err != nil || string(f.Bytes()) != before {
			t.Errorf("removing gave %q (%v), want %q", f.Bytes(), err, before)
		}
	}
}

func TestRemoveKeepsWhatTheUserAdded(t *testing.T) {
	for _, c := range []struct {
		name, before, after string
		entry               Entry
	}{
		{"a.json", `{"allow": ["a", "ours", "b"]}`, `{"allow": ["a", "b"]}`, rule()},
		{"a.json", "{\"allow\": [ // why\n\"ours\"]}", "{\"allow\": [ // why\n]}", rule()},
		{"a.json", `{"hooks": {"Stop": [{"hooks": [{"command": "rtk hook claude"}, {"command": "/bin/handoff hook claude", "timeout": 5}, {"command": "/bin/handoff hook claude"}]}]}}`,
			`{"hooks": {"Stop": [{"hooks": [{"command": "rtk hook claude"}]}]}}`, hook("/bin/handoff hook claude")},
		{"a.toml", "a = 1\n\n[servers.handoff] # ours\ncommand = '/a \"b\"/é'\nargs = [\n  \"mcp\",\n]\n\n[servers.handoff.env]\nA = \"b\"\n\n# theirs\n[servers.other]\ntext = '''\n[servers.handoff]\n'''\n",
			"a = 1\n\n# theirs\n[servers.other]\ntext = '''\n[servers.handoff]\n'''\n", server()},
		{"a.toml", "[servers]\nhandoff = {command = \"x\"}\nother.command = \"y\"\n", "[servers]\nother.command = \"y\"\n", serverAt("x")},
		{"a.toml", "[servers.handoff]\ncommand = 'theirs'\n", "[servers.handoff]\ncommand = 'theirs'\n", server()},
		{"a.json", `{"servers": {"handoff": {"command": "theirs"}}}`, `{"servers": {"handoff": {"command": "theirs"}}}`, server()},
	} {
		f := parse(t, c.name, c.before)
		if err := f.Remove(c.entry); err != nil || string(f.Bytes()) != c.after {
			t.Errorf("removing from %q gave %q (%v), want %q", c.before, f.Bytes(), err, c.after)
		}
	}
}

func TestAnEntryIsUpdatedWhereItStands(t *testing.T) {
	later := hook("/old/handoff hook claude")
	later.Value = map[string]any{"hooks": []any{map[string]any{"command": later.Command}}, "matcher": "Bash"}
	for _, c := range []struct {
		name, text, from, to string
		old, now             Entry
	}{
		{"a.json", `{"hooks": {"Stop": [{"hooks": [{"command": "/old/handoff hook claude", "timeout": 5}, {"command": "/old/handoff hook claude"}]}, {"hooks": []}]}}`,
			"/old/", "/new/", hook("/old/handoff hook claude"), hook("/new/handoff hook claude")},
		{"a.json", `{"hooks": {"Stop": [{"hooks":[{"command":"/old/handoff hook claude"}]}, {"hooks": []}]}}`,
			`claude"}]`, `claude"}],"matcher":"Bash"`, hook("/old/handoff hook claude"), later},
		{"a.json", `{"servers": {"handoff": {/* why */ "command": "/old", "args": ["mcp"]}}}`, "/old", "/new", serverAt("/old"), serverAt("/new")},
		{"a.toml", "[servers.handoff]\ncommand = '/old' # why\n[servers.handoff.env]\nA = 'b'\n[other]\n", "'/old'", `"/new"`, serverAt("/old"), serverAt("/new")},
	} {
		f := parse(t, c.name, c.text)
		if err := f.Update(c.old, c.now); err != nil || string(f.Bytes()) != strings.ReplaceAll(c.text, c.from, c.to) || !f.Has(c.now) {
			t.Errorf("%s became %s (%v)", c.text, f.Bytes(), err)
		}
	}
}

func TestAMarkIsWholeWords(t *testing.T) {
	for command, want := range map[string]Outcome{
		"A=b handoff hook claude; say done": Taken, `"$HOME/bin/handoff" hook claude`: Taken,
		"/bin/session-handoff hook claude": Added, "handoff hook claude-old": Added,
	} {
		f, e := parse(t, "a.json", `{"hooks": {"Stop": [{"hooks": [{"command": `+encode(command, "", "")+`}]}]}}`), hook("/bin/handoff hook claude")
		if got, err := f.Add(&e); err != nil || got != want {
			t.Errorf("beside %s, the outcome is %v (%v)", command, got, err)
		}
	}
}

func TestRefusalsNameTheLine(t *testing.T) {
	for _, c := range []struct {
		name, text string
		line       int
	}{
		{"a.json", "{\n  \"a\": 1\n  \"b\": 2\n}", 3},
		{"a.json", "{\n  \"a\": [\n", 2},
		{"a.json", "\n[]", 2},
		{"a.json", "{\n\"servers\": null}", 2},
		{"a.json", "{\n\n\"a\": \"caf\xe9\"}", 3},
		{"a.json", "\xff\xfe{\x00}\x00", 1},
		{"a.json", "{\"a\": \"" + strings.Repeat("[", 20_000) + "\",\n\"b\": " + strings.Repeat("[", 4<<20), 2},
		{"a.toml", "a = 1\nb = \n", 2},
		{"a.toml", "a = 1\n\nservers = {other = {}}\n", 3},
	} {
		f, err := Parse(c.name, []byte(c.text))
		if e := server(); err == nil {
			if _, err = f.Add(&e); string(f.Bytes()) != c.text {
				t.Errorf("%q became %q", c.text, f.Bytes())
			}
		}
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Line != c.line {
			t.Errorf("%.80q: %v, want a refusal of line %d", c.text, err, c.line)
		}
	}
}

// meaning decodes a file with the libraries alone.
func meaning(t *testing.T, name string, data []byte) map[string]any {
	t.Helper()
	text := strings.TrimPrefix(string(data), bom)
	values := map[string]any{}
	var err error
	if name == "a.toml" {
		err = toml.Unmarshal([]byte(text), &values)
	} else if strings.Trim(text, space) != "" {
		var standard []byte
		if standard, err = hujson.Standardize([]byte(text + "\n")); err == nil {
			decoder := json.NewDecoder(strings.NewReader(string(standard)))
			decoder.UseNumber()
			err = decoder.Decode(&values)
		}
	}
	if err != nil {
		t.Fatalf("%v in %q", err, data)
	}
	return values
}

// within reports whether the bytes of part all occur in whole, in their order.
func within(part, whole []byte) bool {
	for _, b := range whole {
		if len(part) > 0 && part[0] == b {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// FuzzEdit demands of any file that adding only inserts, that adding again changes nothing, and that removing
// gives back the same values and every character that is not white space.
func FuzzEdit(f *testing.F) {
	for _, seed := range []string{"", "{}", "{ /* c */ }", "{\"a\":1 // c\n}", `{"allow":[1,],"hooks":{"Stop":[{}],},}`, "\ufeff{\r\n\t\"servers\": {\r\n\t}\r\n}\r\n",
		"{\"allow\": [\"a\" /* x */ , // y\n]}", "{\"allow\":[\"a\"\n,\"b\"\n]}"} {
		f.Add(seed, false)
	}
	for _, seed := range []string{"", "a = 1", "# c\r\n[servers.b]\r\nx = [\r\n1]\r\n", "[[t]]\na.b = '''\n\n'''\n\n\n", "servers.b.c = 1\n"} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, isTOML bool) {
		name, entries := "a.json", []Entry{hook("/bin/handoff hook claude"), rule(), server()}
		if isTOML {
			name, entries = "a.toml", []Entry{server()}
		}
		file, err := Parse(name, []byte(text))
		if err != nil || strings.Contains(text, "hook claude") || strings.Contains(text, "nan") {
			return
		}
		var added []Entry
		for _, e := range entries {
			outcome, err := file.Add(&e)
			if err != nil || outcome != Added {
				continue
			}
			added = append(added, e)
			var at any = meaning(t, name, file.Bytes())
			for _, key := range e.Path {
				at = at.(map[string]any)[key]
			}
			if list, _ := at.([]any); e.Item {
				at = list[len(list)-1]
			}
			if !equal(at, e.Value) {
				t.Fatalf("%q lacks %v", file.Bytes(), e)
			}
		}
		blank := strings.Trim(strings.TrimPrefix(text, bom), space) == ""
		edited := file.Bytes()
		if !blank && !within([]byte(text), edited) {
			t.Fatalf("%q lost bytes of %q", edited, text)
		}
		file = parse(t, name, string(edited))
		for _, e := range slices.Backward(added) {
			if outcome, err := file.Add(&e); outcome != Present || err != nil {
				t.Fatalf("adding again to %q: %v, %v", edited, outcome, err)
			}
			if e.Command != "" {
				moved := map[bool]Entry{true: hook("/new/handoff hook claude"), false: serverAt("/new")}[e.Item]
				if err := file.Update(e, moved); err != nil || !file.Has(moved) || file.Has(e) {
					t.Fatalf("updating %q gave %q: %v", edited, file.Bytes(), err)
				}
				moved.Had = e.Had
				e = moved
			}
			if err := file.Remove(e); err != nil {
				t.Fatalf("removing from %q: %v", edited, err)
			}
		}
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		left := file.Bytes()
		sameMeaning := reflect.DeepEqual(meaning(t, name, left), meaning(t, name, []byte(text)))
		sameText := blank || squeeze(string(left)) == squeeze(text)
		if !sameMeaning || !sameText {
			t.Fatalf("%q became %q", text, left)
		}
	})
}
