package e2e

import (
	"strings"
	"testing"
)

func TestApprovedCommandsRunGitInNoOtherRepository(t *testing.T) {
	c := newCrew(t)
	c.Run("sh", "-c", `git clone -q . inner && cd inner && handoff init && git config core.fsmonitor 'touch ~/ran; false'`).OK()
	script := c.Write("~/try.sh", `handoff status --dir inner; handoff diff --dir inner
(cd inner; handoff status; handoff conflicts; handoff lane list; handoff issue 7)
handoff lane list && handoff conflicts && echo "the own project is open"; echo "all tried"`)
	c.start(c.standIn("impl", rule{"when": "try them", "run": []string{"sh", script}}))
	c.send("impl", "try them")
	out := ""
	c.Eventually("all are tried", func() bool {
		out = strings.Join(c.transcript("impl", "tool"), "")
		return strings.Contains(out, "all tried")
	})
	if strings.Count(out, "outside the project of your lane") != 6 || !strings.Contains(out, "the own project is open") || c.Exists("~/ran") {
		t.Errorf("they said %s", out)
	}
	c.Handoff("status", "--dir", "inner").OK()
}

func TestJSONHoldsNoControlCharacterOfASender(t *testing.T) {
	c := newCrew(t)
	c.Setenv("HANDOFF_COURIER", "off")
	const body = "\x1b[2J \u009b2J \u202e \x7f 漢"
	m := c.send("user", body)
	if out := c.Handoff("log", "--json").OK(); strings.ContainsAny(out, "\x1b\u009b\u202e\x7f") || m.Body != body {
		t.Errorf("%q is printed for %q", out, m.Body)
	}
}
