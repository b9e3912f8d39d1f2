// Package tokens counts text in o200k tokens.
package tokens

import (
	"math"
	"strings"
)

// Counter remembers the lines it has counted, so that counting drafts of one document is cheap.
type Counter map[string]int

// Count returns the exact number of tokens in text.
func (c Counter) Count(text string) int { return c.upTo(text, math.MaxInt) }

// Fits reports whether text has at most limit tokens, and reads no more of it than it must.
func (c Counter) Fits(text string, limit int) bool { return c.upTo(text, limit) <= limit }

// longestToken is the length in bytes of the longest token.
const longestToken = 128

// upTo counts the tokens of text, but may stop at any number above limit.
func (c Counter) upTo(text string, limit int) int {
	if len(text)/longestToken > limit {
		return limit + 1
	}
	total := 0
	for text != "" && total <= limit {
		end := runEnd(text)
		total += c.countRun(text[:end])
		text = text[end:]
	}
	return total
}

func (c Counter) countRun(run string) int {
	if n, known := c[run]; known {
		return n
	}
	n, err := o200k().Count(run)
	if err != nil {
		n = len(run) // No token is shorter than a byte.
	}
	c[strings.Clone(run)] = n // The copy lets the draft that holds the run be freed.
	return n
}

// runEnd finds the first line break that no token spans. A token reaches over one only into
// a blank line or a leading slash.
func runEnd(text string) int {
	for at := 0; ; {
		next := strings.IndexByte(text[at:], '\n')
		if next < 0 {
			return len(text)
		}
		at += next + 1
		rest := strings.TrimLeft(text[at:], " \t")
		startsWithVisibleASCII := rest != "" && rest[0] > ' ' && rest[0] < 0x7f
		if startsWithVisibleASCII && text[at] != '/' {
			return at
		}
	}
}
