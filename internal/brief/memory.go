package brief

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"unicode/utf8"

	"handoff/internal/platform/files"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/project"
)

// Memory reads the configured memory files that exist, and says what is wrong with any.
func (p *Project) Memory(ctx context.Context) (memory []Memory, problems []string) {
	seen := map[string]bool{}
	for _, entry := range p.Config.MemoryFiles {
		path := entry
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.Root, path)
		}
		path = files.Real(path)
		if seen[path] {
			continue
		}
		seen[path] = true
		text, problem := p.readMemoryFile(ctx, entry, path)
		if problem != "" {
			problems = append(problems, problem)
		}
		if text != "" && !project.IsBrief([]byte(text)) {
			memory = append(memory, Memory{Path: name(entry), Text: text})
		}
	}
	return memory, problems
}

// readMemoryFile returns a file's text without our section and cleared of secrets, and a remark on any problem.
// entry is the file's name in the settings.
func (p *Project) readMemoryFile(ctx context.Context, entry, path string) (text, problem string) {
	switch {
	case !files.Within(p.Root, path):
		return "", "The memory file " + quoted(entry) + " is outside the project, and is left out."
	case files.Special(path):
		return "", "The memory file " + quoted(entry) + " is not a plain file, and is left out."
	case files.Exists(path) && !p.mayShow(ctx, entry, path):
		return "", "The memory file " + quoted(entry) + " is ignored or excluded, and is left out until `handoff trust` is run."
	}
	text, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", ""
	}
	if err != nil {
		return "", "A memory file is left out: " + quoted(err.Error())
	}
	if !utf8.ValidString(text) {
		problem = "The memory file " + quoted(entry) + " is not UTF-8, so some bytes are shown as escapes."
	}
	return Clean(redact.File(path, string(withoutSection([]byte(text))))), problem
}

// mayShow keeps a project's untrusted settings from naming a private file as a memory file. They can name only
// what the last snapshot holds, which a brief could show anyway.
func (p *Project) mayShow(ctx context.Context, entry, path string) bool {
	if p.Config.VouchesForMemoryFile(p.Home, entry) {
		return true
	}
	rel, err := filepath.Rel(files.Real(p.Root), path)
	if err != nil {
		return false
	}
	listed, err := p.git.Run(ctx, "--literal-pathspecs", "ls-files", "--cached", "--", rel)
	return err == nil && listed != ""
}
