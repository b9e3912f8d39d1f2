package redact

import (
	"regexp"
	"strings"
	"sync"
)

const (
	endMarker = "-----END"
	// headerGap leaves room for headers such as DEK-Info before a key's first line.
	headerGap = 200
	// lineGap leaves room for quotes, escapes and margins between the other lines.
	lineGap = 80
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

// index is strings.Index from an offset on.
func index(s, sub string, from int) int {
	if i := strings.Index(s[from:], sub); i >= 0 {
		return from + i
	}
	return -1
}

func isKeyText(c byte) bool { return isBase64(c) && c != '=' }

// isKeyLine reports whether a run of base64 is long enough, or random enough, to be a line of a key.
func isKeyLine(run string) bool {
	const fullLine, shortestLine = 48, 16
	if len(run) >= fullLine {
		return true
	}
	return len(run) >= shortestLine && isRandom(run)
}

// isBreak reports whether s could separate two lines of a key: it has no words and no blank line.
func isBreak(s string) bool {
	return strings.Count(s, "\n") <= 1 && !has(strings.ReplaceAll(s, `\n`, ""), isAlnum)
}

// bodyEnd returns where a key ends. end is after its opening marker or, if it has begun, after one of its lines.
func bodyEnd(s string, end, gap int, begun bool) int {
	for at := end; at < len(s) && at-end <= gap; {
		if strings.HasPrefix(s[at:], endMarker) {
			if !begun && !isShortBody(s[end:at]) {
				return end
			}
			return skip(s, at, func(c byte) bool { return c == '-' || c == ' ' || isUpper(c) })
		}
		next := skip(s, at, isBase64)
		isLast := begun && isLastLine(s, end, span{at, next})
		if isLast || isKeyLine(s[at:next]) {
			end, gap, begun = next, lineGap, true
		}
		// A short word without padding ends the key, unless the closing marker is near.
		if isLast && s[next-1] != '=' && next-at < 16 && !strings.Contains(s[next:min(len(s), next+lineGap)], endMarker) {
			return end
		}
		at = max(next, at+1)
	}
	return end
}

// isShortBody reports whether the text between two markers is base64, though no line of it is long.
func isShortBody(between string) bool {
	body := strings.Join(strings.Fields(strings.ReplaceAll(between, `\n`, " ")), "")
	return len(body) >= 8 && all(body, isBase64)
}

// isLastLine reports whether a run of base64 may be the short last line of a key whose line before it ends at previousEnd.
// Such a line ends in padding, or stands alone on the next line.
func isLastLine(s string, previousEnd int, run span) bool {
	if run.end-run.start <= 3 {
		return false
	}
	if s[run.end-1] == '=' {
		return true
	}
	endsLine := run.end == len(s) || s[run.end] < ' ' || isQuote(s[run.end])
	return endsLine && isBreak(s[previousEnd:run.start])
}

// bodyStart returns where the lines of a key begin that run up to the end of s.
func bodyStart(s string) int {
	start := len(s)
	for at := start; at > 0 && start-at <= lineGap; {
		from := skipBack(s, at, isBase64)
		isPaddedLastLine := at-from > 3 && s[at-1] == '=' && start == len(s)
		if isPaddedLastLine || isKeyLine(s[from:at]) {
			start = from
		}
		at = min(from, at-1)
	}
	if start < len(s) && s[start] == '+' {
		start++
	}
	return start
}
