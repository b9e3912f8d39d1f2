package recap

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

func setOf(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
}

// fillers are the words that say nothing by themselves.
var fillers = setOf(`a about above actually after again ah ahead all already also am an and any anything are as at back be because been
	before being bit both but by can can't cool could did do does doing done don't down each else even fine first for from get give go
	going good got great guess had has have he here here's hey hi hmm hmmm how i i'd if i'll i'm in into is it it's its i've just keep
	know let let's lets like look looks make maybe me might more much my need next nice no not now of oh ok okay on once one or other our
	out over perfect please proceed continue really right same see she should so some something sounds still such sure take than thank
	thanks that that's the their them then there there's these they thing things think this those through to too try up us use very want
	was way we we'll well we're were what what's whats when where which while who why will with would yeah yep yes yet you you're your`)

// A term is a word that carries meaning, in a form that its inflections share.
type term struct {
	text  string
	class termClass
}

type termClass int

const (
	plainWord termClass = iota
	// An identifier names something in the code: a file, a function, a flag or a figure.
	identifier
	// A reference names something that the code cannot tell: an issue, a pull request, a branch, a commit or an address.
	reference
)

// termsOf returns the distinct terms of a text.
func termsOf(text string) []term {
	var terms []term
	add := func(t term) {
		if !slices.Contains(terms, t) {
			terms = append(terms, t)
		}
	}
	previous := ""
	for word := range strings.FieldsFuncSeq(text, separatesTerms) {
		word = strings.TrimRight(strings.TrimLeft(word, "'.:/"), "'.:/-")
		folded := strings.ReplaceAll(strings.ToLower(word), "’", "'")
		switch {
		case strings.ContainsFunc(word, isUnspaced):
			for _, pair := range characterPairs(word) {
				add(term{pair, plainWord})
			}
		case isTrackerNumber(previous, folded):
			add(term{"#" + folded[strings.LastIndexAny(folded, "#/")+1:], reference})
		case len(folded) < 2 || fillers()[folded]:
		case isReference(previous, folded):
			add(term{folded, reference})
		case isIdentifier(word):
			add(term{folded[strings.LastIndexByte(folded, '/')+1:], identifier})
		default:
			add(term{stem(folded), plainWord})
		}
		previous = folded
	}
	return terms
}

func separatesTerms(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./#@:'’", r)
}

// isUnspaced reports whether a character belongs to a script that has no spaces between its words.
func isUnspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// characterPairs stands in for the words of a script without spaces.
func characterPairs(word string) []string {
	var pairs []string
	runes := []rune(word)
	for i := 0; i+1 < len(runes); i += 2 {
		pairs = append(pairs, string(runes[i:i+2]))
	}
	return pairs
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// isTrackerNumber matches #12, PR 12 and a link to a pull request or an issue.
func isTrackerNumber(previous, word string) bool {
	at := strings.LastIndexAny(word, "#/")
	if !isNumber(word[at+1:]) {
		return false
	}
	if at < 0 {
		return previous == "pr" || previous == "issue"
	}
	inLink := strings.HasSuffix(word[:at], "/pull") || strings.HasSuffix(word[:at], "/issues") || strings.HasSuffix(word[:at], "/merge_requests")
	return word[at] == '#' || inLink
}

// isReference matches an IP address, and a name that the word before it declares to be a branch, a ticket or the like.
func isReference(previous, word string) bool {
	host, _, _ := strings.Cut(word, ":")
	if strings.Count(host, ".") == 3 && isNumber(strings.ReplaceAll(host, ".", "")) && host != "127.0.0.1" {
		return true
	}
	declared := slices.Contains([]string{"branch", "worktree", "epic", "ticket", "issue", "item", "task"}, previous)
	return declared && strings.ContainsAny(word, "-/")
}

// isIdentifier matches a word with a digit, an inner capital, or punctuation other than one hyphen.
func isIdentifier(word string) bool {
	if strings.ContainsAny(word, "_./@0123456789") || strings.Count(word, "-") > 1 {
		return true
	}
	_, size := utf8.DecodeRuneInString(word)
	return strings.ContainsFunc(word[size:], unicode.IsUpper)
}

// stem takes off the commonest English endings.
func stem(word string) string {
	const shortestStem = 3
	for _, ending := range []string{"'s", "ing", "ed", "es", "s", "e"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= shortestStem {
			return rest
		}
	}
	return word
}
