package redact

import (
	"path"
	"strings"
)

// adjacentValues finds the values that follow their name with no sign between: after a flag, in a Dockerfile's ENV,
// in an XML element, and in the name and value of a manifest's variable.
func adjacentValues(in place, s string) (found []span) {
	for i := 0; i < len(s); i++ {
		start := i
		i = skip(s, i, isName)
		if i-start < len("token") || i-start > maxName || i == len(s) {
			continue
		}
		name, before, rest := s[start:i], s[max(0, start-16):start], s[:min(len(s), i+maxValue)]
		kind := kindOfName(name)
		if kind == ordinaryName || kind == headerName {
			continue
		}
		takesBareValue := strings.HasPrefix(name, "--") || strings.HasSuffix(before, "ENV ")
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
		case isBlank(s[i]) && takesBareValue:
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
		found = append(found, secretsInYAMLDocument(doc, at)...)
		at += len(doc)
	}
	return found
}

// secretsInYAMLDocument is yamlSecrets for one document, which starts at an offset in its file.
func secretsInYAMLDocument(doc string, at int) (found []span) {
	const none, notYetSeen = -1, 0
	isManifest := false
	for line := range strings.Lines(doc) {
		isManifest = isManifest || strings.TrimSpace(line) == "kind: Secret"
	}
	// parentIndent is that of the key that holds secrets, and nameIndent that of the names under it.
	parentIndent, nameIndent := none, none
	for line := range strings.Lines(doc) {
		indent, text := skip(line, 0, isBlank), strings.Trim(line, " \t\r\n")
		name, value, _ := strings.Cut(text, ":")
		value = strings.TrimSpace(value)
		opensBlock := value != "" && strings.Trim(value, "|>+-") == ""
		switch {
		case text == "":
		case parentIndent != none && indent > parentIndent:
			if nameIndent == notYetSeen {
				nameIndent = indent
			}
			secret := text
			if indent == nameIndent && value != "" && all(name, isName) {
				secret = value
			}
			onlyOpensBlock := indent == nameIndent && opensBlock
			if !onlyOpensBlock && !isPlaceholder(strings.Trim(secret, `"'`)) {
				end := at + indent + len(text)
				found = append(found, span{end - len(secret), end})
			}
		case isManifest && among(text, "data:", "stringData:"):
			parentIndent, nameIndent = indent, notYetSeen
		case opensBlock && kindOfName(name) > hintingName, opensBlock && strings.HasSuffix(name, "_KEY"):
			parentIndent, nameIndent = indent, none
		default:
			parentIndent = none
		}
		at += len(line)
	}
	return found
}
