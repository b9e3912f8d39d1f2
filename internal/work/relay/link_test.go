package relay

import (
	"errors"
	"io"
	"strings"
	"testing"

	"handoff/internal/core/team"
)

func TestAPanicEndsOnlyTheLinkAndIsToldInOneLine(t *testing.T) {
	problem := explain(team.Server{}, recoverPanic(func() error { panic("a bad envelope") })).Error()
	if !strings.HasPrefix(problem, "a fault in handoff") || strings.Contains(problem, "\n") {
		t.Errorf("the link's problem is %q", problem)
	}
	if err := recoverPanic(func() error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("an ordinary failure became %v", err)
	}
}
