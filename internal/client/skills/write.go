package skills

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/platform/files"
)

// Names lists the skills.
func Names() (names []string) {
	folders, _ := fs.ReadDir(pages, ".") // They are embedded, so this cannot fail.
	for _, folder := range folders {
		names = append(names, folder.Name())
	}
	return names
}

// Write lays every skill out as dir/NAME/SKILL.md. A page that is up to date is left alone.
func Write(dir string) error {
	for _, name := range Names() {
		if err := writePage(name, filepath.Join(dir, name, "SKILL.md")); err != nil {
			return fmt.Errorf("write the skill %s: %w", name, err)
		}
	}
	return nil
}

func writePage(name, path string) error {
	page, err := fs.ReadFile(pages, name+"/SKILL.md")
	if err != nil {
		return err
	}
	if old, _ := os.ReadFile(path); slices.Equal(old, page) { // A page that cannot be read is written again.
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return files.Write(path, page, 0o600)
}
