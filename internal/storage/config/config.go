// Package config layers the defaults, ~/.handoffrc and a repository's .handoff/config.json.
package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

// Config is every setting. Each part declares its keys and defaults in its own file, and with the tag
// "untrusted" what a repository may do to a key before a person has trusted it: see tighten.go.
type Config struct {
	Team
	Briefs
	Lanes
	Review
	Succession
	Visibility
	Panes

	Tmux  Tmux  `json:"tmux"`
	Tasks Tasks `json:"tasks"`

	// Prices go before the built-in table of prices, by the model's name.
	Prices map[string]Price `json:"prices"`

	// IntegrationBranch is where finished work lands; empty means origin/HEAD, main or master.
	IntegrationBranch string `json:"integration_branch" untrusted:"any"`

	root             string
	user, repo, lane layer
}

// Defaults returns the settings that hold with no file.
func Defaults() *Config {
	return &Config{Team: defaultTeam(), Briefs: defaultBriefs(), Lanes: defaultLanes(), Review: defaultReview(),
		Succession: defaultSuccession(), Visibility: defaultSight(), Panes: defaultPanes(), Tmux: defaultTmux(), Tasks: defaultTasks()}
}

// Load reads the user's settings and, unless root is empty, those of the project at root.
// Until a person has trusted the project's file, it can only tighten a guard.
func Load(h home.Home, root string) (*Config, error) { return load(h, root, "") }

// LoadWorktree is Load for a project that may lie in a linked worktree. The main worktree's settings hold there too,
// and the worktree's own file is never trusted.
func LoadWorktree(h home.Home, root string) (*Config, error) {
	w, inGit := git.Find(root)
	if !inGit || w.Main() == w.Root {
		return Load(h, root)
	}
	inside, err := filepath.Rel(w.Root, files.Real(root))
	if err != nil {
		return nil, fmt.Errorf("find %s in its worktree: %w", root, err)
	}
	return load(h, filepath.Join(w.Main(), inside), root)
}

// LoadLenient is Load for work that a broken file must not stop. It goes on without that file and returns its error too.
// So a repository cannot shed the user's guards by having settings that do not parse.
func LoadLenient(h home.Home, root string) (*Config, error) {
	c, err := Load(h, root)
	if err == nil {
		return c, nil
	}
	if own, ownErr := Load(h, ""); ownErr == nil {
		return own, err
	}
	return Defaults(), err
}

func load(h home.Home, root, laneRoot string) (*Config, error) {
	c := Defaults()
	c.root = cmp.Or(laneRoot, root)
	var err error
	if h.User != "" {
		if c.user, err = readLayer(filepath.Join(h.User, ".handoffrc")); err != nil {
			return nil, err
		}
	}
	if c.repo, err = readRepoLayer(root); err != nil {
		return nil, err
	}
	if c.lane, err = readProjectLayer(laneRoot); err != nil {
		return nil, err
	}
	if c.lane.text == c.repo.text {
		c.lane = layer{}
	}
	if err := c.applyLayers(h); err != nil {
		return nil, fmt.Errorf("apply the settings: %w", err)
	}
	c.ExcludePatterns = c.excludes(h, c.root)
	return c, nil
}

func readProjectLayer(root string) (layer, error) {
	if root == "" {
		return layer{}, nil
	}
	path := filepath.Join(root, ".handoff", "config.json")
	if err := RefuseLinks(filepath.Dir(path), path); err != nil {
		return layer{}, err
	}
	return readLayer(path)
}

// applyLayers lays each file over those before it, and leaves in a project's layers only what has counted.
func (c *Config) applyLayers(h home.Home) error {
	if err := c.apply(c.user); err != nil {
		return err
	}
	if tight := c.tightened(c.repo, false); len(tight.withheld) > 0 && !c.Trusted(h) {
		c.repo = tight
	}
	if err := c.apply(c.user, c.repo); err != nil {
		return err
	}
	c.lane = c.tightened(c.lane, true)
	return c.apply(c.user, c.repo, c.lane)
}

// tightened returns the part of a layer that loosens none of the settings as they are now.
func (c *Config) tightened(l layer, inLane bool) layer {
	if len(l.values) == 0 {
		return l
	}
	t := tightener{inLane: inLane}
	l.values = t.filter(l.values, reflect.ValueOf(c).Elem(), "", "")
	l.withheld = t.withheld
	return l
}

// apply merges layers field by field, if the last of them adds anything.
func (c *Config) apply(layers ...layer) error {
	if len(layers[len(layers)-1].values) == 0 {
		return nil
	}
	var values map[string]any
	for _, l := range layers {
		values = merge(values, l.values)
	}
	data, err := json.Marshal(values)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, c)
}

// FromRepo reports whether the repository's file, and not the user's own, sets the key at this path.
func (c *Config) FromRepo(key ...string) bool { return c.repo.lookup(key...) != nil }

// RefuseLinks refuses a path under .handoff/ that is a link, since a clone could aim it anywhere.
func RefuseLinks(paths ...string) error {
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fault.Refuse("%s is a symbolic link, and links under .handoff are not followed", path).
				WithHint("replace the link with a copy of what it points to")
		}
	}
	return nil
}
