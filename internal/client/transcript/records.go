package transcript

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// deepest is the nesting beyond which a record is refused, since the JSON library checks it by recursion.
const deepest = 10_000

// IsRecord reports whether a line is exactly one valid JSON object.
func IsRecord(line []byte) bool {
	line = bytes.TrimSpace(line)
	if !bytes.HasPrefix(line, []byte("{")) {
		return false
	}
	mayBeTooDeep := len(line) > 4*deepest
	if mayBeTooDeep && objectLength(line) != len(line) {
		return false
	}
	return gjson.ValidBytes(line)
}

// HasAny reports whether a line holds one of these words. It is the cheap test before a line is decoded.
func HasAny(line []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(line, []byte(word)) })
}

// ParseTime reads a record's timestamp. It returns zero for one that is missing or malformed.
func ParseTime(timestamp string) time.Time {
	if timestamp == "" {
		return time.Time{}
	}
	at, _ := time.Parse(time.RFC3339, timestamp)
	return at
}

// Between returns the text between the first open and the following end, without space around it.
func Between(text, open, end string) string {
	_, rest, _ := strings.Cut(text, open)
	inner, _, _ := strings.Cut(rest, end)
	return strings.TrimSpace(inner)
}

// eachRecord calls each for the records of a line. A client that was killed in a write leaves a torn record or no
// line end, and the next record then follows on the same line. So whole records are taken from both ends of a line.
func eachRecord(line []byte, each func(record []byte)) {
	if IsRecord(line) {
		each(line)
		return
	}
	for {
		line = trimPadding(line)
		length := objectLength(line)
		if !IsRecord(line[:length]) {
			break
		}
		each(line[:length])
		line = line[length:]
	}
	var last [][]byte
	for {
		start := lastObjectStart(line)
		if !IsRecord(line[start:]) || isPartOfTornRecord(line, start) {
			break
		}
		last = append(last, line[start:])
		line = trimPadding(line[:start])
	}
	for _, record := range slices.Backward(last) {
		each(record)
	}
}

// mayHoldSeveral is a cheap test that is true of every line with two whole records.
func mayHoldSeveral(line []byte) bool { return bytes.Contains(line, []byte(`}{"`)) }

// trimPadding also removes zero bytes, which a file system may leave after a crash, and a byte order mark.
func trimPadding(line []byte) []byte { return bytes.Trim(line, " \t\r\n\x00\ufeff") }

// isPartOfTornRecord reports whether the object at start stands where a value would, in the torn record before it.
// Such an object may be a subagent's message or a tool's result, so it counts only if it begins as that record does.
func isPartOfTornRecord(line []byte, start int) bool {
	torn := trimPadding(line[:start])
	if len(torn) == 0 || !strings.ContainsRune(":[,", rune(torn[len(torn)-1])) {
		return false
	}
	firstKey, _, _ := bytes.Cut(torn, []byte(":"))
	return !bytes.HasPrefix(line[start:], firstKey)
}

// objectLength returns the length of the object with which data begins, or 0 if it has no end or is nested too deeply.
func objectLength(data []byte) int {
	depth := 0
	for i := 0; i < len(data) && depth <= deepest; i++ {
		switch data[i] {
		case '"':
			i += 1 + stringLength(data[i+1:])
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth <= 0 {
				return i + 1
			}
		}
	}
	return 0
}

// lastObjectStart returns where the object with which data ends begins, or len(data) if it has no beginning.
func lastObjectStart(data []byte) int {
	depth, inString := 0, false
	for i := len(data) - 1; i >= 0; i-- {
		switch c := data[i]; {
		case c == '"' && !isEscaped(data, i):
			inString = !inString
		case inString:
		case c == '}':
			depth++
		case c == '{':
			depth--
			if depth <= 0 {
				return i
			}
		}
	}
	return len(data)
}

// stringLength returns how much of data comes before the quote that ends a JSON string, which began just ahead of data.
func stringLength(data []byte) int {
	for at := 0; ; at++ {
		quote := bytes.IndexByte(data[at:], '"')
		if quote < 0 {
			return len(data)
		}
		at += quote
		if !isEscaped(data, at) {
			return at
		}
	}
}

// isEscaped reports whether an odd number of backslashes stands before an index.
func isEscaped(data []byte, at int) bool {
	backslashes := at - len(bytes.TrimRight(data[:at], `\`))
	return backslashes%2 == 1
}

// WithMeanings adds to an answer the description of each option that it chose. options is a question's list of objects
// with a label and a description, which all clients write alike. Several chosen labels are joined by commas.
func WithMeanings(answer string, options gjson.Result) string {
	var meanings []string
	for option := range options.Values() {
		label, description := option.Get("label").Str, option.Get("description").Str
		isChosen := strings.Contains(", "+answer+", ", ", "+label+", ")
		if isChosen && label != "" && description != "" {
			meanings = append(meanings, description)
		}
	}
	if len(meanings) == 0 {
		return answer
	}
	return answer + ": " + strings.Join(meanings, " ")
}
