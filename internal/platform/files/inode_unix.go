//go:build unix

package files

import (
	"os"
	"strconv"
	"syscall"
)

// Inode returns what a file keeps when it is renamed and a copy of it does not get, or "" if there is no such file.
func Inode(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return strconv.FormatUint(info.Sys().(*syscall.Stat_t).Ino, 10)
}
