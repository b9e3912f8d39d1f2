package config

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// excludes adds up the exclude_patterns of all files. The last match decides, so the files come in rising order of
// authority: a "!" in a project's file cannot bring back what the user has left out, unless that file is trusted.
func (c *Config) excludes(h home.Home, root string) []string {
	user, repo, lane := c.user.patterns(root), c.repo.patterns(root), c.lane.patterns(root)
	negates := slices.ContainsFunc(repo, func(pattern string) bool { return strings.HasPrefix(pattern, "!") })
	if negates && c.Trusted(h) {
		return slices.Concat(lane, user, repo)
	}
	return slices.Concat(lane, repo, user)
}

// TrustedExcludes returns the exclude_patterns that a person has written or trusted. Only these may keep a
// changed file from a reviewer, since an author can write the others.
func (c *Config) TrustedExcludes(h home.Home) []string {
	if c.Trusted(h) {
		return slices.Concat(c.user.patterns(c.root), c.repo.patterns(c.root))
	}
	return c.user.patterns(c.root)
}

func (l layer) patterns(root string) (patterns []string) {
	for _, written := range l.strings("exclude_patterns") {
		for line := range strings.Lines(written) {
			patterns = append(patterns, ignorePatterns(line, root)...)
		}
	}
	return patterns
}

// ignorePatterns returns a pattern as it is written, and after it what it means in gitignore syntax if it was written
// for a shell. Git would match nothing for ./private, an absolute path, private\notes, *.{pem,key} or "a, b".
func ignorePatterns(line, root string) []string {
	written := strings.TrimRight(line, "\r\n")
	meant, negated := strings.CutPrefix(strings.TrimSpace(written), "!")
	patterns := []string{written}
	for _, alternatives := range expandBraces(meant) {
		for part := range strings.SplitSeq(alternatives, ", ") {
			pattern := anchored(withSlashes(part), root)
			if negated {
				pattern = "!" + pattern
			}
			// An accent is one character or two, and git compares bytes.
			for _, spelt := range []string{norm.NFD.String(pattern), norm.NFC.String(pattern)} {
				if !slices.Contains(patterns, spelt) {
					patterns = append(patterns, spelt)
				}
			}
		}
	}
	return patterns
}

// expandBraces writes out the first {a,b} of a pattern.
func expandBraces(pattern string) (expanded []string) {
	before, rest, _ := strings.Cut(pattern, "{")
	list, after, closed := strings.Cut(rest, "}")
	const maxAlternatives = 64
	commas := strings.Count(list, ",")
	if !closed || commas == 0 || commas >= maxAlternatives {
		return []string{pattern}
	}
	for item := range strings.SplitSeq(list, ",") {
		expanded = append(expanded, before+strings.TrimSpace(item)+after)
	}
	return expanded
}

// withSlashes reads a backslash as Windows does, unless it escapes one of the characters that git lets it escape.
func withSlashes(pattern string) string {
	for _, escape := range []string{`\ `, `\#`, `\!`, `\[`, `\?`} {
		if strings.Contains(pattern, escape) {
			return pattern
		}
	}
	return strings.ReplaceAll(pattern, `\`, "/")
}

func anchored(pattern, root string) string {
	if root != "" && filepath.IsAbs(pattern) {
		if rel, err := filepath.Rel(files.Real(root), files.Real(pattern)); err == nil && filepath.IsLocal(rel) {
			return "/" + filepath.ToSlash(rel)
		}
	}
	if rest, isRelative := strings.CutPrefix(pattern, "./"); isRelative {
		pattern = "/" + rest
	}
	return strings.ReplaceAll(pattern, "//", "/")
}

// VouchesForMemoryFile reports whether an entry of memory_files is a default, or one that a person has written or trusted.
func (c *Config) VouchesForMemoryFile(h home.Home, entry string) bool {
	if slices.Contains(slices.Concat(defaultBriefs().MemoryFiles, c.user.strings("memory_files")), entry) {
		return true
	}
	return slices.Contains(c.repo.strings("memory_files"), entry) && c.Trusted(h)
}
