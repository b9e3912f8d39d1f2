//go:build !linux && !darwin

package proc

func get(pid int) (Info, bool) { return getByPS(pid) }
