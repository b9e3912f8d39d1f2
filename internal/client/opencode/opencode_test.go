package opencode

import (
	"testing"

	"handoff/internal/client"
	"handoff/internal/platform/screen"
)

func TestABranchsNameIsNoSignOfWork(t *testing.T) {
	for footer, want := range map[string]client.Activity{"~/kernel:fix-interrupts": client.Waiting, "⬝⬝■■  esc interrupt": client.Working} {
		s := screen.Screen{Rows: screen.Parse("┃\n┃\n┃\n┃  Build\n╹▀▀▀▀▀▀\n " + footer), CursorX: 3, CursorY: 1, CursorVisible: true}
		if got := New().ReadScreen(s, client.Session{}); got.Activity != want {
			t.Errorf("above %q it reads %+v", footer, got)
		}
	}
}
