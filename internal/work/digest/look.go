package digest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// Look says that the person has seen the digest of these scopes, up to an event.
type Look struct {
	Scopes    []string
	LastEvent int64
}

func lookFile(h home.Home, scope string) string { return h.Path("looked", strings.ToLower(scope)) }

// lastLook returns the number of the last event that the person has seen. Without a record they have seen none.
func lastLook(h home.Home, scope string) int64 {
	data, _ := os.ReadFile(lookFile(h, scope))
	n, _ := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
	return n
}

// NoteLook records a look, so that later digests leave out what had landed by then.
func NoteLook(h home.Home, look Look) error {
	for _, scope := range look.Scopes {
		if err := team.CheckName("scope", scope); err != nil {
			return err
		}
		if lastLook(h, scope) == look.LastEvent {
			continue
		}
		path := lookFile(h, scope)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return fmt.Errorf("record that you have looked: %w", err)
		}
		if err := files.Write(path, fmt.Appendln(nil, look.LastEvent), 0o600); err != nil {
			return fmt.Errorf("record that you have looked: %w", err)
		}
	}
	return nil
}
