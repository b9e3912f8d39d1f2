//go:build !linux

package fileinbox

import "context"

func closeEvents(context.Context, func()) (watch func(dir string)) { return func(string) {} }

func openForWriting(string) (open, known bool) { return false, false }
