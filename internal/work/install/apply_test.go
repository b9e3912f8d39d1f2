package install

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"handoff/internal/platform/files"
	"handoff/internal/platform/settings"
)

func TestWhatAClientWritesMeanwhileIsNotOverwritten(t *testing.T) {
	file := target{path: filepath.Join(t.TempDir(), "settings.json"), parts: []Part{MCP}, entries: []entry{{settings.Entry{Path: []string{"ours"}, Value: 1}, MCP}}}
	c, err := file.change(nil)
	const theirs = `{"token": "fresh"}`
	if err = errors.Join(err, os.WriteFile(file.path, []byte(theirs), 0o600)); err != nil {
		t.Fatal(err)
	}
	err = file.write(c)
	if now, _ := files.ReadText(file.path); now != theirs || !errors.Is(err, files.ErrChanged) {
		t.Errorf("the file is %s (%v)", now, err)
	}
}
