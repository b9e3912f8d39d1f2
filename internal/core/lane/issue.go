package lane

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

// issueFile, in a worktree's git directory, holds the number of the issue that is marked on it.
const issueFile = "handoff-issue"

// ParseIssue returns the number in 42, #42 or an issue's URL.
func ParseIssue(text string) (string, error) {
	const maxDigits = 12
	number := strings.TrimPrefix(strings.TrimSpace(text), "#")
	if _, rest, ok := strings.Cut(number, "/issues/"); ok {
		number = rest[:strings.IndexAny(rest+"/", "/#?")]
	}
	number = strings.TrimLeft(number, "0")
	if number == "" || len(number) > maxDigits || strings.Trim(number, "0123456789") != "" {
		return "", fault.Refuse("%q is not an issue", text).WithHint("give its number or its URL")
	}
	return number, nil
}

// Issue returns the number of the issue that is marked on the lane at dir, or "". It starts no process.
func Issue(dir string) string {
	w, inGit := git.Find(dir)
	shared := sharedMarkOf(cmp.Or(w.Root, files.Real(dir)))
	text, editedByHand := shared.read()
	if inGit && !editedByHand {
		data, _ := os.ReadFile(filepath.Join(w.GitDir, issueFile))
		text = string(data)
	}
	number, _ := ParseIssue(text)
	return number
}

// Issue returns the number of the issue that is marked on the lane, or "".
func (l Lane) Issue() string {
	if l.Missing {
		return ""
	}
	return Issue(l.Dir)
}

// SetIssue marks an issue on the lane at dir, or with "" clears the mark.
func SetIssue(dir, issue string) error {
	w, inGit := git.Find(dir)
	shared := sharedMarkOf(cmp.Or(w.Root, files.Real(dir)))
	if issue == "" {
		shared.clear()
		if !inGit {
			return nil
		}
		if err := os.Remove(filepath.Join(w.GitDir, issueFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("clear the issue: %w", err)
		}
		return nil
	}
	number, err := ParseIssue(issue)
	if err != nil {
		return err
	}
	if inGit {
		if err := files.Write(filepath.Join(w.GitDir, issueFile), []byte(number+"\n"), 0o644); err != nil {
			return fault.Refuse("cannot mark the issue: %w", err).WithHint("check that you may write to the git directory")
		}
	}
	shared.write(number)
	return nil
}

// sharedMark is the copy of a lane's mark under /tmp, which claude-multipane's users write and remove by hand.
type sharedMark struct {
	root string
	// file is named after the lane's folder, so lanes of several repositories may share it.
	file string
	// note holds the number that handoff last wrote to file, and the root that it was for. It tells an edit by hand
	// from a reboot, which takes both files, and from the mark of another repository's folder of the same name.
	note string
}

func sharedMarkOf(root string) sharedMark {
	name := "claude-current-issue-" + filepath.Base(root) + ".txt"
	return sharedMark{root: root, file: filepath.Join(home.SharedTmp(), name), note: filepath.Join(home.SharedTmp(), ".handoff-"+name)}
}

// read returns the file's text, and whether a person has written or removed the file since handoff did.
func (m sharedMark) read() (text string, editedByHand bool) {
	text, exists := readOwn(m.file)
	noted, _ := readOwn(m.note)
	wrote, wroteFor, _ := strings.Cut(noted, " ")
	if !exists {
		return "", wroteFor == m.root
	}
	return text, text != wrote
}

func (m sharedMark) write(number string) {
	if writeOwn(m.file, number) {
		writeOwn(m.note, number+" "+m.root)
	}
}

// clear leaves a mark that handoff wrote for another root.
func (m sharedMark) clear() {
	text, _ := readOwn(m.file)
	noted, _ := readOwn(m.note)
	if root, writtenByUs := strings.CutPrefix(noted, text+" "); writtenByUs && root != m.root {
		return
	}
	removeOwn(m.file)
	removeOwn(m.note)
}

// readOwn reads only a small regular file that belongs to the user, because anybody can put anything in /tmp.
func readOwn(name string) (string, bool) {
	if info, err := os.Lstat(name); err != nil || !isOwnFile(info) || info.Size() > 4096 {
		return "", false
	}
	text, err := files.ReadText(name)
	return strings.TrimSpace(text), err == nil
}

func removeOwn(name string) {
	if _, ours := readOwn(name); ours {
		_ = os.Remove(name) // The file only serves older scripts.
	}
}

// writeOwn reports whether it wrote the line. It does not use files.Write, which would follow a link that appears meanwhile.
func writeOwn(name, line string) bool {
	if _, ours := readOwn(name); !ours && files.Exists(name) {
		return false
	}
	tmp, err := os.CreateTemp(filepath.Dir(name), ".handoff-*")
	if err != nil {
		return false
	}
	_, writeErr := tmp.WriteString(line + "\n")
	closeErr := tmp.Close()
	if writeErr != nil || closeErr != nil || os.Rename(tmp.Name(), name) != nil {
		_ = os.Remove(tmp.Name())
		return false
	}
	return true
}
