package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"handoff/internal/platform/plain"
)

// maxProblems bounds how many problems of one file are described.
const maxProblems = 20

// speller brings the keys and words of a parsed file into the spelling that Config declares, and notes what it cannot place.
// The JSON decoder ignores case, so without this a repository's "Gate" would set the gate and yet not count as that repository's.
type speller struct {
	unknown  []string // the paths of keys that set nothing
	problems []string
}

func (s *speller) note(format string, args ...any) {
	if len(s.problems) < maxProblems {
		s.problems = append(s.problems, fmt.Sprintf(format, args...))
	}
}

// object respells the members of value, which sets a struct or a map of type t. prefix is its path, with a final dot.
func (s *speller) object(value *hujson.Value, t reflect.Type, prefix string) {
	object, isObject := value.Value.(*hujson.Object)
	if !isObject || !holdsKeys(t) {
		return
	}
	fields, seen := fieldsOf(t), map[string]bool{}
	for i := range object.Members {
		member := &object.Members[i]
		key := stringIn(&member.Name)
		f, known := fieldFor(t, fields, key)
		if !known {
			s.unknownKey(prefix, key)
			continue
		}
		if seen[f.name] {
			s.note("%q is set twice, and the last counts", prefix+f.name)
		}
		seen[f.name] = true
		member.Name.Value = hujson.String(f.name)
		s.object(&member.Value, f.kind, prefix+f.name+".")
		s.value(&member.Value, f, prefix+f.name)
	}
}

func (s *speller) unknownKey(prefix, key string) {
	if len(s.unknown) >= maxProblems {
		return
	}
	path := prefix + plain.Line(key, 80)
	s.unknown = append(s.unknown, path)
	if isIgnoredOnPurpose(prefix, key) {
		return
	}
	if meant := meantKey(prefix, key); meant != "" {
		s.note("%q is no setting, and is ignored; did you mean %s?", path, meant)
		return
	}
	s.note("%q is no setting, and is ignored", path)
}

// isIgnoredOnPurpose matches a comment in the form of a key, a schema's address, and the keys that only handoff-cli knew.
func isIgnoredOnPurpose(prefix, key string) bool {
	if strings.IndexAny(key, "$/_#") == 0 {
		return true
	}
	if strings.HasPrefix(prefix, "agents.") {
		return key == "processName" || key == "memoryFile"
	}
	return slices.Contains([]string{"tmux_capture_timeout_ms", "ipc", "compression.semantic_analysis",
		"daemon.enabled", "daemon.auto_start", "daemon.detach"}, prefix+key)
}

// meantKey shows how to write the setting that a key is close to, also if it stands at the wrong level.
func meantKey(prefix, key string) string {
	paths := keyPaths(reflect.TypeFor[Config](), "")
	meant := plain.Nearest(prefix+key, paths)
	if meant == "" {
		endsInKey := func(path string) bool { return sameWord(path[strings.LastIndex(path, ".")+1:], key) }
		if at := slices.IndexFunc(paths, endsInKey); at >= 0 {
			meant = paths[at]
		}
	}
	if meant == "" {
		return ""
	}
	if outer, inner, nested := strings.Cut(meant, "."); nested {
		return fmt.Sprintf("%q inside %q", inner, outer)
	}
	return fmt.Sprintf("%q at the top", meant)
}

// value respells a word, or each in a list, where the field takes one of a few. It also refuses a negative number.
func (s *speller) value(value *hujson.Value, f field, path string) {
	if list, isList := value.Value.(*hujson.Array); isList {
		for i := range list.Elements {
			s.word(&list.Elements[i], f.words, path)
		}
		return
	}
	if literal, isLiteral := value.Value.(hujson.Literal); isLiteral && literal[0] == '-' {
		s.note("%q cannot be below 0, and is ignored", path)
		value.Value = hujson.Literal("null")
	}
	s.word(value, f.words, path)
}

func (s *speller) word(value *hujson.Value, words []string, path string) {
	word := stringIn(value)
	if word == "" || words == nil {
		return
	}
	if at := slices.IndexFunc(words, func(known string) bool { return sameWord(known, strings.TrimSpace(word)) }); at >= 0 {
		value.Value = hujson.String(words[at])
		return
	}
	s.note("%q has %q, which is none of %s", path, plain.Line(withoutURLs(word), 80), strings.Join(words, ", "))
}

func stringIn(value *hujson.Value) string {
	if literal, isLiteral := value.Value.(hujson.Literal); isLiteral && literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}

// sameWord is true for max_hops, maxHops and max-hops alike.
func sameWord(a, b string) bool {
	return strings.EqualFold(strings.Map(dropSeparator, a), strings.Map(dropSeparator, b))
}

func dropSeparator(r rune) rune {
	if r == '_' || r == '-' {
		return -1
	}
	return r
}

// field is one key of a struct or a map in Config.
type field struct {
	name  string
	index []int
	kind  reflect.Type
	rule  string   // the tag "untrusted": see tighten.go
	words []string // the tag "words": the values that it may have, if they are few
}

func holdsKeys(t reflect.Type) bool { return t.Kind() == reflect.Struct || t.Kind() == reflect.Map }

// fieldsOf lists the keys of a struct. A map has none.
func fieldsOf(t reflect.Type) (fields []field) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for _, declared := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		f := field{name: name, index: declared.Index, kind: declared.Type, rule: declared.Tag.Get("untrusted")}
		if words := declared.Tag.Get("words"); words != "" {
			f.words = strings.Fields(words)
		}
		fields = append(fields, f)
	}
	return fields
}

// fieldFor returns what a key sets in a map, or in a struct that has these fields.
func fieldFor(t reflect.Type, fields []field, key string) (f field, known bool) {
	if t.Kind() == reflect.Map {
		return field{name: key, kind: t.Elem()}, true
	}
	at := slices.IndexFunc(fields, func(f field) bool { return sameWord(f.name, key) })
	if at < 0 {
		return field{}, false
	}
	return fields[at], true
}

func keyPaths(t reflect.Type, prefix string) (paths []string) {
	for _, f := range fieldsOf(t) {
		paths = append(paths, prefix+f.name)
		paths = append(paths, keyPaths(f.kind, prefix+f.name+".")...)
	}
	return paths
}

// Unknown lists the keys that set nothing, each after its file: they are typing errors, or another version's.
func (c *Config) Unknown() (list []string) {
	for _, l := range []layer{c.user, c.repo} {
		if len(l.unknown) > 0 {
			list = append(list, l.path+": "+strings.Join(slices.Sorted(slices.Values(l.unknown)), ", "))
		}
	}
	return list
}

// Warnings says, a line each, what the files ask for and do not get: mistyped keys and words, and what needs trust.
func (c *Config) Warnings() (lines []string) {
	for _, l := range []layer{c.user, c.repo, c.lane} {
		for _, problem := range l.problems {
			lines = append(lines, l.path+": "+problem)
		}
	}
	if withheld := c.Withheld(); withheld != "" {
		lines = append(lines, withheld)
	}
	return lines
}
