package e2e

import (
	"testing"

	"handoff/internal/rig"
)

// slowClient shows a paste as a chip, and only after longer than a paste is usually given.
const slowClient = `import os, time, tty
tty.setraw(0)
os.write(1, b"\x1b[?2004h> ")
paste = b""
while b"\x1b[201~" not in paste:
    paste += os.read(0, 65536)
time.sleep(5)
os.write(1, b"[Pasted 9 lines]")
if os.read(0, 1) == b"\r":
    os.write(1, b" submitted")
time.sleep(600)
`

func TestAPasteThatIsDrawnLateIsStillSubmitted(t *testing.T) {
	c := newCrew(t)
	rig.NeedProgram(t, "python3")
	c.Write("~/.handoffrc", `{"agents": {"slow": {"command": "python3 `+c.Write("~/slow.py", slowClient)+`"}}}`)
	c.start("impl=slow")
	c.send("impl", "a letter")
	c.pane("impl").WaitFor("submitted")
}
