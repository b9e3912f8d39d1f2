//go:build !linux

package fileinbox

import "context"

// Only Linux tells when a writer has closed a file. Elsewhere a copy counts as complete once it has been quiet.

func closeEvents(context.Context, func()) (watch func(dir string)) { return func(string) {} }

func openForWriting(string) (open, known bool) { return false, false }
