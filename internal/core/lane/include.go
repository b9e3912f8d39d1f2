package lane

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// includeFile lists, in the syntax of .gitignore, the ignored files that a new worktree needs.
const includeFile = ".worktreeinclude"

// included returns the ignored files in dir that the main worktree's includeFile lists.
func (r *Repo) included(ctx context.Context, dir string) ([]string, error) {
	text, err := files.ReadText(filepath.Join(r.Root, includeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fault.Refuse("cannot read %s: %w", includeFile, err).WithHint("check its mode")
	}
	var patterns []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, "--exclude="+strings.TrimPrefix(line, "./"))
		}
	}
	if len(patterns) == 0 {
		return nil, nil
	}
	listed, err := r.git(dir).paths(ctx, append([]string{"ls-files", "-z", "--others", "--ignored"}, patterns...)...)
	if err != nil {
		return nil, gitRefusal(err, "git cannot list the files of %s", includeFile)
	}
	ignored, err := r.git(dir).checkIgnore(ctx, slices.DeleteFunc(listed, isNestedRepository))
	return ignored, gitRefusal(err, "git cannot tell which files are ignored")
}

// forEachMissing calls copyFile for each of the paths that the worktree at to lacks, once its folder is there.
// Through the os.Root, nothing is written by a link that leaves the worktree.
func forEachMissing(to string, paths []string, copyFile func(root *os.Root, name string) error) error {
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range paths {
		if _, err := root.Lstat(name); err == nil {
			continue
		}
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := copyFile(root, name); err != nil {
			return err
		}
	}
	return nil
}

// copyAll copies files and links from one worktree to another. It replaces nothing.
func copyAll(from, to string, paths []string) error {
	return forEachMissing(to, paths, func(root *os.Root, name string) error { return copyOne(filepath.Join(from, name), root, name) })
}

// copyRelocated is copyAll for a new worktree, whose copies must not lead back to the main one.
// It returns those that it left out because they cannot be made to lead anywhere else.
func copyRelocated(r relocation, paths []string) (leftOut []string, err error) {
	err = forEachMissing(r.to, paths, func(root *os.Root, name string) error {
		err := relocateOne(r, root, name)
		if errors.Is(err, errLeadsBack) {
			leftOut = append(leftOut, name)
			return nil
		}
		return err
	})
	return leftOut, err
}

var errLeadsBack = errors.New("it leads back to the main worktree")

func relocateOne(r relocation, root *os.Root, name string) error {
	const largestScript = 1 << 20
	source := filepath.Join(r.from, name)
	if target, err := os.Readlink(source); err == nil {
		// An environment that lies elsewhere is shared, and so its editable installs cannot be changed.
		if !files.Within(r.from, source) && len(r.importRoots(source)) > 0 {
			return errLeadsBack
		}
		return root.Symlink(r.link(name, target), name)
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if !holdsInstallPaths(name) || info.Size() > largestScript {
		return copyOne(source, root, name)
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	isLauncher := filepath.Ext(name) == ".exe" && bytes.Contains(data, []byte("#!"+r.from))
	if isLauncher {
		return errLeadsBack
	}
	if !bytes.Contains(data, []byte{0}) {
		data = r.text(data)
	}
	return writeWhole(root, name, bytes.NewReader(data), info.Mode().Perm())
}

func copyOne(source string, root *os.Root, name string) error {
	if target, err := os.Readlink(source); err == nil {
		return root.Symlink(target, name)
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	content, err := os.Open(source)
	if err != nil {
		return err
	}
	defer content.Close()
	return writeWhole(root, name, content, info.Mode().Perm())
}

// writeWhole puts a file in place only once all of it is written.
func writeWhole(root *os.Root, name string, content io.Reader, mode fs.FileMode) error {
	tmp := name + ".handoff-tmp"
	_ = root.Remove(tmp) // A killed run may have left one that is read-only.
	out, err := root.OpenFile(tmp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	if _, err := io.Copy(out, content); err != nil {
		_ = out.Close()
		return errors.Join(err, root.Remove(tmp))
	}
	if err := out.Close(); err != nil {
		return errors.Join(err, root.Remove(tmp))
	}
	return root.Rename(tmp, name)
}
