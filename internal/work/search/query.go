package search

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"handoff/internal/client/transcript"
)

// query is the words of a search, in small letters.
type query []string

func newQuery(words string) query { return strings.Fields(strings.ToLower(words)) }

func (q query) matches(text string) bool { return q.countIn(strings.ToLower(text)) == len(q) }

// countIn counts the words that a text in small letters holds.
func (q query) countIn(lower string) int {
	count := 0
	for _, word := range q {
		if strings.Contains(lower, word) {
			count++
		}
	}
	return count
}

// excerpt returns about length bytes of a text, from the place where the words stand closest together.
func (q query) excerpt(text string, length int) string {
	if len(text) <= length {
		return text
	}
	lower := strings.ToLower(text)
	// A small letter may be longer or shorter than its capital, so the place is carried over in characters.
	characters := utf8.RuneCountInString(lower[:q.bestPlace(lower, length*2/3)])
	place := 0
	for ; characters > 0; characters-- {
		_, size := utf8.DecodeRuneInString(text[place:])
		place += size
	}
	start := max(0, min(place-length/3, len(text)-length))
	end := start + length
	// The cuts move to a space nearby, if there is one.
	const nearby = 30
	before, after := "", ""
	if start > 0 {
		before = "… "
		start += 1 + strings.IndexAny(text[start:min(start+nearby, place)], " \n")
	}
	if end < len(text) {
		after = " …"
		if space := strings.IndexAny(text[end:min(end+nearby, len(text))], " \n"); space >= 0 {
			end += space
		}
	}
	return before + strings.TrimSpace(strings.ToValidUTF8(text[start:end], "")) + after
}

// bestPlace returns where the words stand as a phrase, or else the word after which the most others are within reach.
func (q query) bestPlace(lower string, reach int) int {
	if at := strings.Index(lower, strings.Join(q, " ")); at >= 0 {
		return at
	}
	const mostTries = 200
	best, most := 0, 0
	for _, word := range q {
		from := 0
		for range mostTries {
			found := strings.Index(lower[from:], word)
			if found < 0 {
				break
			}
			at := from + found
			if count := q.countIn(lower[at:min(at+reach, len(lower))]); count > most {
				best, most = at, count
			}
			from = at + len(word)
		}
	}
	return best
}

// lineFilter tells, without decoding it, whether a line of JSON may hold the words. It errs only by saying yes.
type lineFilter struct {
	// pieces holds the runs of characters that no writer of JSON escapes, with foldCase applied.
	pieces [][]byte
	// letters holds each character beyond ASCII in all its cases. A line may have an escape in their place.
	letters [][]string
	folded  []byte
}

func (q query) lineFilter() *lineFilter {
	f := &lineFilter{}
	mayBeEscaped := func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune("\"\\/<>&'+=`", r) }
	for _, word := range q {
		for piece := range strings.FieldsFuncSeq(word, mayBeEscaped) {
			f.pieces = append(f.pieces, foldCase(nil, []byte(piece)))
		}
		for _, r := range word {
			if r > unicode.MaxASCII {
				f.letters = append(f.letters, casesOf(r))
			}
		}
	}
	slices.SortFunc(f.pieces, func(a, b []byte) int { return len(b) - len(a) }) // The longest is the likeliest to be missing.
	return f
}

func casesOf(r rune) []string {
	cases := []string{string(r)}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		cases = append(cases, string(other))
	}
	return cases
}

func (f *lineFilter) mayMatch(line []byte) bool {
	f.folded = foldCase(f.folded, line)
	for _, piece := range f.pieces {
		if !bytes.Contains(f.folded, piece) {
			return bytes.IndexByte(piece, 'i') >= 0 && holdsOddCapital(line)
		}
	}
	for _, cases := range f.letters {
		if !slices.ContainsFunc(cases, func(letter string) bool { return bytes.Contains(line, []byte(letter)) }) {
			return bytes.Contains(line, []byte(`\u`))
		}
	}
	return true
}

// holdsOddCapital finds the Turkish İ, which is not in ASCII although its small letter is.
func holdsOddCapital(line []byte) bool {
	return transcript.HasAny(line, "İ", "u0130")
}

// foldCase copies text into buffer, and sets the bit of each byte that makes a capital of ASCII small.
// That also confuses some marks with each other, which does no harm in a filter, and it takes eight bytes at a time.
func foldCase(buffer, text []byte) []byte {
	const smallBits = 0x2020202020202020
	buffer = append(buffer[:0], text...)
	rest := buffer
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|smallBits)
	}
	for i := range rest {
		rest[i] |= 0x20
	}
	return buffer
}
