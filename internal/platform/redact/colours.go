package redact

import (
	"slices"
	"strings"
)

// colourCode is a terminal's escape sequence, also as a script or a JSON log spells it.
const colourCode = `(?:\x1b|\\033|\\e|\\x1[bB]|\\u001[bB])\[[0-9;]*[mK]`

// withoutColours runs find on s without its colour codes, which would part a name from its value, and returns spans of s.
func withoutColours(s string, find func(string) []span) []span {
	opens := func(opening string) bool { return strings.Contains(s, opening) }
	if !slices.ContainsFunc([]string{"\x1b[", `\033[`, `\e[`, "1b[", "1B["}, opens) {
		return find(s)
	}
	var bare strings.Builder
	var starts, dropped []int // They say where each piece starts in bare, and how many bytes were dropped before it.
	done := 0
	for _, code := range append(compiled(colourCode).FindAllStringIndex(s, -1), []int{len(s), len(s)}) {
		if code[0] > done {
			starts, dropped = append(starts, bare.Len()), append(dropped, done-bare.Len())
			bare.WriteString(s[done:code[0]])
		}
		done = code[1]
	}
	original := func(at int) int {
		piece, exact := slices.BinarySearch(starts, at)
		if !exact {
			piece--
		}
		return at + dropped[piece]
	}
	var found []span
	for _, secret := range find(bare.String()) {
		if secret.end > secret.start {
			found = append(found, span{original(secret.start), original(secret.end-1) + 1})
		}
	}
	return found
}
