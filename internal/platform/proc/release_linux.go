package proc

import (
	"fmt"
	"os"
	"reflect"
	"strings"

	"golang.org/x/sys/unix"
)

// ReleaseCode takes the pages of the program's code out of this process's resident memory, so that the system is free to reuse them.
// Those that run again come back from the program's file.
func ReleaseCode() error {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return fmt.Errorf("list this process's memory: %w", err)
	}
	start, end, found := codeAround(string(maps), reflect.ValueOf(codeAround).Pointer())
	if !found {
		return nil
	}
	if _, _, errno := unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED); errno != 0 {
		return fmt.Errorf("release the program's code: %w", errno)
	}
	return nil
}

// codeAround returns the range in maps that holds an address, if it is read-only code from a file.
// Any other memory, such as that of an unpacked program, would be lost when it is released.
func codeAround(maps string, address uintptr) (start, end uintptr, found bool) {
	for line := range strings.Lines(maps) {
		var rights, offset, device string
		var inode uint64
		if _, err := fmt.Sscanf(line, "%x-%x %s %s %s %d", &start, &end, &rights, &offset, &device, &inode); err != nil {
			continue
		}
		if start <= address && address < end {
			return start, end, rights == "r-xp" && inode != 0
		}
	}
	return 0, 0, false
}
