// Package outline names the symbols that differ between two versions of a source file.
//
// Go and shell scripts are read by their parsers (golang.go, shell.go). For every other language one lexer makes tokens
// (lex.go, literal.go, ruby.go, preprocessor.go). Declarations are then found by indentation (indented.go) or by braces
// (braces.go, statement.go), with one file for each family of languages (keyworded.go, typed.go, script.go).
package outline

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/platform/files"
)

// The kinds of change.
const (
	added   = "added"
	changed = "changed"
	removed = "removed"
)

// maxSize is the size in bytes of the largest file that is outlined.
const maxSize = 2 << 20

// maxName keeps a generated or mistaken name from filling a brief, or the memory when it qualifies many others.
const maxName = 200

// maxDepth bounds recursion. Whatever is nested deeper counts towards the symbol around it.
const maxDepth = 40

// Change is one symbol that differs.
type Change struct {
	Name string // qualified by its class or receiver: Store.get
	Kind string // added, changed or removed
}

// symbol is one declaration. Its sum covers its own text, without that of the symbols inside it.
type symbol struct {
	name string
	at   int
	sum  digest
}

// Changed lists the symbols that differ, in file order. A new file has no before and a deleted one no after.
// It lists nothing for an unknown language or when either version is larger than maxSize.
func Changed(path string, before, after []byte) []Change {
	lang := languageOf(path)
	if lang == unknown || len(before) > maxSize || len(after) > maxSize {
		return nil
	}
	was, is := files.Text(before), files.Text(after)
	if was == is {
		return nil
	}
	if lang == golang {
		return compare(goSymbols(was, is))
	}
	return compare(symbolsOf(lang, was), symbolsOf(lang, is))
}

func symbolsOf(lang language, src string) []symbol {
	if lang == shell {
		return shellSymbols(src)
	}
	tokens, macros := lex(lang, src)
	f := &file{lang: lang, tokens: tokens}
	if lang.is(python | ruby) {
		f.findIndented()
	} else {
		f.pair()
		f.findInBlock(0, len(tokens), scope{})
	}
	symbols := append(f.symbols(), macros...)
	slices.SortStableFunc(symbols, func(a, b symbol) int { return cmp.Compare(a.at, b.at) })
	return symbols
}

// placedChange is a change with its rank in the list. Even ranks are twice a position in the new file,
// and the odd ones between them are for removed symbols.
type placedChange struct {
	Change
	rank int
}

// compare treats the declarations of one name (overloads, branches of an #if) as one symbol, in any order.
func compare(before, after []symbol) []Change {
	oldSums, newSums := sums(before), sums(after)
	var found []placedChange
	position := map[string]int{}
	for _, s := range after {
		if _, seen := position[s.name]; seen {
			continue
		}
		position[s.name] = s.at
		if old, existed := oldSums[s.name]; !existed {
			found = append(found, placedChange{Change{s.name, added}, 2 * s.at})
		} else if old != newSums[s.name] {
			found = append(found, placedChange{Change{s.name, changed}, 2 * s.at})
		}
	}
	// A removed symbol is listed after the remaining one that it used to follow.
	rank := -1
	for _, s := range before {
		if at, remains := position[s.name]; remains {
			rank = 2*at + 1
		} else if _, unlisted := oldSums[s.name]; unlisted {
			delete(oldSums, s.name)
			found = append(found, placedChange{Change{s.name, removed}, rank})
		}
	}
	slices.SortStableFunc(found, func(a, b placedChange) int { return cmp.Compare(a.rank, b.rank) })
	var changes []Change
	for _, f := range found {
		if f.Name != "" && len(f.Name) <= maxName && !strings.Contains(f.Name, "\n") {
			changes = append(changes, f.Change)
		}
	}
	return changes
}

func sums(symbols []symbol) map[string]digest {
	byName := make(map[string]digest, len(symbols))
	for _, s := range symbols {
		byName[s.name] += s.sum
	}
	return byName
}
