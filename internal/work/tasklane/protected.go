package tasklane

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// protectedAmong returns the paths that match one of the patterns, which are written as in .gitignore.
// They hold from the root of the repository and from the project's folder. Letter case is ignored, as some file systems
// ignore it. No pattern makes an exception, since an untrusted repository may add patterns.
func protectedAmong(paths, patterns []string, project string) []string {
	isProtected := func(name string) bool {
		parts := strings.Split(strings.ToLower(name), "/")
		return slices.ContainsFunc(patterns, func(pattern string) bool { return isProtectedBy(pattern, parts) })
	}
	var found []string
	for _, name := range paths {
		if isProtected(name) || isProtected(strings.TrimPrefix(name, project+"/")) {
			found = append(found, name)
		}
	}
	return found
}

// projectIn returns the path of a project's folder from the root of its repository.
func projectIn(root, dir string) string {
	inside, _ := filepath.Rel(root, dir) // Without one, the patterns hold from the root alone.
	return filepath.ToSlash(inside)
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
