package digest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

func lookFile(h home.Home, scope string) string { return h.Path("looked", strings.ToLower(scope)) }

// lastLook returns the number of the last event that the person has seen. Without a record they have seen none.
func lastLook(h home.Home, scope string) int64 {
	data, _ := os.ReadFile(lookFile(h, scope))
	n, _ := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
	return n
}

// noteLook records that the person has seen a scope up to an event.
func noteLook(h home.Home, scope string, event int64) error {
	path := lookFile(h, scope)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return files.Write(path, fmt.Appendln(nil, event), 0o600)
}
