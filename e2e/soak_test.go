//go:build soak

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestSoakTenThousandMessagesUnderFaults(t *testing.T) { newStorm(t, "").demand(10_000) }

func TestSoakAThousandMessagesOnClaude(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.Write("~/.handoffrc", `{"mail": {"max_rings_per_hour": 0}}`)
	c.start("impl=claude")
	var want []string
	for i := range 1000 {
		want = append(want, fmt.Sprintf("soak %d.", i))
		if m := c.send("impl", want[i]); i%10 == 9 { // some find it idle, and some busy
			c.reaches(m, "read")
		}
	}
	c.once("impl")
	if got := regexp.MustCompile(`soak \d+\.`).FindAllString(c.Model.Latest(rig.From(rig.Claude)).Text, -1); !slices.Equal(got, want) {
		t.Errorf("the model got %d messages, not these 1000 once each and in order", len(got))
	}
}

// mutant builds handoff with pieces of one source file replaced.
func mutant(t *testing.T, file string, oldAndNew ...string) string {
	source, err := os.ReadFile(rig.Source(file))
	for i := 0; i < len(oldAndNew); i += 2 {
		if err != nil || !strings.Contains(string(source), oldAndNew[i]) {
			t.Fatalf("%s no longer holds %q: %v", file, oldAndNew[i], err)
		}
	}
	dir := t.TempDir()
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{rig.Source(file): dir + "/mutant.go"}})
	for name, text := range map[string]string{"mutant.go": strings.NewReplacer(oldAndNew...).Replace(string(source)), "overlay.json": string(overlay)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return rig.Build(t, "./cmd/handoff", "-overlay", dir+"/overlay.json")
}

func TestSoakNoticesFaultsWithoutTheProofOrTheGuard(t *testing.T) {
	mutants := map[string][]string{
		"mail": {"internal/delivery/event.go", "return mail.Move(tx, mail.Sent, parcel.Messages...)",
			"a.Handover = team.Handover{}\n\treturn mail.Move(tx, mail.Read, parcel.Messages...)"},
		"keys": {"internal/delivery/guard.go", "case !c.Read(view.Screen, a.Session).Empty:", "case false:", "holds := g.client.Holds(view.Screen, text)", "holds := true"},
	}
	for promise, change := range mutants {
		t.Run(promise, func(t *testing.T) {
			broken := newStorm(t, mutant(t, change[0], change[1:]...)).run(1000)
			if at := slices.IndexFunc(broken, func(b string) bool { return strings.HasPrefix(b, promise) }); at < 0 {
				t.Errorf("the harness noticed nothing: %q", broken)
			} else {
				t.Log("noticed:", broken[at])
			}
		})
	}
}
