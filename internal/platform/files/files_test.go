package files

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"handoff/internal/rig/fixture"
)

func TestTextReadsFilesAsPeopleSaveThem(t *testing.T) {
	for name, saved := range map[string]string{
		"plain": "é\nb", "CRLF": "é\r\nb", "CR": "é\rb", "a mark": "\ufeffé\nb",
		"UTF-16LE": "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "UTF-16BE": "\xfe\xff\x00\xe9\x00\n\x00b",
	} {
		if got := Text([]byte(saved)); got != "é\nb" {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestOtherEncodingsAreNamedAndNotGuessed(t *testing.T) {
	text := Text([]byte("one\ncaf\xe9\n"))
	if err := CheckUTF8(text); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
	if got := Escaped(text); got != "one\ncaf\\xe9\n" {
		t.Errorf("shown as %q", got)
	}
}

func TestInputPastItsLimitIsRefused(t *testing.T) {
	if _, err := ReadAtMost(strings.NewReader(strings.Repeat("a", 1024)), 1024); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	_, err := Read("/dev/zero", 1024)
	if !errors.Is(err, TooLongError(1024)) || !strings.Contains(err.Error(), "1 KiB") {
		t.Errorf("an endless file: %v", err)
	}
}

func TestWriteKeepsAFilesModeAndItsLinks(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	fixture.Must(t, os.WriteFile(target, []byte("old"), 0o600))
	fixture.Must(t, os.Symlink(target, link))
	fixture.Must(t, Write(link, []byte("new"), 0o644))
	info, err := os.Stat(target)
	fixture.Must(t, err)
	if got := fixture.Read(t, target); got != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("the target holds %q with mode %v", got, info.Mode())
	}
}

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "settings")
	fixture.Write(t, path, "old")
	full := errors.New("the disk is full")
	if err := replace(path, iotest.ErrReader(full), 0o644, nil); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	entries, _ := os.ReadDir(dir)
	if got := fixture.Read(t, path); got != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q, among %d", got, len(entries))
	}
}

func TestSwapKeepsWhatAnotherProgramHasWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings")
	fixture.Write(t, path, "theirs")
	if err := Swap(path, []byte("as it was read"), []byte("ours"), 0o644); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
	if got := fixture.Read(t, path); got != "theirs" {
		t.Errorf("the file holds %q", got)
	}
}

func TestARotatedLogKeepsItsTextAndItsWriter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	fixture.Write(t, path, "0123456789")
	before := Inode(path)
	Rotate(path, 0)
	Rotate(path, 10)
	if Exists(path + ".1") {
		t.Fatal("a log within its limit was rotated")
	}
	Rotate(path, 9)
	if fixture.Read(t, path+".1") != "0123456789" || fixture.Read(t, path) != "" || Inode(path) != before {
		t.Error("the log was not emptied in place, with its text kept")
	}
}

func TestWithinGoesByIdentityAndNotBySpelling(t *testing.T) {
	dir := t.TempDir()
	shop := filepath.Join(dir, "shop")
	fixture.Write(t, filepath.Join(shop, "a"), "")
	fixture.Must(t, os.Symlink(shop, filepath.Join(dir, "alias")))
	fixture.Must(t, os.Symlink(dir, filepath.Join(shop, "out")))
	for path, want := range map[string]bool{"shop": true, "alias/new/file": true, "shop-two": false, "shop/out/other": false} {
		if got := Within(shop, filepath.Join(dir, path)); got != want {
			t.Errorf("Within(shop, %s) = %v", path, got)
		}
	}
}

func TestALockHasOneHolderUntilItIsClosed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	held, err := Lock(path)
	fixture.Must(t, err)
	if _, err := TryLock(path); !errors.Is(err, ErrLocked) {
		t.Errorf("a second holder: %v", err)
	}
	if _, err := Share(path, 0); !errors.Is(err, ErrLocked) {
		t.Errorf("a sharer: %v", err)
	}
	fixture.Must(t, held.Close())
	if Locked(path) {
		t.Error("it is still locked")
	}
}
