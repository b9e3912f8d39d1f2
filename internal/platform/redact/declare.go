package redact

import (
	"strings"
)

// A bridge is what may stand between a telling name and its value. Each is tried at the end of the name.
const (
	// literalStart is a prefix such as Python's b or C#'s @, and the quote.
	literalStart = `(?:[bBrRuUfL@]|[bB][rR]|r#+|u8)?(?:""|'')?(\\?["'\x60])`

	// directBridge leaves no doubt that the literal is the name's value.
	directBridge = `^(?:` +
		`[?!]?[ \t]*:[ \t]*[\w&'<>\[\]|?., ]{1,60}?[ \t]*=\s*` + // a type after a colon
		`|[ \t]+\*?(?:\[\])?[\w.]+[ \t]*=\s*` + // a type after a blank
		`|(?:\[\w*\]|[ \t]*\{[ \w;]+\})?[ \t]*(?::?=|<-|\?=)\s*(?:\(\s*)?` + // an array, a property, or a literal on the next line
		`|\\?["']?[ \t]*[:：][ \t]*` +
		`|["'][ \t]+(?:[\w:-]+="[^"\n]*"[ \t]+)?(?i:value|content|default)=` + // the next attribute of an element
		`)` + literalStart

	// looseBridge is also written where the literal is only a label or another name.
	looseBridge = `^(?:` +
		`[ \t]+(?:(?i:is|to|as)[ \t]+)?` + // a macro, SQL, Gradle or prose
		`|\(\s*` + // a setter
		`|["'][ \t]*,\s*(?:default[ \t]*=[ \t]*)?` + // a pair of arguments
		`|["')\]]*[ \t]*(?:\|\||\?\?|\?:|or|[=!]==?)[ \t]*` + // a fallback or a comparison
		`|["'\]]*(?:[ \t]*:[ \t]*[\w&<>\[\].]+)?[ \t]*(?::?=|:|=>)[ \t]*(?:new )?[\w.:\[\]]+\(` + // a conversion
		`)` + literalStart

	// bareBridge leads to a value without quotes: in a command, a table, a default of the shell or a property list.
	bareBridge = `^(?:[\x60*]*[ \t]*[|：][ \t]*\x60?|:-|</key>\s*<string>|["']>|[ \t]+(?:is[ \t]+)?)([^\s"'\x60|<},;()]+)(?:[\s"'\x60|<},;]|$)`

	// bridgeReach bounds the look behind a name, which keeps a huge line linear.
	bridgeReach = 160
)

// declarations finds the values that stand apart from their telling name by more than a sign.
func declarations(at place, s string) (found []span) {
	for i := 0; i < len(s); i++ {
		start := i
		i = skip(s, i, isName)
		if i == len(s) || i-start > maxName {
			continue
		}
		kind := kindOfName(s[start:i])
		if kind == ordinaryName || kind == headerName {
			continue
		}
		if value, ok := declared(candidate{kind: kind, place: at}, s, i); ok {
			found, i = append(found, value), value.end
		}
	}
	return found
}

// declared returns the secret that follows the name which ends at an offset.
func declared(c candidate, s string, nameEnd int) (value span, ok bool) {
	s = s[:min(len(s), nameEnd+maxValue)]
	near := s[nameEnd:min(len(s), nameEnd+bridgeReach)]
	if strings.ContainsAny(near, "\"'`") {
		for _, bridge := range []string{directBridge, looseBridge} {
			m := compiled(bridge).FindStringSubmatchIndex(near)
			if m == nil {
				continue
			}
			value, c.quoted = valueAt(s, nameEnd+m[2])
			c.value = s[value.start:value.end]
			meant := bridge == directBridge || isUnlikeAName(c)
			if meant && c.isSecret() {
				return value, true
			}
		}
	}
	// A sign is left to assignments.
	if rest := strings.TrimLeft(near, " \t"); rest == "" || strings.ContainsAny(rest[:1], "=,;.()\n") || strings.HasPrefix(rest, ": ") {
		return value, false
	}
	const nearWord = 32
	isValue := strings.HasPrefix(near, ":-") || strings.HasPrefix(near, "</key>")
	mayBeGenerated := has(near[:min(len(near), nearWord)], func(c byte) bool { return isDigit(c) || isUpper(c) })
	if !isValue && !mayBeGenerated {
		return value, false
	}
	m := compiled(bareBridge).FindStringSubmatchIndex(near)
	if m == nil {
		return value, false
	}
	value = span{nameEnd + m[2], nameEnd + m[3]}
	if m[3] == len(near) {
		value.end = skip(s, value.end, isBare)
	}
	c.value, c.quoted = strings.TrimRight(s[value.start:value.end], ".:"), false
	if isValue {
		c.quoted = true
		return value, c.isSecret()
	}
	return value, c.isSecret() && isGenerated(c.value) && !strings.ContainsAny(c.value, "[{")
}

