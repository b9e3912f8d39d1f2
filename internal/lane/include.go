package lane

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/fault"
	"handoff/internal/files"
	"handoff/internal/git"
)

// includeFile lists, in the syntax of .gitignore, the ignored files that a new worktree needs.
const includeFile = ".worktreeinclude"

// included returns the ignored files in dir that the main worktree's includeFile lists.
func (s *Set) included(ctx context.Context, dir string) ([]string, error) {
	text, err := files.ReadText(filepath.Join(s.Root, includeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fault.Refuse("cannot read %s: %w", includeFile, err).Try("check its mode")
	}
	args := []string{"ls-files", "-z", "--others", "--ignored"}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			args = append(args, "--exclude="+strings.TrimPrefix(line, "./"))
		}
	}
	if len(args) == 4 {
		return nil, nil
	}
	listed, err := s.git(dir).paths(ctx, args...)
	// A name that ends in a slash is another repository.
	if listed = slices.DeleteFunc(listed, func(path string) bool { return strings.HasSuffix(path, "/") }); err != nil || len(listed) == 0 {
		return nil, refusal(err, "git cannot list the files of %s", includeFile)
	}
	var ignored strings.Builder
	err = s.git(dir).Pipe(ctx, strings.NewReader(strings.Join(listed, "\x00")), &ignored, slices.Concat(s.gitFlags, []string{"check-ignore", "-z", "--stdin"})...)
	if git.ExitCode(err) == 1 {
		return nil, nil
	}
	return git.Fields(ignored.String()), refusal(err, "git cannot tell which files are ignored")
}

// copyAll copies files and links from one worktree to another. It replaces nothing, and writes through no link that leaves the worktree.
func copyAll(from, to string, paths []string) error {
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range paths {
		if _, err := root.Lstat(path); err == nil {
			continue
		}
		if err := cmp.Or(root.MkdirAll(filepath.Dir(path), 0o755), copyOne(filepath.Join(from, path), root, path)); err != nil {
			return err
		}
	}
	return nil
}

func copyOne(source string, root *os.Root, path string) error {
	if target, err := os.Readlink(source); err == nil {
		return root.Symlink(target, path)
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	tmp := path + ".handoff-tmp"
	out, err := root.OpenFile(tmp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, root.Remove(tmp))
	}
	return root.Rename(tmp, path)
}
