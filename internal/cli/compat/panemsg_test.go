package compat

import (
	"strings"
	"testing"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/work/panemail"
)

// Every word that is no flag of pane-msg's reaches the body, in order.
func FuzzPaneMsgArguments(f *testing.F) {
	f.Add("shop:1.2 --type task --unknown fix it --ref")
	f.Add("impl --silent --force-nudge  two  spaces")
	f.Add("--timeout NaN --interval=-1")
	f.Fuzz(func(t *testing.T, line string) {
		in := &invocation{args: strings.Split(line, " ")}
		if wait, err := in.parseWait("timeout", 1, 1); err == nil {
			if wait.total < 0 || wait.interval <= 0 {
				t.Errorf("%q waits %v in steps of %v", line, wait.total, wait.interval)
			}
		}
		parsed, err := in.parseSend()
		if err != nil {
			return
		}
		_, rest, _ := strings.Cut(line, " ")
		lostWords := !strings.Contains(rest, "--") && parsed.Body != rest
		if parsed.To != in.args[0] || lostWords {
			t.Errorf("%q is %+v", line, parsed)
		}
	})
}

func TestPaneMsgTakesItsFlagsAnywhereAfterTheTarget(t *testing.T) {
	in := &invocation{args: strings.Fields("shop:1.2 fix --type task --unknown it --silent --force-nudge --ref 12")}
	got, err := in.parseSend()
	want := sendArgs{Draft: delivery.Draft{To: "shop:1.2", Type: "task", Ref: "12", Body: "fix --unknown it"}, forceNudge: true}
	if err != nil || got != want {
		t.Errorf("it is %+v, %v", got, err)
	}
}

func TestPaneMsgRefusesASendWithoutTargetValueOrBody(t *testing.T) {
	for line, want := range map[string]string{"--type task": "needs a target", "impl hi --ref": "needs a value", "impl --silent": "is empty"} {
		in := &invocation{args: strings.Fields(line)}
		if _, err := in.parseSend(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", line, err)
		}
	}
}

func TestAMailboxIsStaleFromTheGivenMinute(t *testing.T) {
	now := time.Now()
	for want, box := range map[string]panemail.Mailbox{
		"(0 total)":                {},
		"(0 total)  (oldest 9min)": {Unread: 1, Oldest: now.Add(-9 * time.Minute)},
		"(0 total)  ⚠ STALE 10min": {Unread: 1, Oldest: now.Add(-10 * time.Minute)},
	} {
		if got := mailboxLine(box, 10, now); !strings.HasSuffix(got, want) {
			t.Errorf("the line is %q, want it to end in %q", got, want)
		}
	}
}

func TestAnInboxThatNeverHadMailIsToldFromOneThatIsRead(t *testing.T) {
	never, read := renderPaneMail(panemail.ReadResult{}), renderPaneMail(panemail.ReadResult{Total: 2})
	if never != "(inbox empty)\n" || read != "(no new messages)\n" {
		t.Errorf("they are %q and %q", never, read)
	}
}
