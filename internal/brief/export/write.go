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

func write(ctx context.Context, p *brief.Project, path string, format brief.Format, res *Result) (err error) {
	name, _ := format.FileName()
	switch info, _ := os.Stat(path); {
	case path == Stdout, path == "/dev/stdout":
		res.Path = Stdout
		return nil
	case path == "":
		// A clone could aim the link at any file of the user's.
		if path = filepath.Join(p.Root, name); !files.Within(p.Root, path) || files.Within(filepath.Join(p.Root, ".git"), path) {
			return fault.Refuse("%s is a link that leaves the project", path).Coded("E203").WithHint("name the file with --output")
		}
	case os.IsPathSeparator(path[len(path)-1]), info != nil && info.IsDir():
		path = filepath.Join(path, name)
	}
	if res.Path, err = filepath.Abs(path); err == nil {
		err = replace(ctx, p, format, res)
	}
	if _, refusal := errors.AsType[*fault.Error](err); err != nil && !refusal {
		return fault.Refuse("cannot write %s: %w", res.Path, err).Coded("E203").WithHint("name another file with --output, or print the brief with `-o -`")
	}
	return err
}

// replace writes the brief, after keeping a copy of any text of the user's that it takes the place of.
func replace(ctx context.Context, p *brief.Project, format brief.Format, res *Result) error {
	data := []byte(res.Text)
	if files.Special(res.Path) {
		return WriteFile(res.Path, data)
	}
	old, err := files.Read(res.Path, files.MaxText)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	} else if err != nil {
		return err
	}
	ours, edited := func(doc []byte) []byte { return doc }, "had been edited"
	if format.IsSection() {
		ours, edited = brief.SectionOf, "had a section of ours that had been edited"
		if data, err = brief.Splice(old, res.Text); err != nil {
			return fault.Refuse("%s: %w", res.Path, err).Coded("E203").WithHint("mend that and export again; the file is as it was")
		}
	}
	switch replaced := ours(old); {
	case len(bytes.TrimSpace(replaced)) == 0, project.WasWritten(p.Root, res.Path, replaced):
	case !format.IsSection() && !project.IsBrief(old):
		err = keep(p, replaced, "was not a brief", res)
	case project.Edited(p.Root, res.Path, replaced):
		err = keep(p, replaced, edited, res)
	case files.Text(ours(committed(ctx, res.Path))) != files.Text(replaced):
		err = keep(p, replaced, "held a brief that may have been edited", res)
	}
	if err != nil {
		return err
	}
	if err := WriteFile(res.Path, data); err != nil {
		return err
	}
	// Without this note the next export keeps a needless copy, which is no reason to fail.
	_ = project.NoteWritten(p.Root, res.Path, ours(data))
	return nil
}

// committed returns the file as the last commit has it, or nothing.
func committed(ctx context.Context, path string) []byte {
	path = files.Real(path)
	var text bytes.Buffer
	if (git.Repo{Dir: filepath.Dir(path)}).Pipe(ctx, nil, &text, "cat-file", "blob", "HEAD:./"+filepath.Base(path)) != nil {
		return nil
	}
	return text.Bytes()
}

// keep saves text of the user's that a brief is about to replace.
func keep(p *brief.Project, text []byte, why string, res *Result) error {
	saved := p.Path(fmt.Sprintf("replaced-%.4x-%s", sha256.Sum256(text), filepath.Base(res.Path)))
	if err := project.Prepare(p.Root); err != nil {
		return err
	}
	res.Remarks = append(res.Remarks, fmt.Sprintf("%s %s. Its text is kept in %s.", res.Path, why, saved))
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
	return errors.Join(WriteFile(copied, []byte(text)), project.WriteJSON(filepath.Join(dir, "meta.json"), map[string]any{
		"version": "3.0", "session_id": b.Session.ID, "last_updated": brief.Timestamp(b.Time), "last_updated_by": "handoff",
		"content_hash": fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))), "agents_notified": []string{},
	}))
}
