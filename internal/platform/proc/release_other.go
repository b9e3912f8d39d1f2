//go:build !linux

package proc

// ReleaseCode does nothing outside Linux.
func ReleaseCode() error { return nil }
