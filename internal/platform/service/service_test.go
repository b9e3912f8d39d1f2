package service

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

func TestPathsStayTextInASystemdUnit(t *testing.T) {
	unit := Manager{}.Unit(Job{Argv: []string{`/opt/100% "new"/handoff`, "courier"}, Env: []string{"A=b\nExecStop=x"}, Log: "/log"})
	for _, want := range []string{`ExecStart="/opt/100%% \"new\"/handoff" "courier"`, `Environment="A=b\nExecStop=x"`} {
		if !slices.Contains(strings.Split(unit, "\n"), want) {
			t.Errorf("no line %s in\n%s", want, unit)
		}
	}
}

func TestPathsStayTextInALaunchdAgent(t *testing.T) {
	argv := []string{"/opt/R&D </string>/handoff", "courier"}
	var parsed struct {
		Args []string `xml:"dict>array>string"`
	}
	if err := xml.Unmarshal([]byte(Manager{launchd: true}.Unit(Job{Argv: argv, Env: []string{"A=<&>"}})), &parsed); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(parsed.Args, argv) {
		t.Errorf("launchd would run %q", parsed.Args)
	}
}
