package files

import (
	"os"
	"strconv"
	"syscall"
)

// Inode returns what a file keeps when it is renamed and a copy of it does not get, or "" if there is no such file.
// On Windows that is the time of its creation.
func Inode(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return strconv.FormatInt(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds(), 10)
}
