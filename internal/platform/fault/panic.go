package fault

import (
	"fmt"
	"runtime/debug"
)

// Caught runs work, and returns its panic as a fault of ours.
func Caught(work func() error) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("panic: %v\n%s", failure, debug.Stack())
		}
	}()
	return work()
}
