package brief

import (
	"bytes"
	"slices"
	"strings"

	"handoff/internal/platform/git"
)

// Keywords returns the words of a query that are worth looking for.
const commonWords = "an and are at be by do does for from how in is it of on or that the this to was we what where why with"

// Keywords returns the words of a query that are worth looking for.
func Keywords(query string) []string {
	var keywords []string
	for _, word := range words(query) {
		if len(word) > 1 && !slices.Contains(keywords, word) && !anyOf(commonWords, word) {
			keywords = append(keywords, word)
		}
	}
	return keywords
}

// relevance counts 2 for each keyword that is a word of the names, and 1 for each that is only in the text.
func relevance(keywords []string, names, text string) int {
	score := 0
	named, text := words(names), strings.ToLower(text)
	for _, keyword := range keywords {
		if slices.ContainsFunc(named, func(w string) bool { return strings.TrimSuffix(w, "s") == strings.TrimSuffix(keyword, "s") }) {
			score += 2
		} else if strings.Contains(text, keyword) {
			score++
		}
	}
	return score
}

// raise lifts a file by one tier if it mentions a keyword, and to the top if it answers half the query.
func (f *File) raise(keywords []string, edited string) {
	names := f.Path
	for _, s := range f.Symbols {
		names += " " + s.Name
	}
	f.relevance = relevance(keywords, names, edited)
	switch {
	case f.relevance >= len(keywords):
		f.Tier = Critical
	case f.relevance > 0:
		f.Tier = max(Critical, f.Tier-1)
	}
}

// editedText returns the removed and added lines, for searching only.
func editedText(edits []git.Edit, before, after []byte) string {
	old, current := bytes.SplitAfter(before, []byte("\n")), bytes.SplitAfter(after, []byte("\n"))
	var out strings.Builder
	for _, e := range edits {
		out.Write(bytes.Join(old[e.Old:e.Old+e.Removed], nil))
		out.Write(bytes.Join(current[e.New:e.New+e.Added], nil))
	}
	return out.String()
}
