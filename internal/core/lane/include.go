package lane

import (
	"bytes"
	"cmp"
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
	"handoff/internal/platform/git"
)

// includeFile lists, in the syntax of .gitignore, the ignored files that a new worktree needs.
const includeFile = ".worktreeinclude"

// included returns the ignored files in dir that the main worktree's includeFile lists.
func (r *Repo) included(ctx context.Context, dir string) ([]string, error) {
	text, err := files.ReadText(filepath.Join(r.Root, includeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fault.Refuse("cannot read %s: %w", includeFile, err).WithHint("check its mode")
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
	listed, err := r.git(dir).paths(ctx, args...)
	// A name that ends in a slash is another repository.
	if listed = slices.DeleteFunc(listed, func(path string) bool { return strings.HasSuffix(path, "/") }); err != nil || len(listed) == 0 {
		return nil, gitRefusal(err, "git cannot list the files of %s", includeFile)
	}
	var ignored strings.Builder
	err = r.git(dir).Pipe(ctx, strings.NewReader(strings.Join(listed, "\x00")), &ignored, slices.Concat(r.gitFlags, []string{"check-ignore", "-z", "--stdin"})...)
	if git.ExitCode(err) == 1 {
		return nil, nil
	}
	return git.Fields(ignored.String()), gitRefusal(err, "git cannot tell which files are ignored")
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

// copyRelocated is copyAll for a new worktree, whose copies must not lead back to the main one.
// It returns those that it left out because they cannot be made to lead anywhere else.
func copyRelocated(r relocation, paths []string) (left []string, err error) {
	root, err := os.OpenRoot(r.to)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, path := range paths {
		if _, err := root.Lstat(path); err == nil {
			continue
		}
		if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return nil, err
		}
		if err := relocateOne(r, root, path); errors.Is(err, errLeadsBack) {
			left = append(left, path)
		} else if err != nil {
			return nil, err
		}
	}
	return left, nil
}

var errLeadsBack = errors.New("it leads back to the main worktree")

func relocateOne(r relocation, root *os.Root, path string) error {
	const largestScript = 1 << 20
	source := filepath.Join(r.from, path)
	if target, err := os.Readlink(source); err == nil {
		// An environment that lies elsewhere is shared, and so its editable installs cannot be changed.
		if !files.Within(r.from, source) && len(r.importRoots(source)) > 0 {
			return errLeadsBack
		}
		return root.Symlink(r.link(path, target), path)
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if !holdsInstallPaths(path) || info.Size() > largestScript {
		return copyOne(source, root, path)
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	isLauncher := filepath.Ext(path) == ".exe" && bytes.Contains(data, []byte("#!"+r.from))
	if isLauncher {
		return errLeadsBack
	}
	if !bytes.Contains(data, []byte{0}) {
		data = r.text(data)
	}
	return writeWhole(root, path, bytes.NewReader(data), info.Mode().Perm())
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
	return writeWhole(root, path, in, info.Mode().Perm())
}

// writeWhole puts a file in place only once all of it is written.
func writeWhole(root *os.Root, path string, in io.Reader, mode fs.FileMode) error {
	tmp := path + ".handoff-tmp"
	_ = root.Remove(tmp) // A killed run may have left one that is read-only.
	out, err := root.OpenFile(tmp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, root.Remove(tmp))
	}
	return root.Rename(tmp, path)
}
