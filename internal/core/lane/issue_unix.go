//go:build unix

package lane

import (
	"io/fs"
	"os"
	"syscall"
)

func isOwnFile(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && info.Mode().IsRegular() && int(stat.Uid) == os.Getuid()
}
