package redact

import (
	"slices"
	"strings"
)

// These limits on a name and a value keep the time for a huge line linear.
const (
	maxName  = 128
	maxValue = 4096
)

// urlPasswords finds the password in scheme://user:password@host, and a token in the place of the user.
func urlPasswords(s string) (found []span) {
	for at := index(s, "://", 0); at >= 0; at = index(s, "://", at+1) {
		start := at + len("://")
		url := s[start:min(len(s), start+maxValue)]
		url, _, _ = strings.Cut(url, "://")
		user, rest, ok := strings.Cut(url[:skip(url, 0, isBare)], ":")
		token, _, atHost := strings.Cut(user, "@")
		hasNoPassword := atHost || strings.HasPrefix(rest, "x-oauth-basic@") || strings.HasPrefix(rest, "@")
		if hasNoPassword && len(token) >= 20 && all(token, isName) && isRandom(token) {
			found = append(found, span{start, start + len(token)})
		}
		end := strings.IndexByte(rest, '@')
		if !ok || end < 0 || strings.ContainsAny(user, "/[") {
			continue
		}
		if port, _, hasPath := strings.Cut(rest[:end], "/"); hasPath && isPort(port) {
			continue
		}
		host, _, _ := strings.Cut(rest[end:], "/")
		end += strings.LastIndexByte(host, '@')
		start += len(user) + 1
		if !isPlaceholder(rest[:end]) {
			found = append(found, span{start, start + end})
		}
	}
	return found
}

func isPort(text string) bool { return all(text, isDigit) || isPlaceholder(text) }

// assignments finds values that only their name gives away, as in a dump of the environment or a header.
func assignments(in place, s string) (found []span) {
	for i := 0; i < len(s); i++ {
		if s[i] != '=' && s[i] != ':' {
			continue
		}
		nameEnd := skipBack(s, i, func(c byte) bool { return isBlank(c) || isQuote(c) || c == '\\' || c == ']' || c == '*' })
		name := s[max(nameEnd-maxName, skipBack(s, nameEnd, isName)):nameEnd]
		sign := s[i:skip(s, i, func(c byte) bool { return c == '=' || c == ':' || c == '>' })]
		after := i + len(sign)
		c := candidate{kind: kindOfName(name), place: in, tight: nameEnd == i && sign == "=" && after < len(s) && !isBlank(s[after])}
		i = after - 1
		if c.kind == ordinaryName || !among(sign, "=", ":", ":=", "=>") {
			continue
		}
		near := s[:min(len(s), after+maxValue)]
		if strings.HasPrefix(near[after:], "** ") { // The sign was inside a bold label.
			after += len("**")
		}
		var at span
		at, c.quoted = valueAt(near, after)
		switch {
		case c.kind == headerName:
			at = afterScheme(s, at)
		case c.kind == passwordName && !c.quoted:
			at = extendToPhrase(c, near, at)
		}
		c.value = s[at.start:at.end]
		setLikeVariable := c.tight || in.settings
		c.variable = setLikeVariable && name == strings.ToUpper(name)
		if c.isSecret() {
			found, i = append(found, at), at.end-1
		} else if !c.quoted {
			i = max(i, at.end-reach) // Minified code is one bare word, which must not be read again for each name in it.
		}
	}
	return found
}

// extendToPhrase extends the first word of a bare password to the end of its line, where a value may have blanks in it.
func extendToPhrase(c candidate, s string, word span) span {
	if c.source || c.tight || word.end == len(s) || !isBlank(s[word.end]) {
		return word
	}
	line := s[word.start:skip(s, word.start, func(c byte) bool { return c != '\n' && c != '\r' })]
	line, _, _ = strings.Cut(line, " #")
	line = strings.TrimRight(line, " \t")
	if len(line) <= word.end-word.start || strings.ContainsAny(line, ",={}") {
		return word
	}
	const mostWords = 6
	words := strings.Fields(line)
	holdsSecret := len(words) <= mostWords && slices.ContainsFunc(words[1:], isGenerated)
	if c.settings || holdsSecret {
		return span{word.start, word.start + len(line)}
	}
	return word
}

// valueAt returns the string literal or bare word that follows a sign.
func valueAt(s string, at int) (value span, quoted bool) {
	at = skip(s, at, isBlank)
	open := at
	if strings.HasPrefix(s[at:], `\"`) {
		open++
	}
	if open == len(s) || !isQuote(s[open]) {
		return span{at, skip(s, at, isBare)}, false
	}
	end := open + 1
	for end < len(s) && s[end] != '\n' && s[end] != '\r' {
		// A literal that was opened by an escaped quote is closed by one.
		isEscaped := open == at && s[end-1] == '\\'
		if !isEscaped && strings.HasPrefix(s[end:], s[at:open+1]) {
			break
		}
		end++
	}
	return span{open + 1, end}, true
}

// afterScheme returns the credentials in the value of an Authorization header.
func afterScheme(s string, value span) span {
	s = s[:min(len(s), value.start+maxValue)]
	start := value.start
	if end := skip(s, start, isLetter); slices.Contains([]string{"bearer", "basic", "token", "bot", "apikey"}, lower(s[start:end])) {
		start = skip(s, end, isBlank)
	}
	return span{start, skip(s, start, isToken)}
}
