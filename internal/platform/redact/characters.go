package redact

import (
	"math"
	"strings"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isUpper(c &^ 0x20) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }
func isName(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' || c == '.' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isToken(c byte) bool  { return isName(c) || isBase64(c) || c == '~' }
func isBare(c byte) bool   { return c > ' ' && !isQuote(c) }

// skip returns the end of the run of bytes of a class that starts at i.
func skip(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run of bytes of a class that ends at i.
func skipBack(s string, i int, class func(byte) bool) int {
	for i > 0 && class(s[i-1]) {
		i--
	}
	return i
}

// all reports whether every byte of s is of a class.
func all(s string, class func(byte) bool) bool { return skip(s, 0, class) == len(s) }

// has reports whether any byte of s is of a class.
func has(s string, class func(byte) bool) bool {
	return !all(s, func(c byte) bool { return !class(c) })
}

// lower folds only ASCII letters, so that an offset in the result is also one in s.
func lower(s string) string {
	b := []byte(s)
	for i, c := range b {
		if isUpper(c) {
			b[i] = c | 0x20
		}
	}
	return string(b)
}

// isRandom tells generated text from names, which change between capitals, small letters and digits far less often.
func isRandom(s string) bool {
	changes, inWords, run := 0, 0, 0
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		startsCapital := !isUpper(a) && isUpper(b)
		changesClass := isDigit(a) != isDigit(b) || startsCapital
		if isAlnum(a) && isAlnum(b) && changesClass {
			changes++
		}
		run++
		if !isLetter(b) || isUpper(b) {
			run = 0
		} else if run >= 2 {
			inWords++
		}
	}
	qualifiedName := strings.Contains(s, ".") && inWords*3 >= len(s)
	return changes >= 3 && changes*6 >= len(s) && !qualifiedName
}

// entropy returns the Shannon entropy of s, in bits for each byte.
func entropy(s string) (bits float64) {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

// isPlaceholder matches what stands for a secret: a variable, a template, a format verb or a mask.
func isPlaceholder(value string) bool {
	if strings.Trim(value, "*.xX…") == "" || strings.HasPrefix(value, Mark[:len(Mark)-1]) {
		return true
	}
	for _, opening := range []string{"${", "$(", "{{", "#{", "%(", "<%", "!secret ", "!vault ", "!Ref ", "!Sub ", "!env "} {
		if strings.HasPrefix(value, opening) {
			return true
		}
	}
	switch rest := value[1:]; value[0] {
	case '$':
		likeVariable := rest == strings.ToUpper(rest) || !has(rest, isDigit)
		return all(rest, isName) && likeVariable
	case '%':
		onlyVerbs := !has(strings.NewReplacer("%s", "", "%d", "", "%v", "").Replace(value), isAlnum)
		return len(rest) <= 2 || strings.HasSuffix(rest, "%") || onlyVerbs
	case '{', '<':
		return strings.HasSuffix(rest, "}") || strings.HasSuffix(rest, ">")
	}
	return false
}
