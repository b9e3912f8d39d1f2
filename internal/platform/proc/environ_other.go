//go:build !darwin

package proc

import (
	"os"
	"strconv"
	"strings"
)

func environOf(pid int) []string {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	if err != nil {
		return nil
	}
	return strings.Split(string(data), "\x00")
}
