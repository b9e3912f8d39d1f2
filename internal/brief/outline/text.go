package outline

import "strings"

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }

func isLower(c byte) bool { return c >= 'a' && c <= 'z' }

// isWordByte reports whether a byte can be part of a name or a number. Every byte outside ASCII can.
func isWordByte(c byte) bool {
	return isLower(c) || isUpper(c) || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

// isBlank reports whether a byte is white space, a control character, or the zero that stands for the edge of the source.
func isBlank(c byte) bool { return c <= ' ' }

func isSign(c byte) bool { return !isBlank(c) && !isWordByte(c) }

// isOneOf reports whether a byte is in a set of bytes.
func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// indentWidth returns the width of a line's indent, with a tab stop every eight columns.
func indentWidth(line string) int {
	width := 0
	for _, c := range line {
		switch c {
		case ' ':
			width++
		case '\t':
			width += 8 - width%8
		default:
			return width
		}
	}
	return width
}

// cutWord splits off the name or number that starts a text, after any blanks.
func cutWord(text string) (first, rest string) {
	text = strings.TrimLeft(text, " \t")
	end := 0
	for end < len(text) && isWordByte(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

// digest is a running FNV-1a sum of words.
type digest uint64

func (d digest) add(word string) digest {
	const prime = 1099511628211
	for i := range len(word) {
		d = (d ^ digest(word[i])) * prime
	}
	d = (d ^ 0x100) * prime
	return d ^ d>>29 // The bits are mixed, because the sums of overloads are added up.
}

// addWords adds the words of a text, so that its spacing does not count.
func (d digest) addWords(text string) digest {
	for word := range strings.FieldsSeq(text) {
		d = d.add(word)
	}
	return d
}

// past returns the offset after the next mark at or after i, or the end of src.
func past(src string, i int, mark string) int {
	if i < len(src) {
		if n := strings.Index(src[i:], mark); n >= 0 {
			return i + n + len(mark)
		}
	}
	return len(src)
}

// lineEnd returns the offset of the next line break, or the end of src.
func lineEnd(src string, i int) int {
	if n := strings.IndexByte(src[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(src)
}

// among reports whether word is in a list of words that has a space before and after each.
func among(word, list string) bool {
	for at := 1; word != "" && at < len(list); at++ {
		n := strings.Index(list[at:], word)
		if n < 0 {
			break
		}
		at += n
		if list[at-1] == ' ' && strings.HasPrefix(list[at+len(word):], " ") {
			return true
		}
	}
	return false
}
