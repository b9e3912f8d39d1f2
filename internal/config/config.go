// Package config layers the defaults, ~/.handoffrc and a repository's .handoff/config.json.
package config

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/fault"
)

// Config is every setting. Each part declares its keys and defaults in its own file.
type Config struct {
	Team
	Briefs
	Lanes
	Review
	Succession
	Sight
	Panes

	Tmux Tmux `json:"tmux"`

	// IntegrationBranch is where finished work lands; empty means origin/HEAD, main or master.
	IntegrationBranch string `json:"integration_branch"`

	user, repo layer
}

// Defaults returns the settings that hold with no file.
func Defaults() *Config {
	return &Config{Team: defaultTeam(), Briefs: defaultBriefs(), Lanes: defaultLanes(), Review: defaultReview(),
		Succession: defaultSuccession(), Sight: defaultSight(), Panes: defaultPanes(), Tmux: defaultTmux()}
}

// Load reads the user's settings and, unless root is empty, those of the project at root.
func Load(root string) (*Config, error) {
	c := Defaults()
	var err error
	if dir, homeErr := os.UserHomeDir(); homeErr == nil {
		if c.user, err = readLayer(filepath.Join(dir, ".handoffrc")); err != nil {
			return nil, err
		}
	}
	if root != "" {
		path := filepath.Join(root, ".handoff", "config.json")
		if err := RefuseLinks(filepath.Dir(path), path); err != nil {
			return nil, err
		}
		if c.repo, err = readLayer(path); err != nil {
			return nil, err
		}
	}
	if c.user.values == nil && c.repo.values == nil {
		return c, nil
	}
	excluded := slices.Concat(c.ExcludePatterns, c.user.strings("exclude_patterns"), c.repo.strings("exclude_patterns"))
	merged, err := json.Marshal(merge(c.user.values, c.repo.values))
	if err == nil {
		err = json.Unmarshal(merged, c)
	}
	c.ExcludePatterns = excluded
	return c, err
}

// FromRepo reports whether the repository's file, and not the user's own, sets the key at this path.
func (c *Config) FromRepo(key ...string) bool { return c.repo.lookup(key...) != nil }

// RefuseLinks refuses a path under .handoff/ that is a link, since a clone could aim it anywhere.
func RefuseLinks(paths ...string) error {
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fault.Refuse("%s is a symbolic link, and links under .handoff are not followed", path).
				Try("replace the link with a copy of what it points to")
		}
	}
	return nil
}
