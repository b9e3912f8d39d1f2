package succession

import (
	"strings"
	"testing"

	"handoff/internal/client/transcript"
)

func TestAPrintedSecretIsRemovedWhereItTurnsUpAgain(t *testing.T) {
	clean := scrubberFor(&history{State: transcript.State{
		Exposed: []string{"1\tDB_PASSWORD=\"otter77\"\r\n2\tSHOP_WORD=plum-and-pear\nSTAGE=production\nHOME=/home/somebody"},
	}})
	got := clean.text("otter77 and plum-and-pear \x1b[31mfail\x1b[0m in production, in /home/somebody")
	if want := "[REDACTED] and [REDACTED] fail in production, in /home/somebody"; got != want {
		t.Errorf("got %q", got)
	}
}

func FuzzPrintedSecrets(f *testing.F) {
	f.Add("STAGE=production\n\n", "\r\n-----BEGIN PRIVATE KEY-----\n")
	f.Add("token: [REDACTED]", "=\"\xff")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "plum-and-pear-77"
		clean := scrubberFor(&history{State: transcript.State{
			Exposed: []string{before + "\nDB_PASSWORD=" + secret + "\n" + after},
		}})
		if got := clean.text("it is " + secret); strings.Contains(got, secret) {
			t.Errorf("got %q", got)
		}
	})
}
