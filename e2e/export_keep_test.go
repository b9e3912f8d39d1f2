package e2e

import (
	"strings"
	"testing"
)

func TestExportKeepsAnEditOfItsSection(t *testing.T) {
	c := newCrew(t)
	c.Write("CLAUDE.md", "# Rules\n")
	export := func() string { return c.Handoff("export", "--format", "claude").Exits(0).Stderr }
	export()
	lacks(t, "an export over an untouched section", export(), "is kept in")
	for _, before := range []string{"<!-- handoff:brief:end", "## Recent"} {
		rule := "- Mind the line before " + strings.Trim(before, "<!-# ") + "\n"
		c.Write("CLAUDE.md", strings.Replace(c.Read("CLAUDE.md"), before, rule+before, 1))
		c.mentions(export(), "is kept in")
		c.mentions(c.inShell(".", "cat .handoff/replaced-*"), rule)
	}
	// A section that came with the checkout is in git already.
	c.inShell(".", "git add CLAUDE.md; git commit -qm Rules; rm -r .handoff")
	lacks(t, "an export over a committed section", export(), "is kept in")
}
