package terminal

import "testing"

func TestABindingBecomesTheBytesOfItsKeys(t *testing.T) {
	for binding, want := range map[string]string{
		"enter": "\r", "Return": "\r", "f5": "\x1b[15~", "ctrl+y": "\x19", "ctrl-j": "\n", "alt+enter": "\x1b\r", "ctrl+alt+s": "\x1b\x13",
		"ctrl+enter": "\x1b[13;5u", "shift-enter": "\x1b[13;2u", "ctrl+shift+s": "\x1b[115;6u", "ctrl+x ctrl+s": "\x18\x13",
		"": "", "f13": "", "ctrl+f5": "", "cmd+enter": "", "leader s": "", "escape": "", "ctrl+c": "", "ctrl+x ctrl+d": "",
	} {
		if got := Chord(binding); got != want {
			t.Errorf("%q sends %q, want %q", binding, got, want)
		}
	}
}
