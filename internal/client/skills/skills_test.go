package skills

import (
	"io/fs"
	"strings"
	"testing"
)

func TestEverySkillIsNamedAfterItsFolder(t *testing.T) {
	folders, err := fs.ReadDir(FS(), ".")
	if err != nil || len(folders) == 0 {
		t.Fatalf("%d skills: %v", len(folders), err)
	}
	for _, folder := range folders {
		page, err := fs.ReadFile(FS(), folder.Name()+"/SKILL.md")
		if want := "---\nname: " + folder.Name() + "\ndescription: "; err != nil || !strings.HasPrefix(string(page), want) {
			t.Errorf("%s must begin with %q: %v", folder.Name(), want, err)
		}
	}
}
