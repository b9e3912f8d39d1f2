package lane

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

const issueFile = "handoff-issue"

// ParseIssue reads 42, #42 or an issue's URL.
func ParseIssue(text string) (string, error) {
	n := strings.TrimPrefix(strings.TrimSpace(text), "#")
	if _, rest, ok := strings.Cut(n, "/issues/"); ok {
		n = rest[:strings.IndexAny(rest+"/", "/#?")]
	}
	if n = strings.TrimLeft(n, "0"); n == "" || len(n) > 12 || strings.Trim(n, "0123456789") != "" {
		return "", fault.Refuse("%q is not an issue", text).WithHint("give its number or its URL")
	}
	return n, nil
}

// multipaneIssueFiles names the file that claude-multipane's users write and remove by hand, and our note of what we last wrote there.
// The note tells such an edit from a reboot, which takes both, and from the mark of another repository's folder of the same name.
func multipaneIssueFiles(root string) (file, note string) {
	name := "claude-current-issue-" + filepath.Base(root) + ".txt"
	dir := home.SharedTmp()
	return filepath.Join(dir, name), filepath.Join(dir, ".handoff-"+name)
}

// Issue returns the number of the issue that is marked on the lane at dir, or "". It starts no process.
func Issue(dir string) string {
	w, inGit := git.Find(dir)
	root := cmp.Or(w.Root, files.Real(dir))
	file, note := multipaneIssueFiles(root)
	old, exists := readOwn(file)
	noted, _ := readOwn(note)
	wrote, wroteFor, _ := strings.Cut(noted, " ")
	switch {
	case exists && (old != wrote || !inGit):
	case !exists && wroteFor == root, !inGit:
		return ""
	default:
		data, _ := os.ReadFile(filepath.Join(w.GitDir, issueFile))
		old = string(data)
	}
	n, _ := ParseIssue(old)
	return n
}

// Issue returns the number of the issue that is marked on the lane, or "".
func (l Lane) Issue() string {
	if l.Missing {
		return ""
	}
	return Issue(l.Dir)
}

// SetIssue marks an issue on the lane at dir, or with "" clears the mark.
func SetIssue(dir, issue string) (err error) {
	w, inGit := git.Find(dir)
	root := cmp.Or(w.Root, files.Real(dir))
	file, note := multipaneIssueFiles(root)
	if issue == "" {
		old, _ := readOwn(file)
		if noted, _ := readOwn(note); noted == old+" "+root || !strings.HasPrefix(noted, old+" ") {
			removeOwn(file)
			removeOwn(note)
		}
		if !inGit {
			return nil
		}
		if err := os.Remove(filepath.Join(w.GitDir, issueFile)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if issue, err = ParseIssue(issue); err != nil {
		return err
	}
	if inGit {
		if err := files.Write(filepath.Join(w.GitDir, issueFile), []byte(issue+"\n"), 0o644); err != nil {
			return fault.Refuse("cannot mark the issue: %w", err).WithHint("check that you may write to the git directory")
		}
	}
	if writeOwn(file, issue) {
		writeOwn(note, issue+" "+root)
	}
	return nil
}

// readOwn reads a small regular file of the user's. Anybody can put anything in /tmp.
func readOwn(path string) (string, bool) {
	if info, err := os.Lstat(path); err != nil || !isOwnFile(info) || info.Size() > 4096 {
		return "", false
	}
	text, err := files.ReadText(path)
	return strings.TrimSpace(text), err == nil
}

func removeOwn(path string) {
	if _, ours := readOwn(path); ours {
		_ = os.Remove(path) // it only serves older scripts
	}
}

// writeOwn renames into place itself, since files.Write would follow a link that appears meanwhile.
func writeOwn(path, line string) bool {
	if _, ours := readOwn(path); !ours && files.Exists(path) {
		return false
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), ".handoff-*")
	if err != nil {
		return false
	}
	_, err = tmp.WriteString(line + "\n")
	if errors.Join(err, tmp.Close()) != nil || os.Rename(tmp.Name(), path) != nil {
		_ = os.Remove(tmp.Name())
		return false
	}
	return true
}
