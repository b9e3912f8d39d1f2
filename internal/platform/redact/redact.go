// Package redact clears text of secrets and leaves the rest, and the number of lines, as it was.
package redact

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/platform/plain"
)

// Mark stands where a secret was.
const Mark = "[REDACTED]"

// span is the bytes from start up to end.
type span struct{ start, end int }

// Text returns s with every secret in it replaced by Mark.
func Text(s string) string { return scan("", s) }

// Plain is Text that also takes out control characters. Those may split a secret or set it apart, so it looks before and after.
func Plain(s string) string { return Text(plain.Text(Text(s))) }

// File is Text for the content of a file, whose path may call for more: see IsSecretFile.
func File(path, content string) string {
	switch kindOfFile(path) {
	case secretSettings:
		return scan(path, namesOnly(content))
	case secretAlone:
		return scan(path, replace(content, loneWords(content)))
	case secretWhole:
		return replace(content, []span{{0, len(content)}})
	default:
		return scan(path, content)
	}
}

// scan runs every finder over s. The path may be empty.
func scan(path, s string) string {
	in := placeOf(path)
	return replace(s, withoutColours(s, func(s string) []span {
		folded := lower(s)
		return slices.Concat(privateKeys(s), urlPasswords(s), assignments(in, s), declarations(in, s), adjacentValues(in, s),
			yamlSecrets(path, s), byCommands(s, folded), cookies(s, folded), byRules(path, s, folded))
	}))
}

// replace puts a Mark in place of each line of each span. Spans may overlap.
func replace(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, next := range spans {
		merged = extend(merged, next)
	}
	var out strings.Builder
	done := 0
	for _, secret := range merged {
		out.WriteString(s[done:secret.start])
		first := true
		for line := range strings.Lines(s[secret.start:secret.end]) {
			text := strings.TrimRight(line, "\r\n")
			kept := 0
			if !first {
				kept = margin(text)
			}
			out.WriteString(text[:kept])
			if kept < len(text) {
				out.WriteString(Mark)
			}
			out.WriteString(line[len(text):])
			first = false
		}
		done = secret.end
	}
	return out.String() + s[done:]
}

// extend adds a span that starts no earlier than the last, joining the two if they touch.
func extend(spans []span, next span) []span {
	if last := len(spans) - 1; last >= 0 && next.start <= spans[last].end {
		spans[last].end = max(spans[last].end, next.end)
		return spans
	}
	return append(spans, next)
}

// margin measures a line's diff sign and indent, which stay so that a diff is still one.
func margin(line string) int {
	rest := line
	hasSign := strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-")
	if hasSign && !strings.HasPrefix(line, endMarker) {
		rest = line[1:]
	}
	return len(line) - len(strings.TrimLeft(rest, " \t"))
}
