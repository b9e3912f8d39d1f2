//go:build soak

package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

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
	source, err := os.ReadFile(file)
	for i := 0; i < len(oldAndNew); i += 2 {
		if err != nil || !strings.Contains(string(source), oldAndNew[i]) {
			t.Fatalf("%s no longer holds %q: %v", file, oldAndNew[i], err)
		}
	}
	dir := t.TempDir()
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{file: dir + "/mutant.go"}})
	for name, text := range map[string]string{"mutant.go": strings.NewReplacer(oldAndNew...).Replace(string(source)), "overlay.json": string(overlay)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return rig.Build(t, "./cmd/handoff", "-overlay", dir+"/overlay.json")
}

func TestSoakNoticesFaultsWithoutTheProofOrTheGuard(t *testing.T) {
	mutants := map[string][]string{
		"mail": {"internal/core/delivery/hook.go", "return t.box.Move(mail.Sent, batch.Messages...)",
			"t.agent.Handover = team.Handover{}\n\treturn t.box.Move(mail.Read, batch.Messages...)"},
		"keys": {"internal/core/delivery/guard.go",
			"return g.client.ReadScreen(view.Screen, g.agent.Session).Empty", "return true",
			"shown := refusal == nil && g.holds(view, text)", "shown := refusal == nil"},
	}
	for promise, change := range mutants {
		t.Run(promise, func(t *testing.T) {
			broken := newStorm(t, mutant(t, rig.Source(change[0]), change[1:]...)).run(1000)
			if at := slices.IndexFunc(broken, func(b string) bool { return strings.HasPrefix(b, promise) }); at < 0 {
				t.Errorf("the harness noticed nothing: %q", broken)
			} else {
				t.Log("noticed:", broken[at])
			}
		})
	}
}

// The machine's clock cannot be set from a test, so this build's wall clock is off by the seconds in a file. Its monotonic clock
// stays true, as it does in a real jump.
func TestSoakAClockThatKeepsJumping(t *testing.T) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	// The runtime calls time.Now where no system call may be made, so the file is mapped.
	program := mutant(t, strings.TrimSpace(string(goroot))+"/src/time/time.go", `_ "unsafe"`, "\"syscall\"\n\t\"unsafe\"",
		"func Now() Time {\n\tsec, nsec, mono := runtimeNow()\n", `var jump = func() *int64 {
	home, _ := syscall.Getenv("HOME")
	fd, _ := syscall.Open(home+"/clock", syscall.O_RDWR|syscall.O_CREAT|syscall.O_CLOEXEC, 0o600)
	syscall.Ftruncate(fd, 8)
	page, _ := syscall.Mmap(fd, 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	return (*int64)(unsafe.Pointer(&page[0]))
}()

func Now() Time {
	sec, nsec, mono := runtimeNow()
	sec += *jump
`)
	s := newStorm(t, program)
	clock, err := os.OpenFile(s.Path("~/clock"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer clock.Close()
	jump := blow{"clock jumped", func() {
		by := (s.random.IntN(2)*2 - 1) * []int{5, 90, 3600, 86400, 30 * 86400}[s.random.IntN(5)]
		if _, err := clock.WriteAt(binary.NativeEndian.AppendUint64(nil, uint64(by)), 0); err != nil {
			t.Fatal(err)
		}
		var status struct{ Created time.Time }
		s.Handoff("send", "user", "--json", "what time is it").JSON(&status)
		if off := time.Until(status.Created) - time.Duration(by)*time.Second; off > 0 || off < -rig.Patience {
			t.Fatalf("the clock did not jump by %d s", by)
		}
	}}
	// tmux keeps the true time, and so could not say when a person last typed.
	s.adapt = func(all []blow) []blow {
		return append(slices.DeleteFunc(all, func(m blow) bool { return m.name == "draft" || m.name == "dialog" }), jump, jump, jump, jump)
	}
	s.demand(2000)
}
