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

// distance counts the letters that must be added, dropped, replaced or swapped with their neighbour to turn a into b.
func distance(a, b []rune) int {
	// edits[i][j] is the distance between the first i letters of a and the first j of b.
	edits := make([][]int, len(a)+1)
	for i := range edits {
		edits[i] = make([]int, len(b)+1)
		edits[i][0] = i
	}
	for j := range edits[0] {
		edits[0][j] = j
	}
	for i := range a {
		for j := range b {
			replaced := edits[i][j]
			if a[i] != b[j] {
				replaced++
			}
			fewest := min(replaced, edits[i][j+1]+1, edits[i+1][j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				fewest = min(fewest, edits[i-1][j-1]+1)
			}
			edits[i+1][j+1] = fewest
		}
	}
	return edits[len(a)][len(b)]
}
