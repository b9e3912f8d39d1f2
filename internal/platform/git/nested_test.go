package git

import (
	"os"
	"path/filepath"
	"testing"

	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
)

// In a split index, the entry of the inner repository is in the shared file, and the index itself does not show it.
func TestASnapshotRunsNoFilterOfAnInnerRepository(t *testing.T) {
	for _, indexFlag := range []string{"--no-split-index", "--split-index"} {
		t.Run(indexFlag, func(t *testing.T) {
			outer := fixture.Repo(t)
			inner := filepath.Join(outer, "inner")
			fixture.Must(t, os.Rename(fixture.Repo(t), inner))
			fixture.Write(t, filepath.Join(inner, ".gitattributes"), "* filter=mark\n")
			fixture.Write(t, filepath.Join(inner, "file"), "one\n")
			fixture.Commit(t, inner, "First")
			fixture.Git(t, outer, "add", ".")
			fixture.Git(t, outer, "update-index", indexFlag)
			fixture.Git(t, inner, "config", "filter.mark.clean", "touch .git/ran; cat")
			fixture.Write(t, filepath.Join(inner, "file"), "two\n")

			p, err := OpenPrivate(t.Context(), outer, t.TempDir())
			fixture.Must(t, err)
			defer p.Close()
			_, _, err = p.Snapshot(t.Context(), nil)
			fixture.Must(t, err)
			if files.Exists(filepath.Join(inner, ".git", "ran")) {
				t.Error("the filter ran")
			}
		})
	}
}
