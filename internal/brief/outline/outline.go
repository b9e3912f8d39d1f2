// Package outline names the symbols that differ between two versions of a source file.
package outline

import (
	"cmp"
	"path/filepath"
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
		f.indented()
	} else {
		f.pair()
		f.block(0, len(tokens), scope{})
	}
	symbols := append(f.symbols(), macros...)
	slices.SortStableFunc(symbols, func(a, b symbol) int { return cmp.Compare(a.at, b.at) })
	return symbols
}

// language is one language or, with several bits set, a family.
type language uint

const (
	golang language = 1 << iota
	python
	typescript
	jsx // JavaScript, JSX and TSX: wherever <a> can open an element
	rust
	java
	kotlin
	csharp
	cpp // C too, since a header can be either
	ruby
	php
	swift
	shell

	unknown language = 0
	script           = typescript | jsx
)

func (l language) is(family language) bool { return l&family != 0 }

func languageOf(path string) language {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".go":
		return golang
	case ".py", ".pyi", ".pyw":
		return python
	case ".ts", ".mts", ".cts":
		return typescript
	case ".js", ".mjs", ".cjs", ".jsx", ".tsx":
		return jsx
	case ".rs":
		return rust
	case ".java":
		return java
	case ".kt", ".kts":
		return kotlin
	case ".cs":
		return csharp
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx":
		return cpp
	case ".rb", ".rake":
		return ruby
	case ".php":
		return php
	case ".swift":
		return swift
	case ".sh", ".bash", ".zsh", ".ksh":
		return shell
	}
	return unknown
}

// compare treats the declarations of one name (overloads, branches of an #if) as one symbol, in any order.
func compare(before, after []symbol) []Change {
	was, is := sums(before), sums(after)
	type placed struct {
		Change
		at int
	}
	var found []placed
	place := map[string]int{}
	for _, s := range after {
		if _, seen := place[s.name]; seen {
			continue
		}
		place[s.name] = s.at
		if old, ok := was[s.name]; !ok {
			found = append(found, placed{Change{s.name, added}, 2 * s.at})
		} else if old != is[s.name] {
			found = append(found, placed{Change{s.name, changed}, 2 * s.at})
		}
	}
	at := -1 // a removed symbol is listed after the survivor that it used to follow
	for _, s := range before {
		if p, ok := place[s.name]; ok {
			at = 2*p + 1
		} else if _, ok := was[s.name]; ok {
			delete(was, s.name)
			found = append(found, placed{Change{s.name, removed}, at})
		}
	}
	slices.SortStableFunc(found, func(a, b placed) int { return cmp.Compare(a.at, b.at) })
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

// digest is a running FNV-1a sum of words.
type digest uint64

func (d digest) add(word string) digest {
	const prime = 1099511628211
	for i := range len(word) {
		d = (d ^ digest(word[i])) * prime
	}
	d = (d ^ 0x100) * prime
	return d ^ d>>29 // mixed, because the sums of overloads are added up
}

// past returns the offset after the next mark at or after i, or the end of src.
func past(src string, i int, mark string) int {
	if i < len(src) {
		if n := strings.Index(src[i:], mark); n >= 0 {
			return i + n + len(mark)
		}
	}
	return len(src)
}

// lineEnd returns the offset of the next line break, or the end of src.
func lineEnd(src string, i int) int {
	if n := strings.IndexByte(src[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(src)
}

// among reports whether word is in a list of words that has a space before and after each.
func among(word, list string) bool {
	for at := 1; word != "" && at < len(list); at++ {
		n := strings.Index(list[at:], word)
		if n < 0 {
			break
		}
		if at += n; list[at-1] == ' ' && strings.HasPrefix(list[at+len(word):], " ") {
			return true
		}
	}
	return false
}
