package terminal

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// These are the codes of the keys that the typing guard presses by itself.
const (
	Enter     = "\r"
	Backspace = "\x7f"
	Delete    = "\x1b[3~"
)

// Terminals report the modifiers as these bits.
const (
	shift = 1 << iota
	alt
	ctrl
)

// Code returns what a key sends, or "" if the key is not known. It takes the names that Key returns.
func Code(key string) string {
	base, held := cutModifiers(key)
	code := baseCode(base)
	upper := strings.ToUpper(code)
	hasControlCode := len(upper) == 1 && upper[0] >= 'A' && upper[0] <= '_'
	switch {
	case code == "" || held == 0:
		return code
	case held == alt:
		return "\x1b" + code
	case held&^alt == ctrl && hasControlCode:
		control := string(rune(upper[0] - '@'))
		if held&alt != 0 {
			return "\x1b" + control
		}
		return control
	case utf8.RuneCountInString(code) == 1:
		// Keys such as Ctrl-Enter have no classic code. Clients read the one of the "CSI u" protocol.
		char, _ := utf8.DecodeRuneInString(code)
		return fmt.Sprintf("\x1b[%d;%du", char, held+1)
	}
	return ""
}

func cutModifiers(key string) (base string, held int) {
	bits := map[string]int{"S-": shift, "M-": alt, "C-": ctrl}
	for len(key) > 2 && bits[strings.ToUpper(key[:2])] != 0 {
		held |= bits[strings.ToUpper(key[:2])]
		key = key[2:]
	}
	return key, held
}

func baseCode(key string) string {
	if utf8.RuneCountInString(key) == 1 {
		return key
	}
	return map[string]string{
		"enter": Enter, "escape": "\x1b", "tab": "\t", "btab": "\x1b[Z", "space": " ", "bspace": Backspace, "dc": Delete,
		"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
		"home": "\x1b[H", "end": "\x1b[F", "pageup": "\x1b[5~", "pagedown": "\x1b[6~",
		"f1": "\x1bOP", "f2": "\x1bOQ", "f3": "\x1bOR", "f4": "\x1bOS", "f5": "\x1b[15~", "f6": "\x1b[17~",
		"f7": "\x1b[18~", "f8": "\x1b[19~", "f9": "\x1b[20~", "f10": "\x1b[21~", "f11": "\x1b[23~", "f12": "\x1b[24~",
	}[strings.ToLower(key)]
}

// Chord returns what a binding in a client's settings sends: one key, such as "ctrl+enter", or several with blanks between.
// It returns "" if one of them is not known, or would interrupt or end a client that reads it in its usual way.
func Chord(binding string) string {
	var codes strings.Builder
	for _, key := range strings.Fields(binding) {
		switch code := Code(Key(key)); code {
		case "", "\x1b", Code("C-c"), Code("C-d"), Code("C-z"):
			return ""
		default:
			codes.WriteString(code)
		}
	}
	return codes.String()
}
