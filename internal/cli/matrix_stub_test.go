package cli

import (
	"errors"
	"reflect"
	"slices"
	"sync"

	"handoff/internal/core/delivery"
	"handoff/internal/op"
)

// rowStub stands in for the work of every row, and records what it is asked.
type rowStub struct {
	full   bool            // it fills every field of an output, which is otherwise left empty
	awaits string          // the row at which stop is called, as it is at any refusal
	stop   func()          // ends the command
	done   <-chan struct{} // closed by stop
	onCall func(in any)    // if set, sees each input

	mu      sync.Mutex
	calls   []stubCall
	refused *op.Info
}

type stubCall struct {
	row    string
	caller delivery.Caller
	in     any
}

// maxStubCalls is where a command that would ask for ever is left to wait.
const maxStubCalls = 20

func (s *rowStub) Do(row op.Info, caller delivery.Caller, in, out any) error {
	s.mu.Lock()
	s.calls = append(s.calls, stubCall{row: row.Name, caller: caller, in: in})
	count := len(s.calls)
	s.mu.Unlock()
	if count > maxStubCalls && row.Name != s.awaits {
		<-s.done
		return errors.New("the stub has answered enough")
	}
	if s.onCall != nil {
		s.onCall(in)
	}
	fillValue(reflect.ValueOf(out).Elem(), s.full, 0)
	if row.Name == s.awaits {
		s.stop()
	}
	return nil
}

func (s *rowStub) Refused(row op.Info) {
	s.mu.Lock()
	s.refused = &row
	s.mu.Unlock()
	s.stop()
}

func (s *rowStub) find(row string) (stubCall, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.calls, func(c stubCall) bool { return c.row == row })
	if at < 0 {
		return stubCall{}, false
	}
	return s.calls[at], true
}

// fillValue makes every pointer in v point somewhere. With full it also gives each plain field and each list a value.
func fillValue(v reflect.Value, full bool, depth int) {
	const maxDepth = 6 // Some types hold themselves.
	if !v.CanSet() || depth > maxDepth {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillValue(v.Elem(), full, depth+1)
	case reflect.Struct:
		for i := range v.NumField() {
			fillValue(v.Field(i), full, depth+1)
		}
	}
	if !full {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString("shop")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(1)
	case reflect.Slice:
		// Bytes may be JSON, and an element past the depth would be a nil pointer.
		if v.Type().Elem().Kind() != reflect.Uint8 && depth < maxDepth-1 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fillValue(v.Index(0), full, depth+1)
		}
	}
}
