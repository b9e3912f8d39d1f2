package tasklane

import (
	"path"
	"slices"
	"strings"
)

// protectedAmong returns the paths that match one of the patterns, which are written as in .gitignore.
// Letter case is ignored, since some file systems ignore it. No pattern makes an exception, since an untrusted repository may add patterns.
func protectedAmong(paths, patterns []string) []string {
	var found []string
	for _, name := range paths {
		parts := strings.Split(strings.ToLower(name), "/")
		if slices.ContainsFunc(patterns, func(pattern string) bool { return isProtectedBy(pattern, parts) }) {
			found = append(found, name)
		}
	}
	return found
}

func isProtectedBy(pattern string, parts []string) bool {
	pattern = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(pattern)), "/")
	if pattern == "" || pattern[0] == '#' || pattern[0] == '!' {
		return false
	}
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	return matchParts(strings.Split(strings.ReplaceAll(pattern, "[!", "[^"), "/"), parts, true)
}

// matchParts reports whether the path is what the pattern names, or lies beneath that. While the pattern is literal,
// a file in the place of one of its folders counts too, since a link there would redirect all beneath it.
func matchParts(pattern, parts []string, literal bool) bool {
	switch {
	case len(pattern) == 0:
		return true
	case len(parts) == 0:
		return literal
	case pattern[0] == "**":
		return matchParts(pattern[1:], parts, false) || matchParts(pattern, parts[1:], false)
	}
	if pattern[0] == parts[0] {
		return matchParts(pattern[1:], parts[1:], literal)
	}
	matches, _ := path.Match(pattern[0], parts[0]) // A malformed pattern matches only itself.
	return matches && matchParts(pattern[1:], parts[1:], false)
}
