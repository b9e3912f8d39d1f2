package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestAnOptionalTextNeverSwallowsTheListOfALoop(t *testing.T) {
	c := newCrew(t)
	c.Program("gh", "exit 1")
	c.start("ann=stand-in", "bob=stand-in", "--worktrees")
	c.Write("~/plan", "ann 7\nbob 8\n")
	count := func(kind string) int {
		return len(slices.DeleteFunc(c.log(), func(m message) bool { return m.Type != kind }))
	}
	const dispatch = `while read -r who n; do handoff dispatch "$who" --issue "$n"; true; done`
	const review = `while read -r who n; do date +%N > edit; handoff handback; handoff verdict approve; true; done`
	for i, loop := range [][2]string{{"sh", "%s < ~/plan"}, {"sh", "cat ~/plan | %s"}, {"bash", "cat ~/plan | %s"}, {"bash", `%s <<< "$(cat ~/plan)"`}} {
		c.Run(loop[0], "-c", fmt.Sprintf(loop[1], dispatch)).OK()
		c.Run(loop[0], "-c", fmt.Sprintf(loop[1], review)).OK()
		if want := 2 * (i + 1); count("task") != want || count("handback") != want || count("approval") != want {
			t.Fatalf("after %q there are %d tasks, %d hand-backs and %d approvals", loop, count("task"), count("handback"), count("approval"))
		}
	}
	if all := fmt.Sprint(c.log()); strings.Contains(all, "bob 8") {
		t.Fatalf("a list became mail: %s", all)
	}

	// Input that is given to the command itself is still its text.
	for _, shell := range []string{"sh", "bash"} {
		c.Run(shell, "-c", strings.ReplaceAll(`echo SHELL piped | handoff dispatch ann --issue 7
			handoff handback <<END
SHELL document
END
			echo SHELL file > ~/next; handoff verdict approve < ~/next; true`, "SHELL", shell+":")).OK()
		c.mentions(fmt.Sprint(c.log()), " "+shell+": piped", "\n"+shell+": document", "\n"+shell+": file")
	}
}

func TestAppendingToAnInboxFileLosesNothing(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	for name, portable := range map[string]string{"closed": "", "quiet": "1"} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.Setenv("HANDOFF_PORTABLE", portable)
			c.Handoff("send", "user", "ready").OK()
			c.Handoff("courier", "stop").OK()
			const file = dropDir + "to-user.shop.txt"
			c.sh("echo '(down 1)' >> " + file + "; echo '(down 2)' >> " + file)
			c.Handoff("courier", "start").OK()
			c.logged("(down 2)")

			// This writer stays silent until the courier has said that it waits for it.
			slow := c.Start(rig.Cmd{Args: []string{"sh", "-c", "{ echo '(slow 1)'; until [ -e ~/go ]; do sleep 0.05; done; echo '(slow 2)'; } >> " + file}})
			c.courierLogs("a writer still has to-user.shop.txt open")
			c.sh(`for w in a b c; do (for i in $(seq 100); do echo "($w $i)" >> ` + file + `; done) & done; wait`)
			c.Write("~/go", "")
			slow.Wait().OK()
			c.sh("echo '(last)' >> " + file)
			c.logged("(last)")
			var all []message
			c.Handoff("inbox", "--json").JSON(&all)
			text := fmt.Sprint(all)
			c.mentions(text, "(down 1)", "(slow 1)", "(slow 2)")
			for i := range 300 {
				c.occurs(text, fmt.Sprintf("(%c %d)", 'a'+i/100, i%100+1), 1)
			}
		})
	}
}
