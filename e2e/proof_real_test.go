package e2e

import (
	"testing"

	"handoff/internal/rig"
)

// Codex writes the text of a turn's last hook to its transcript with other line ends than it was given.
func TestMailWithControlCharactersArrivesOnceAtTheEndOfATurn(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, _ rig.Client) {
		gate := c.Model.Gate()
		c.Model.On(rig.Has("think it over"), rig.Say("thought").Held(gate))
		c.pane("impl").Submit("think it over")
		gate.Wait()
		m := c.send("impl", "saved on Windows\r\nan old Mac\rnext\u0085line\u2028and \x1b[1mbold\x7f")
		gate.Open()
		c.reaches(m, "read")
		c.once("impl", "saved on Windows")
	})
}
