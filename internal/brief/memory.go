package brief

import (
	"errors"
	"io/fs"
	"path/filepath"

	"handoff/internal/files"
	"handoff/internal/project"
	"handoff/internal/redact"
)

// Memory reads the configured memory files that exist, and says why it passed over any.
func (p *Project) Memory() (memory []Memory, problems []string) {
	seen := map[string]bool{}
	for _, entry := range p.Config.MemoryFiles {
		path := entry
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.Root, path)
		}
		if path = files.Real(path); seen[path] {
			continue
		}
		seen[path] = true
		if !files.Within(p.Root, path) {
			problems = append(problems, "The memory file "+quoted(entry)+" is outside the project, and is left out.")
			continue
		}
		if files.Special(path) {
			problems = append(problems, "The memory file "+quoted(entry)+" is not a plain file, and is left out.")
			continue
		}
		text, err := files.ReadText(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, "A memory file is left out: "+quoted(err.Error()))
		}
		if text = Clean(redact.File(path, string(withoutSection([]byte(text))))); text != "" && !project.IsBrief([]byte(text)) {
			memory = append(memory, Memory{name(entry), text})
		}
	}
	return memory, problems
}
