package redact

import (
	"regexp"
	"strings"
	"sync"
)

const (
	endMarker = "-----END"
	// How far apart the parts of a key may lie: room for headers such as DEK-Info before its first line,
	// and for quotes, escapes and margins between the others.
	headerGap = 200
	lineGap   = 80
)

// keyOpenings are how the usual key formats begin in base64, so that a key is known without its markers.
// The last three are "PRIVATE KEY" at each alignment, in a PEM file that was encoded once more.
var keyOpenings = [...]string{
	"IBAAKCAQEA", "IBAAKCAgEA", "IBAAKBgQ", "IBADANBgkqhkiG9w0BAQEFAAS", "b3BlbnNzaC1rZXktdjE", "MHcCAQEEI",
	"MIGHAgEAMBMGByqGSM49", "MC4CAQAwBQYDK2VwBCIEI", "UFJJVkFURSBLRVkt", "BSSVZBVEUgS0VZLS", "QUklWQVRFIEtFWS0t",
}

var keyMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-{4,5} ?(BEGIN|END)[ A-Z0-9]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}`)
})

// privateKeys finds keys that are whole, torn at either end, escaped, or spread over string literals.
// A marker with no key beside it is ordinary code.
func privateKeys(s string) (found []span) {
	for _, opening := range keyOpenings {
		for at := index(s, opening, 0); at >= 0; {
			key := span{skipBack(s, at, isKeyText), bodyEnd(s, skip(s, at, isBase64), lineGap, true)}
			found = append(found, key)
			at = index(s, opening, key.end)
		}
	}
	done := 0
	for at := index(s, "PRIVATE KEY", 0); at >= 0; at = index(s, "PRIVATE KEY", max(at+1, done)) {
		from := max(done, at-40)
		m := keyMarker().FindStringSubmatchIndex(s[from:min(len(s), at+24)])
		if m == nil {
			continue
		}
		marker := span{from + m[0], from + m[1]}
		key := marker
		if s[from+m[2]] == 'B' {
			key.end = bodyEnd(s, marker.end, headerGap, false)
		} else {
			key.start = done + bodyStart(s[done:marker.start])
		}
		if key != marker {
			found, done = append(found, key), key.end
		}
	}
	return found
}

func index(s, sub string, from int) int {
	if i := strings.Index(s[from:], sub); i >= 0 {
		return from + i
	}
	return -1
}

func isKeyText(c byte) bool { return isBase64(c) && c != '=' }

func isKeyLine(run string) bool { return len(run) >= 48 || len(run) >= 16 && random(run) }

// isBreak matches what parts one line of a key from the next: no words, and no blank line.
func isBreak(s string) bool {
	return strings.Count(s, "\n") <= 1 && !has(strings.ReplaceAll(s, `\n`, ""), isAlnum)
}

// bodyEnd follows a key from end, which is after its opening marker or, if it has begun, after one of its lines.
func bodyEnd(s string, end, gap int, begun bool) int {
	for at := end; at < len(s) && at-end <= gap; {
		if strings.HasPrefix(s[at:], endMarker) {
			between := strings.Fields(strings.ReplaceAll(s[end:at], `\n`, " "))
			if body := strings.Join(between, ""); begun || len(body) >= 8 && all(body, isBase64) {
				return skip(s, at, func(c byte) bool { return c == '-' || c == ' ' || isUpper(c) })
			}
			return end
		}
		next := skip(s, at, isBase64)
		// A last line is short: it ends in padding, or is all that stands on the line after a long one.
		short := begun && next-at > 3 && (s[next-1] == '=' || isBreak(s[end:at]) && (next == len(s) || s[next] < ' ' || isQuote(s[next])))
		if short || isKeyLine(s[at:next]) {
			end, gap, begun = next, lineGap, true
			if short && s[next-1] != '=' && !strings.Contains(s[next:min(len(s), next+lineGap)], endMarker) && next-at < 16 {
				return end
			}
		}
		at = max(next, at+1)
	}
	return end
}

// bodyStart returns where the lines of a key begin that run up to the end of s.
func bodyStart(s string) int {
	start := len(s)
	for at := start; at > 0 && start-at <= lineGap; {
		from := skipBack(s, at, isBase64)
		if isKeyLine(s[from:at]) || at-from > 3 && s[at-1] == '=' && start == len(s) {
			start = from
		}
		at = min(from, at-1)
	}
	if start < len(s) && s[start] == '+' {
		start++
	}
	return start
}
