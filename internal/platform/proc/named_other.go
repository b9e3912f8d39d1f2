//go:build !darwin

package proc

import (
	"os"
	"slices"
)

// Runs reports whether a process of this name exists, without starting one. Without /proc it finds none.
func Runs(name string) bool {
	const kept = 15 // the kernel cuts longer names
	entries, _ := os.ReadDir("/proc")
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		comm, _ := os.ReadFile("/proc/" + entry.Name() + "/comm")
		return string(comm) == name[:min(len(name), kept)]+"\n"
	})
}
