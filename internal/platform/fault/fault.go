// Package fault tells a refusal, which the user can mend, from an internal error.
package fault

import (
	"errors"
	"fmt"
)

// Exit codes of every command but hook and statusline.
const (
	Refused   = 1
	Internal  = 2
	WaitEnded = 3
)

// Error is a refusal: its cause, and what to try next.
type Error struct {
	Exit int
	Code string // a code that scripts match on, such as E101
	Hint string
	Err  error // nil if the command has already said all there is to say
}

// Refuse returns a refusal with a formatted cause, which may wrap an error with %w.
func Refuse(format string, args ...any) *Error {
	return &Error{Exit: Refused, Err: fmt.Errorf(format, args...)}
}

// Silent ends a command with an exit code and no further words.
func Silent(exit int) *Error { return &Error{Exit: exit} }

// WithHint adds the fix, at best a command to run.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Coded adds a matchable code.
func (e *Error) Coded(code string) *Error {
	e.Code = code
	return e
}

// Exits sets another exit code than Refused.
func (e *Error) Exits(exit int) *Error {
	e.Exit = exit
	return e
}

func (e *Error) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit status %d", e.Exit)
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Of returns the refusal inside err, or describes err as an internal error.
func Of(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Exit: Internal, Err: err}
}
