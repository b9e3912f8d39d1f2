package fault

import (
	"fmt"
	"runtime/debug"
)

// Caught runs work, and returns its panic as an internal error.
func Caught(work func() error) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("panic: %v\n%s", failure, debug.Stack())
		}
	}()
	return work()
}
