// Package tokens counts text in o200k tokens.
package tokens

import (
	"math"
	"strings"
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

// o200k takes some 50 ms to load, so hooks must not count.
var o200k = sync.OnceValue(codec.NewO200kBase)

// Counter remembers the lines it has counted, so that counting drafts of one document is cheap.
type Counter map[string]int

// Count returns the exact number of tokens in text.
func (c Counter) Count(text string) int { return c.upTo(text, math.MaxInt) }

// Fits reports whether text has at most limit tokens, and reads no more of it than it must.
func (c Counter) Fits(text string, limit int) bool { return c.upTo(text, limit) <= limit }

// longestToken is in bytes.
const longestToken = 128

func (c Counter) upTo(text string, limit int) (total int) {
	if len(text)/longestToken > limit {
		return limit + 1
	}
	for text != "" && total <= limit {
		run := text[:runEnd(text)]
		n, known := c[run]
		if !known {
			var err error
			if n, err = o200k().Count(run); err != nil {
				n = len(run) // no token is shorter than a byte
			}
			c[strings.Clone(run)] = n
		}
		total += n
		text = text[len(run):]
	}
	return total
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
		if rest := strings.TrimLeft(text[at:], " \t"); rest != "" && text[at] != '/' && rest[0] > ' ' && rest[0] < 0x7f {
			return at
		}
	}
}
