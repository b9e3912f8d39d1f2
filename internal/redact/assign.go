package redact

import (
	"path"
	"slices"
	"strings"
)

// maxValue bounds the look at one value, which keeps a huge line linear.
const maxValue = 4096

// urlPasswords finds the password in scheme://user:password@host, and a token in the place of the user.
func urlPasswords(s string) (found []span) {
	for at := index(s, "://", 0); at >= 0; at = index(s, "://", at+1) {
		start := at + len("://")
		url := s[start:min(len(s), start+maxValue)]
		url, _, _ = strings.Cut(url, "://")
		user, rest, ok := strings.Cut(url[:skip(url, 0, isBare)], ":")
		if token, _, atHost := strings.Cut(user, "@"); atHost || strings.HasPrefix(rest, "x-oauth-basic@") || strings.HasPrefix(rest, "@") {
			if len(token) >= 20 && all(token, isName) && random(token) {
				found = append(found, span{start, start + len(token)})
			}
		}
		end := strings.IndexByte(rest, '@')
		if !ok || end < 0 || strings.ContainsAny(user, "/[") {
			continue
		}
		if port, _, hasPath := strings.Cut(rest[:end], "/"); hasPath && (all(port, isDigit) || placeholder(port)) {
			continue
		}
		host, _, _ := strings.Cut(rest[end:], "/")
		end += strings.LastIndexByte(host, '@')
		if start += len(user) + 1; !placeholder(rest[:end]) {
			found = append(found, span{start, start + end})
		}
	}
	return found
}

// worth is how surely a name stands for a secret.
type worth int

const (
	ordinary worth = iota
	maybe          // a token or a key, which a parser has too
	surely         // a password
	header         // Authorization, whose value follows a scheme
)

func worthOf(name string) worth {
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool {
			return len(name) >= len(suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix)
		})
	}
	switch {
	case ends("password", "passwd", "passphrase", "_pass", "_pwd"):
		return surely
	case ends("secret", "token", "apikey", "api-key", "api_key", "secretkey", "secret_key", "access_key", "accesskey",
		"accountkey", "private_key", "secret_key_base", "credentials", "_auth"), strings.HasSuffix(name, "_KEY"), name == "pwd":
		return maybe
	case ends("authorization"):
		return header
	}
	return ordinary
}

// assignments finds values that only their name gives away, as in a dump of the environment or a header.
func assignments(file, s string) (found []span) {
	settings := slices.Contains([]string{".yml", ".yaml", ".ini", ".cfg", ".cnf", ".conf", ".properties"}, path.Ext(file))
	for i := 0; i < len(s); i++ {
		if s[i] != '=' && s[i] != ':' {
			continue
		}
		nameEnd := skipBack(s, i, func(c byte) bool { return isBlank(c) || isQuote(c) || c == '\\' || c == ']' })
		name := s[skipBack(s, nameEnd, isName):nameEnd]
		sign := s[i:skip(s, i, func(c byte) bool { return c == '=' || c == ':' || c == '>' })]
		after := i + len(sign)
		tight := nameEnd == i && sign == "=" && after < len(s) && !isBlank(s[after])
		i = after - 1
		kind := worthOf(name)
		if kind == ordinary || !slices.Contains([]string{"=", ":", ":=", "=>"}, sign) {
			continue
		}
		at, quoted := valueAt(s[:min(len(s), after+maxValue)], after)
		if kind == header {
			at = afterScheme(s, at)
		}
		value := s[at.start:at.end]
		variable := name == strings.ToUpper(name) && (tight || settings)
		if !placeholder(value) && isSecret(kind, value, quoted, variable, settings) {
			found, i = append(found, at), at.end-1
		} else if !quoted {
			i = max(i, at.end-reach) // minified code is one bare word, not to be read again for each name in it
		}
	}
	return found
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
		if strings.HasPrefix(s[end:], s[at:open+1]) && (open > at || s[end-1] != '\\') {
			break
		}
		end++
	}
	return span{open + 1, end}, true
}

func afterScheme(s string, value span) span {
	s = s[:min(len(s), value.start+maxValue)]
	start := value.start
	if end := skip(s, start, isLetter); slices.Contains([]string{"bearer", "basic", "token", "bot", "apikey"}, lower(s[start:end])) {
		start = skip(s, end, isBlank)
	}
	return span{start, skip(s, start, isToken)}
}

// isSecret judges a value by how sure its name is and by where it stands: a bare word in code is an expression.
func isSecret(kind worth, value string, quoted, variable, settings bool) bool {
	mixed := has(value, isDigit) && has(value, isLetter)
	spaced := strings.ContainsAny(value, " \t")
	switch {
	case len(value) < 4, slices.Contains([]string{"true", "false", "null", "none"}, lower(value)):
		return false
	case strings.Count(value, ".") == 2 && strings.Trim(value, "^~.0123456789") == "": // the version of a package such as hash-password
		return false
	case kind == header:
		return len(value) >= 8 && (mixed || random(value) || strings.HasSuffix(value, "="))
	case variable && kind == surely:
		return quoted || !isExpression(value) || !strings.ContainsAny(value[len(value)-1:], ",)([")
	case variable:
		return len(value) >= 8 && !spaced && (quoted || !isExpression(value)) && !strings.HasPrefix(value, "/")
	case !quoted && settings && kind == surely:
		return true
	case !quoted:
		return !isExpression(value) && mixed && (kind == surely && len(value) >= 6 || random(value))
	case kind == surely:
		label := !mixed && (spaced || strings.Contains(lower(value), "pass"))
		return !label && !strings.HasPrefix(value, " ") && !strings.HasPrefix(value, "+")
	}
	return len(value) >= 8 && !spaced && (mixed || random(value))
}

// isExpression matches a call, an index, an argument or a qualified name.
func isExpression(value string) bool {
	head := value[:skip(value, 0, isName)]
	if random(head) {
		return false
	}
	if len(head) == len(value) {
		return strings.Contains(strings.TrimRight(head, "."), ".")
	}
	return strings.ContainsAny(value[len(head):][:1], "([{,)") || head == "" && strings.ContainsAny(value[:1], "&*")
}