// isUnlikeAName tells a secret from the name of a variable or a field, which a call is given far more often.
func isUnlikeAName(c candidate) bool {
	if isGenerated(c.value) {
		return true
	}
	return c.kind == passwordName && isMixed(c.value) && !isSpaced(c.value) && !holdsStem(c.value) && !strings.ContainsAny(c.value, "%\\")
}

// commandPasswords lists the programs and statements that take a password with no name beside it.
// The first word must be in a text before the pattern is tried, and the pattern's group is the password.
var commandPasswords = [...][2]string{
	{"mysql", `\bmysql\w*\b[^\n|;&]{0,200}?\s-p["']?([^\s"'\x60]{4,})`},
	{"mariadb", `\bmariadb[\w-]*\b[^\n|;&]{0,200}?\s-p["']?([^\s"'\x60]{4,})`},
	{"sshpass", `\bsshpass\s+-p\s*["']?([^\s"'\x60]{4,})`},
	{" login ", `\b(?:docker|podman|helm registry|az|oc) login\b[^\n|;&]{0,200}?\s-p[ =]["']?([^\s"'\x60]{4,})`},
	{"redis-cli", `\bredis-cli\b[^\n|;&]{0,200}?\s-a ["']?([^\s"'\x60]{4,})`},
	{"identified ", `(?i)\bidentified (?:with \w+ )?by ["']([^\n"']{4,})["']`},
	{"with password ", `(?i)\bwith password '([^\n']{4,})'`},
	{"@tcp(", `[\w.-]:([^\s"'\x60:]{4,})@tcp\(`},
	{"@unix(", `[\w.-]:([^\s"'\x60:]{4,})@unix\(`},
	{"jdbc:oracle", `jdbc:oracle:\w+:\w+/([^\s"'\x60@]{4,})@`},
	{"machine ", `\bmachine \S+\s+login \S+\s+password (\S{4,})`},
}

// byCommands finds passwords by the command or the address that they stand in.
func byCommands(s, folded string) (found []span) {
	for _, command := range commandPasswords {
		for at := index(folded, command[0], 0); at >= 0; {
			from, to := max(0, at-reach), min(len(s), at+wideReach)
			for _, m := range compiled(command[1]).FindAllStringSubmatchIndex(s[from:to], -1) {
				if !isPlaceholder(s[from+m[2] : from+m[3]]) {
					found = append(found, span{from + m[2], from + m[3]})
				}
			}
			at = index(folded, command[0], min(len(s), at+wideReach/4))
		}
	}
	return found
}

// cookies finds the generated values in a Cookie or Set-Cookie header, and after curl's flag for one.
func cookies(s, folded string) (found []span) {
	for at := index(folded, "cookie", 0); at >= 0; {
		at += len("cookie")
		m := compiled(`^(?:\\?["']?[ \t]*[:,][ \t]*| )\\?["']?([\w.-]+=[^\n"'\\]*)`).FindStringSubmatchIndex(s[at:min(len(s), at+maxValue)])
		if m != nil {
			offset := at + m[2]
			for pair := range strings.SplitSeq(s[offset:at+m[3]], ";") {
				name, value, _ := strings.Cut(pair, "=")
				if value, _, _ = strings.Cut(value, " "); isGenerated(value) && !isPlaceholder(value) {
					found = append(found, span{offset + len(name) + 1, offset + len(name) + 1 + len(value)})
				}
				offset += len(pair) + 1
			}
			at += m[1]
		}
		at = index(folded, "cookie", at)
	}
	return found
}
