package trash

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// cacheSignature begins a CACHEDIR.TAG, by the Cache Directory Tagging Specification.
const cacheSignature = "Signature: 8a477f597d28d172789f06886806bc55"

// Cache says what a folder's own mark proves: that the whole of it can be made again, or only some names in it.
// A folder's name alone proves nothing.
func Cache(dir string) (whole bool, names []string) {
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) == 0 {
		return false, nil
	}
	hasFile := func(marks ...string) bool {
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Type().IsRegular() && slices.Contains(marks, e.Name()) })
	}
	var generated func(name string) bool
	switch base := filepath.Base(dir); {
	case hasFile("pyvenv.cfg"):
		generated = inVirtualEnv
	case hasFile("CACHEDIR.TAG") && isSigned(filepath.Join(dir, "CACHEDIR.TAG")):
		return true, nil
	case base == "node_modules":
		// These are the records of npm, pnpm and the two Yarns.
		return hasFile(".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"), nil
	case base == "__pycache__":
		generated = func(name string) bool { return filepath.Ext(name) == ".pyc" }
	default:
		return false, nil
	}
	for _, entry := range entries {
		if generated(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	if len(names) == len(entries) {
		return true, nil
	}
	return false, names
}

// inVirtualEnv is true for what Python puts at the top of a virtual environment. People also keep their own code there.
func inVirtualEnv(name string) bool {
	const made = "pyvenv.cfg bin lib lib64 include share Scripts Lib Include CACHEDIR.TAG .gitignore .lock"
	return slices.Contains(strings.Fields(made), name)
}

func isSigned(tag string) bool {
	f, err := os.Open(tag)
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, len(cacheSignature))
	_, err = io.ReadFull(f, start)
	return err == nil && string(start) == cacheSignature
}
