package plain

import "strings"

// Nearest returns the known word that a mistyped one most likely stands for, or "" if none is close.
func Nearest(word string, known []string) string {
	typed := []rune(strings.ToLower(word))
	best, least := "", 2
	if len(typed) > 3 {
		least = 3
	}
	for _, candidate := range known {
		wanted := []rune(strings.ToLower(candidate))
		if len(typed) >= len(wanted)+least {
			continue
		}
		if edits := distance(typed, wanted); edits < least {
			best, least = candidate, edits
		}
	}
	return best
}

// distance counts the letters that must be added, dropped or replaced to turn a into b.
func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal = row[j+1]
			row[j+1] = min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
