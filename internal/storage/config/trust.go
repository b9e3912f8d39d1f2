package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
)

// RepoFile returns the path and text of the repository's settings. The text is empty if it has none.
func (c *Config) RepoFile() (path, text string) { return c.repo.path, c.repo.text }

// Trusted reports whether a person has trusted the repository's settings exactly as they now are.
func (c *Config) Trusted(h home.Home) bool {
	if h.Dir == "" {
		return false // The record would be looked for in the working directory, where a repository could put one.
	}
	stored, err := os.ReadFile(c.trustFile(h))
	return err == nil && string(stored) == digest(c.repo.text)
}

// Withheld names the keys that the repository's file sets in vain because nobody has trusted it, or is "".
func (c *Config) Withheld() string {
	if len(c.repo.withheld) == 0 {
		return ""
	}
	keys := plain.Line(strings.Join(c.repo.withheld, ", "), 300)
	return fmt.Sprintf("%s is not trusted, so it cannot change %s; the user can review it with `handoff trust`", c.repo.path, keys)
}

// Trust records that the repository's settings count in full and their commands may run, until the file changes.
func (c *Config) Trust(h home.Home) error {
	if err := os.MkdirAll(filepath.Dir(c.trustFile(h)), 0o700); err != nil {
		return err
	}
	return files.Write(c.trustFile(h), []byte(digest(c.repo.text)), 0o600)
}

// MayRun refuses the command at this key if it comes from a repository's settings that nobody has trusted.
func (c *Config) MayRun(h home.Home, key ...string) error {
	if !c.FromRepo(key...) || c.Trusted(h) {
		return nil
	}
	return fault.Refuse("%s sets %s to %q, which may not run: the file is new, or has changed since it was trusted",
		c.repo.path, strings.Join(key, "."), fmt.Sprint(c.repo.lookup(key...))).
		WithHint("review it with `handoff trust`, at a terminal")
}

func (c *Config) trustFile(h home.Home) string { return h.Path("trusted", digest(c.repo.path)) }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
