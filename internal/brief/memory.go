package brief

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"handoff/internal/platform/files"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/project"
)

// Memory reads the configured memory files that exist, and says why it passed over any.
func (p *Project) Memory(ctx context.Context) (memory []Memory, problems []string) {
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
		if files.Exists(path) && !p.mayShow(ctx, entry, path) {
			problems = append(problems, "The memory file "+quoted(entry)+" is ignored or excluded, and is left out until `handoff trust` is run.")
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

// mayShow keeps a project's untrusted settings from naming a private file as a memory file. They can name only
// what the last snapshot holds, which a brief could show anyway.
func (p *Project) mayShow(ctx context.Context, entry, path string) bool {
	if p.Config.VouchesForMemoryFile(entry) {
		return true
	}
	rel, err := filepath.Rel(files.Real(p.Root), path)
	if err != nil {
		return false
	}
	listed, err := p.git.Run(ctx, "--literal-pathspecs", "ls-files", "--cached", "--", rel)
	return err == nil && listed != ""
}
