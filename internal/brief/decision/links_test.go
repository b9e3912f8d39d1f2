package decision

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALinkIsFollowedOrNamed(t *testing.T) {
	for link, problem := range map[string]string{
		"supersedes: [first]": "", "supersedes:\n  - first\n  - other": "", "supersedes: other, First": "", "supersedes: first.yaml": "",
		"supersedes: Use files": "", `supersedes: ["first"]`: "",
		"supersedes: fir5t": `it supersedes "fir5t"`, "superceds: first": "did you mean supersedes?",
	} {
		root := t.TempDir()
		if err := os.MkdirAll(journalDir(root), 0o700); err != nil {
			t.Fatal(err)
		}
		for name, text := range map[string]string{"first": "title: Use files", "other": "title: Use Go", "new": "title: Use a database\n" + link} {
			text = "status: accepted\ndate: 2026-01-31\ncontext: why\n" + text + "\n"
			if err := os.WriteFile(filepath.Join(journalDir(root), name+".yaml"), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		all, problems := Load(root)
		first, err := Find(all, "first")
		if err != nil {
			t.Fatal(err)
		}
		if followed := first.Status == Superseded; followed != (problem == "") || followed != (len(problems) == 0) || !strings.Contains(fmt.Sprint(problems), problem) {
			t.Errorf("%q leaves the first %s, with the problems %v", link, first.Status, problems)
		}
	}
}
