package skills

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/platform/files"
)

// Names lists the skills.
func Names() (names []string) {
	folders, _ := fs.ReadDir(pages, ".") // they are embedded
	for _, folder := range folders {
		names = append(names, folder.Name())
	}
	return names
}

// Write lays every skill out as dir/NAME/SKILL.md. A page that is up to date is left alone.
func Write(dir string) error {
	for _, name := range Names() {
		page, err := fs.ReadFile(pages, name+"/SKILL.md")
		path := filepath.Join(dir, name, "SKILL.md")
		if old, _ := os.ReadFile(path); err == nil && !slices.Equal(old, page) {
			err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), files.Write(path, page, 0o600))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
