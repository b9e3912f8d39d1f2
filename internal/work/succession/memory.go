package succession

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/brief"
	"handoff/internal/client/claude"
	"handoff/internal/core/lane"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
)

// memory is the place of a lane's latest document, in the directory that Claude Code keeps for the project.
type memory struct {
	dir, name string
	// former lists the directories in which older tools put the same file, since they encoded the path in another way.
	former []string
}

func memoryOf(env proc.Env, root, laneName string) memory {
	main := root
	if w, ok := git.Find(root); ok {
		root, main = w.Root, w.Main()
	}
	m := memory{dir: claude.MemoryDir(env, main), name: "session-handoff", former: []string{claude.MemoryDir(env, root)}}
	if laneName != lane.Main {
		m.name += "-" + laneName
	}
	for _, dir := range []string{main, root} {
		encoded := strings.TrimLeft(strings.NewReplacer(":", "-", `\`, "-", "/", "-").Replace(dir), "-")
		m.former = append(m.former, filepath.Join(claude.ConfigDir(env), "projects", encoded, "memory"))
	}
	return m
}

func (m memory) path() string { return filepath.Join(m.dir, m.name+".md") }

// documentFile is a document that was read from a file.
type documentFile struct {
	brief.Parts
	path, text string
	id         string // It is empty unless handoff wrote the document.
}

func readDocumentFile(path string) (*documentFile, error) {
	data, err := files.Read(path, files.MaxText)
	if err != nil {
		return nil, err
	}
	file := &documentFile{Parts: brief.ReadParts(data), path: path, text: files.Text(data)}
	file.id = documentIn(file.Text[brief.StartingPrompt])
	return file, nil
}

func (f *documentFile) isEmpty() bool { return f.Parts == brief.Parts{} }

// latest returns the newest of the lane's documents in any of these directories, or nil.
func (m memory) latest() *documentFile {
	var found *documentFile
	var newest time.Time
	for _, dir := range append([]string{m.dir}, m.former...) {
		path := filepath.Join(dir, m.name+".md")
		info, err := os.Stat(path)
		if err != nil || !info.ModTime().After(newest) {
			continue
		}
		if file, err := readDocumentFile(path); err == nil && !file.isEmpty() {
			found, newest = file, info.ModTime()
		}
	}
	return found
}

// replace writes the latest copy. If the one before it exists nowhere else, it is kept, and kept says where.
func (m memory) replace(h home.Home, scope, text string) (kept string, err error) {
	old, err := files.Read(m.path(), files.MaxText)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	original, _ := files.Read(documentPath(h, scope, documentIn(string(old))), files.MaxText) // Another tool's file has none.
	if len(old) > 0 && !bytes.Equal(original, old) {
		// It was never cleared of secrets, so it stays out of the directory that agents may read.
		kept = h.Path("replaced", fmt.Sprintf("%s-%.6x.md", m.name, sha256.Sum256(old)))
		if err := writeFile(kept, string(old), 0o600); err != nil {
			return "", err
		}
	}
	if err := writeFile(m.path(), text, 0o600); err != nil {
		return kept, err
	}
	m.unlist()
	return kept, nil
}

// unlist removes the line that Claude Code's index made from the previous copy, since it may still hold that copy's goal.
func (m memory) unlist() {
	path := filepath.Join(m.dir, "MEMORY.md")
	index, _ := files.Read(path, files.MaxText) // Most projects have none.
	stale := fmt.Sprintf("- [%s](%[1]s.md) — Session handoff — ", m.name)
	var kept []byte
	for line := range bytes.Lines(index) {
		if !bytes.HasPrefix(line, []byte(stale)) {
			kept = append(kept, line...)
		}
	}
	if len(kept) < len(index) {
		_ = files.Swap(path, index, kept, 0o600) // If a session has written there meanwhile, its text stays.
	}
}

// notes returns Claude Code's own memory files.
func (m memory) notes() []brief.Memory {
	var all []brief.Memory
	entries, _ := os.ReadDir(m.dir) // Most projects have no memory.
	for _, entry := range entries {
		path := filepath.Join(m.dir, entry.Name())
		if filepath.Ext(path) != ".md" || strings.HasPrefix(entry.Name(), "session-handoff") || !entry.Type().IsRegular() {
			continue
		}
		text, err := files.ReadText(path)
		if err != nil {
			continue
		}
		if text = withoutHandoffs(text); strings.TrimSpace(text) != "" {
			all = append(all, brief.Memory{Path: brief.CleanLine(path), Text: brief.Clean(text)})
		}
	}
	return all
}

// withoutHandoffs drops the lines with which Claude Code lists our copies in its index. They may tell of another agent's work.
func withoutHandoffs(index string) string {
	var kept strings.Builder
	for line := range strings.Lines(index) {
		if !strings.HasPrefix(line, "- [") || !strings.Contains(line, "](session-handoff") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
