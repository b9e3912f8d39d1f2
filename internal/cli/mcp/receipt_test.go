package mcp

import (
	"io"
	"slices"
	"testing"
	"time"

	"handoff/internal/platform/fault"
)

func TestMailIsReportedWrittenOnlyByTheWriteThatHoldsItsMark(t *testing.T) {
	_, closed := io.Pipe()
	_ = closed.Close()
	for stream, want := range map[io.Writer]bool{io.Discard: true, closed: false} {
		var reports []bool
		w := &notifyingWriter{Writer: stream}
		w.awaited.Store("mark-1", func(written bool) { reports = append(reports, written) })
		for _, result := range []string{"another result", "the one with mark-1", "mark-1 again"} {
			_, _ = w.Write([]byte(result))
		}
		if !slices.Equal(reports, []bool{want}) {
			t.Errorf("the reports are %v, want one of %v", reports, want)
		}
	}
}

func TestAModelIsShownTheHintOfARefusal(t *testing.T) {
	if got := withHint(fault.Refuse("no").WithHint("try this")).Error(); got != "no\nHint: try this" {
		t.Errorf("it is shown %q", got)
	}
}

func TestNoToolWaitsLongerThanAClientAllows(t *testing.T) {
	if waitTime(5) != 5*time.Second || waitTime(60_000) != longestWait {
		t.Errorf("the waits are %v and %v", waitTime(5), waitTime(60_000))
	}
}
