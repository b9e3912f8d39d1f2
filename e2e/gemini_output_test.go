package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

// lateReader makes Node.js begin to read each command's terminal a second late, as a client on a busy machine does.
const lateReader = `
const { ReadStream } = require("tty");
const read = ReadStream.prototype._read;
ReadStream.prototype._read = function (size) {
  if (this === process.stdin || this.begun) return read.call(this, size);
  setTimeout(() => { this.begun = true; if (!this.destroyed) read.call(this, size); }, 1000);
};
`

func TestABusyGeminiGetsAllThatACommandPrinted(t *testing.T) {
	c := newCrew(t, rig.With(rig.Gemini))
	c.Handoff("setup", "--yes").OK()
	c.Setenv("NODE_OPTIONS", "--require "+c.Write("~/late.cjs", lateReader))
	pane := c.byHand(rig.Gemini)
	out := c.tell(pane, "join as docs", rig.Shell("handoff claim docs"))
	c.mentions(out, "You are the agent")
	if strings.Contains(out, "\x1b") || len(out) > 10_000 {
		t.Errorf("the model got more than the command's text: %q", out)
	}
}
