package settings

import (
	"fmt"
	"strings"
)

// A parser needs far more memory for a value than the two bytes that it takes to write one, so a limit on bytes
// is not enough. The JSON parser also has no limit on nesting, and running out of stack cannot be caught.
const (
	maxValues = 500_000
	maxDepth  = 10_000
)

// CheckJSONSize refuses JSON that would take too much memory or stack to parse.
func CheckJSONSize(body string) error {
	t := text{body: body}
	values, depth := 0, 0
	for at := 0; at < len(body); at++ {
		switch body[at] {
		case '"':
			at = stringEnd(body, at)
		case '/':
			at = commentEnd(body, at)
		case '[', '{':
			values++
			depth++
		case ']', '}':
			depth--
		case ',':
			values++
		}
		if depth > maxDepth {
			return t.errorAt(at, "it is nested more than %d levels deep", maxDepth)
		}
		if values > maxValues {
			return t.errorAt(at, "it is past the limit of %d values", maxValues)
		}
	}
	return nil
}

// stringEnd returns the offset of the quote that closes the string which opens at start.
func stringEnd(body string, start int) int {
	for at := start + 1; at < len(body); at++ {
		switch body[at] {
		case '\\':
			at++
		case '"':
			return at
		}
	}
	return len(body)
}

// commentEnd returns the offset of the last byte of the comment at start, or start if none is there.
func commentEnd(body string, start int) int {
	var closing string
	switch {
	case strings.HasPrefix(body[start:], "//"):
		closing = "\n"
	case strings.HasPrefix(body[start:], "/*"):
		closing = "*/"
	default:
		return start
	}
	length := strings.Index(body[start+2:], closing)
	if length < 0 {
		return len(body)
	}
	return start + 2 + length + len(closing) - 1
}

// CheckTOMLSize refuses TOML that could take too much memory to parse. Each value or table needs one of a few
// marks. Those in strings are counted too, which only a file of several megabytes would notice.
func CheckTOMLSize(body string) error {
	marks := 0
	for _, mark := range []string{",", "=", ".", "[", "{"} {
		marks += strings.Count(body, mark)
	}
	if marks > maxValues {
		return &Error{Line: 1, Cause: fmt.Sprintf("it is past the limit of %d values", maxValues)}
	}
	return nil
}
