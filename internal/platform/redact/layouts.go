package redact

import (
	"path"
	"strings"
)

// neighbours finds the values that follow their name with no sign between: after a flag, in a Dockerfile's ENV,
// in an XML element, and in the name and value of a manifest's variable.
func neighbours(in place, s string) (found []span) {
	for i := 0; i < len(s); i++ {
		start := i
		if i = skip(s, i, isName); i-start < len("token") || i-start > maxName || i == len(s) {
			continue
		}
		name, before, rest := s[start:i], s[max(0, start-16):start], s[:min(len(s), i+maxValue)]
		kind := worthOf(name)
		if kind == ordinary || kind == header {
			continue
		}
		var at span
		var quoted, declared bool
		switch lead := strings.TrimRight(before, ` "'`); {
		case strings.HasSuffix(before, "<") && s[i] == '>':
			at, quoted = span{i + 1, skip(rest, i+1, func(c byte) bool { return c != '<' && c != '\n' })}, true
			if !strings.HasPrefix(s[at.end:], "</"+name) {
				continue
			}
		case strings.HasSuffix(lead, "name:") || strings.HasSuffix(lead, `"name":`):
			next := skip(rest, i, func(c byte) bool { return c <= ' ' || c == ',' || isQuote(c) })
			if !strings.HasPrefix(rest[next:], "value:") && !strings.HasPrefix(rest[next:], `value":`) {
				continue
			}
			at, quoted = valueAt(rest, index(rest, ":", next)+1)
			declared = name == strings.ToUpper(name)
		case isBlank(s[i]) && (strings.HasPrefix(name, "--") || strings.HasSuffix(before, "ENV ")):
			at, quoted = valueAt(rest, i)
			declared = name[0] != '-'
		default:
			continue
		}
		c := candidate{kind: kind, value: s[at.start:at.end], quoted: quoted, variable: declared, place: place{locale: in.locale}}
		if c.isSecret() && c.value[0] != '-' {
			found, i = append(found, at), at.end
		}
	}
	return found
}

// yamlSecrets finds what only its indentation marks: the text below `password: |`, and the data of a Kubernetes Secret.
func yamlSecrets(file, s string) (found []span) {
	if ext := path.Ext(file); ext != ".yml" && ext != ".yaml" {
		return nil
	}
	at := 0
	for _, doc := range strings.SplitAfter(s, "\n---") {
		manifest := false
		for line := range strings.Lines(doc) {
			manifest = manifest || strings.TrimSpace(line) == "kind: Secret"
		}
		opened, keys := -1, -1 // the indents of the key that holds secrets, and of the names under it
		for line := range strings.Lines(doc) {
			indent, text := skip(line, 0, isBlank), strings.Trim(line, " \t\r\n")
			name, value, _ := strings.Cut(text, ":")
			value = strings.TrimSpace(value)
			block := value != "" && strings.Trim(value, "|>+-") == ""
			switch {
			case text == "":
			case opened >= 0 && indent > opened:
				if keys == 0 {
					keys = indent
				}
				secret := text
				if indent == keys && value != "" && all(name, isName) {
					secret = value
				}
				if end := at + indent + len(text); !placeholder(strings.Trim(secret, `"'`)) && (indent != keys || !block) {
					found = append(found, span{end - len(secret), end})
				}
			case manifest && (text == "data:" || text == "stringData:"):
				opened, keys = indent, 0
			case block && worthOf(name) > perhaps, block && strings.HasSuffix(name, "_KEY"):
				opened, keys = indent, -1
			default:
				opened = -1
			}
			at += len(line)
		}
	}
	return found
}
