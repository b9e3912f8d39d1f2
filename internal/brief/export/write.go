package export

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"handoff/internal/brief"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/config"
	"handoff/internal/storage/project"
)

// Stdout is the Output that leaves it to the caller to print the text.
const Stdout = "-"

// write puts the brief where the options say, and sets the result's Path.
func (e *exporter) write(ctx context.Context) error {
	if e.options.Output == Stdout || e.options.Output == "/dev/stdout" {
		e.result.Path = Stdout
		return nil
	}
	path, err := outputPath(e.project.Root, e.options.Output, e.layout.Format)
	if err != nil {
		return refuseOutput(path, err)
	}
	e.result.Path = path
	if err := e.replace(ctx, path); err != nil {
		return refuseOutput(path, err)
	}
	return nil
}

// refuseOutput turns a failure to write into a refusal. One that is a refusal already stays as it is.
func refuseOutput(path string, err error) error {
	if _, isRefusal := errors.AsType[*fault.Error](err); isRefusal {
		return err
	}
	return fault.Refuse("cannot write %s: %w", path, err).Coded("E203").
		WithHint("name another file with --output, or print the brief with `-o -`")
}

// outputPath returns the absolute path of the file to write. output is a file, a folder, or "" for the project's root.
func outputPath(root, output string, format brief.Format) (string, error) {
	name, err := format.FileName()
	if err != nil {
		return "", err
	}
	if output == "" {
		path := filepath.Join(root, name)
		// A cloned repository could hold a link of that name to any file of the user's.
		if !files.Within(root, path) || files.Within(filepath.Join(root, ".git"), path) {
			return "", fault.Refuse("%s is a link that leaves the project", path).Coded("E203").WithHint("name the file with --output")
		}
		return path, nil
	}
	info, err := os.Stat(output)
	isDir := err == nil && info.IsDir()
	if isDir || os.IsPathSeparator(output[len(output)-1]) {
		output = filepath.Join(output, name)
	}
	return filepath.Abs(output)
}

// replace writes the brief, after keeping a copy of any text of the user's that it takes the place of.
func (e *exporter) replace(ctx context.Context, path string) error {
	data := []byte(e.result.Text)
	if files.Special(path) {
		return WriteFile(path, data)
	}
	old, err := files.Read(path, files.MaxText)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if e.layout.Format.IsSection() {
		if data, err = brief.Splice(old, e.result.Text); err != nil {
			return fault.Refuse("%s: %w", path, err).Coded("E203").WithHint("mend that and export again; the file is as it was")
		}
	}
	if reason := e.reasonToKeep(ctx, path, old); reason != "" {
		if err := e.keepCopy(path, e.replacedPart(old), reason); err != nil {
			return err
		}
	}
	if err := WriteFile(path, data); err != nil {
		return err
	}
	// Without this note the next export keeps a needless copy, which is no reason to fail.
	_ = project.NoteWritten(e.project.Root, path, e.replacedPart(data))
	return nil
}

// replacedPart returns the part of a file that an export writes: our section, or all of it.
func (e *exporter) replacedPart(content []byte) []byte {
	if e.layout.Format.IsSection() {
		return brief.SectionOf(content)
	}
	return content
}

// reasonToKeep says why what is about to be replaced may be the user's, or returns "" if nothing would be lost.
func (e *exporter) reasonToKeep(ctx context.Context, path string, old []byte) string {
	root, replaced, isSection := e.project.Root, e.replacedPart(old), e.layout.Format.IsSection()
	if len(bytes.TrimSpace(replaced)) == 0 || project.WasWritten(root, path, replaced) {
		return ""
	}
	if !isSection && !project.IsBrief(old) {
		return "was not a brief"
	}
	if project.Edited(root, path, replaced) {
		if isSection {
			return "had a section of ours that had been edited"
		}
		return "had been edited"
	}
	if files.Text(e.replacedPart(committed(ctx, path))) != files.Text(replaced) {
		return "held a brief that may have been edited"
	}
	return ""
}

// committed returns the file as the last commit has it, or nothing.
func committed(ctx context.Context, path string) []byte {
	path = files.Real(path)
	repo := git.Repo{Dir: filepath.Dir(path)}
	var text bytes.Buffer
	if err := repo.Pipe(ctx, nil, &text, "cat-file", "blob", "HEAD:./"+filepath.Base(path)); err != nil {
		return nil
	}
	return text.Bytes()
}

// keepCopy saves text of the user's that a brief is about to replace, and says so.
func (e *exporter) keepCopy(path string, text []byte, reason string) error {
	if err := project.Prepare(e.project.Root); err != nil {
		return err
	}
	saved := e.project.Path(fmt.Sprintf("replaced-%.4x-%s", sha256.Sum256(text), filepath.Base(path)))
	e.remark(fmt.Sprintf("%s %s. Its text is kept in %s.", path, reason, saved))
	return files.Write(saved, text, 0o600)
}

// WriteFile writes a file that the user named, atomically and with its folders. A pipe or a device stays one.
func WriteFile(path string, data []byte) error {
	if files.Special(path) {
		return os.WriteFile(path, data, 0o600)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return files.Write(path, data, 0o644)
}

// publish copies the brief to the file mailbox, if the project has one, for `bridge context`.
func publish(p *brief.Project, b *brief.Brief, text string) error {
	if !files.Exists(p.Path("ipc")) {
		return nil
	}
	dir := p.Path("ipc", "context")
	copied := filepath.Join(dir, "HANDOFF.md")
	if err := config.RefuseLinks(p.Path("ipc"), dir, copied); err != nil {
		return err
	}
	if err := WriteFile(copied, []byte(text)); err != nil {
		return err
	}
	return project.WriteJSON(filepath.Join(dir, "meta.json"), map[string]any{
		"version":         "3.0",
		"session_id":      b.Session.ID,
		"last_updated":    brief.Timestamp(b.Time),
		"last_updated_by": "handoff",
		"content_hash":    fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))),
		"agents_notified": []string{},
	})
}
