package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

func TestARefusalKeepsItsHintAndExitCodeWhenItIsWrapped(t *testing.T) {
	refusal := Refuse("no file: %w", fs.ErrNotExist).WithHint("make %s", "one").Coded("E101").Exits(WaitEnded)
	err := fmt.Errorf("read the plan: %w", refusal)
	got := Of(err)
	if got.Hint != "make one" || got.Code != "E101" || got.Exit != WaitEnded {
		t.Errorf("got %+v", got)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		t.Error("the cause is lost")
	}
}

func TestAnyOtherErrorIsInternal(t *testing.T) {
	if got := Of(errors.New("broken")); got.Exit != Internal || got.Error() != "broken" {
		t.Errorf("got %+v", got)
	}
}

func TestAPanicBecomesAnInternalErrorWithItsStack(t *testing.T) {
	err := Caught(func() error { panic("out of range") })
	if Of(err).Exit != Internal || !strings.Contains(err.Error(), "out of range") || !strings.Contains(err.Error(), "fault_test.go") {
		t.Errorf("got %v", err)
	}
}
