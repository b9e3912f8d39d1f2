package rig

import "fmt"

// PathInProfile makes the person's login profile set the World's PATH. Only what they open by hand may need that:
// a login shell, or a Codex, which runs its commands in one.
func (w *World) PathInProfile() {
	w.T.Helper()
	w.Write("~/.bash_profile", fmt.Sprintf("PATH='%s'\nPS1='$ '\n", w.Getenv("PATH")))
}
