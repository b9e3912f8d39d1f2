package brief

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"sync"
)

// byPriority orders files by what they are: by tier, by the query, and lock files and generated ones last.
func byPriority(a, b *File) int {
	last := func(f *File) int {
		switch {
		case f.Generated:
			return 2
		case f.Tier == Low && isLockFile(strings.ToLower(path.Base(f.Path))):
			return 1
		}
		return 0
	}
	if order := cmp.Or(cmp.Compare(a.Tier, b.Tier), cmp.Compare(b.relevance, a.relevance)); order != 0 {
		return order
	}
	return cmp.Compare(last(a), last(b))
}

// byWorth is the order in which a budget names files: among equals, the larger change first.
func byWorth(a, b *File) int {
	return cmp.Or(byPriority(a, b), cmp.Compare(b.Added+b.Removed, a.Added+a.Removed))
}

// byHunkPriority puts an edit before a new file, which the reader can simply open.
func byHunkPriority(a, b *File) int {
	return cmp.Or(byPriority(a, b), lastIf(a.Type == Added, b.Type == Added))
}

// lastIf compares two items by a condition, and puts the one that meets it last.
func lastIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

var importLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]\s*(?:$|import\b|from \S+ import |` +
		`(?:use|using) [\w.:\\{}, *]+;$|#include\b|require\b|(?:[\w.]+ )?"[\w./-]+"$)`)
})

// changesOnlyImports reports whether a hunk changes nothing but imports and blank lines, which the other hunks imply.
func changesOnlyImports(hunk string) bool {
	for line := range strings.Lines(hunk) {
		isEdit := line[0] == '+' || line[0] == '-'
		if isEdit && !importLine().MatchString(strings.TrimSpace(line)) {
			return false
		}
	}
	return true
}
