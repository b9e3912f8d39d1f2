package lane

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
)

func TestALaneIsAWorktreeBesideTheMainOneOnABranchOfItsName(t *testing.T) {
	s := newShop(t)
	dir := s.add("api")
	fixture.Want(t, "its folder, branch and name", []string{dir, fixture.Git(t, dir, "branch", "--show-current"), NameAt(nil, dir)},
		[]string{s.root + "_api", "api", "api"})
	again, err := s.create(CreateOptions{Lanes: []Spec{{Name: "api"}}})
	fixture.Must(t, err)
	fixture.Want(t, "made again", again[0].New, false)
}

func TestNoLaneIsMadeIfOneOfThemCannotBe(t *testing.T) {
	s := newShop(t)
	fixture.Write(t, s.root+"_web/mine.txt", "mine")
	if _, err := s.create(CreateOptions{Lanes: []Spec{{Name: "api"}, {Name: "web"}}}); err == nil {
		t.Fatal("a folder with files became a lane")
	}
	fixture.Want(t, "the first was made", files.Exists(s.root+"_api"), false)
	fixture.Want(t, "the user's file", fixture.Read(t, s.root+"_web/mine.txt"), "mine")
}

func TestAMarkedIssueNeverShowsInGitStatus(t *testing.T) {
	s := newShop(t)
	dir := s.add("api")
	fixture.Must(t, SetIssue(dir, "#42"))
	fixture.Want(t, "the marks of the lane and of main", []string{Issue(dir), Issue(s.root)}, []string{"42", ""})
	fixture.Want(t, "git status", fixture.Git(t, dir, "status", "--porcelain"), "")
}

func TestACheckTellsAnotherFolderFromAnotherBranch(t *testing.T) {
	s := newShop(t)
	dir := s.add("api")
	fixture.Want(t, "in the lane", s.open().Check("api", dir, "").Exit, 0)
	fixture.Want(t, "in the main worktree", s.open().Check("api", s.root, "").Exit, CwdMismatch)
	fixture.Want(t, "on another branch", s.open().Check("api", dir, "main").Exit, BranchMismatch)
	fixture.Want(t, "with no marker", s.open().Check("", dir, "").Exit, MissingMarker)
}

func TestAMergeLandsOnceAndClearsTheIssue(t *testing.T) {
	s := newShop(t)
	dir := s.add("api")
	s.commit(dir, "api.go", "package api\n")
	fixture.Must(t, SetIssue(dir, "42"))
	merged, err := s.merge("api", MergeOptions{})
	fixture.Must(t, err)
	fixture.Want(t, "main", s.git("rev-parse", "main"), merged.Commit)
	fixture.Want(t, "the main worktree's file", fixture.Read(t, s.root+"/api.go"), "package api\n")
	fixture.Want(t, "the cleared and the left issue", []string{merged.Issue, Issue(dir)}, []string{"42", ""})
	again, _ := s.merge("api", MergeOptions{})
	fixture.Want(t, "a second merge", []string{again.Commit, s.git("rev-parse", "main")}, []string{"", merged.Commit})
}

func TestTheGateJudgesTheMergedTreeAndAFailureMovesNothing(t *testing.T) {
	s := newShop(t)
	s.commit(s.add("api"), "api.go", "package api\n")
	s.commit(s.root, "web.go", "package web\n")
	before := s.git("rev-parse", "main")
	s.setGate("! ls api.go web.go")
	if _, err := s.merge("api", MergeOptions{}); err == nil {
		t.Error("work that fails only together was merged")
	}
	fixture.Want(t, "main", s.git("rev-parse", "main"), before)
	fixture.Want(t, "worktrees", len(s.open().Lanes), 2)
}

func TestAMergeThatConflictsNamesTheFileAndLeavesBothSides(t *testing.T) {
	s := newShop(t)
	dir := s.add("api")
	s.commit(dir, "README.md", "# API\n")
	s.commit(s.root, "README.md", "# Web\n")
	if _, err := s.merge("api", MergeOptions{}); err == nil || !strings.Contains(err.Error(), "README.md") {
		t.Errorf("it ends with %v", err)
	}
	fixture.Want(t, "git status", s.git("status", "--porcelain")+fixture.Git(t, dir, "status", "--porcelain"), "")
}

func TestAMergeNeverOverwritesAnUncommittedFile(t *testing.T) {
	s := newShop(t)
	s.commit(s.add("api"), "README.md", "# API\n")
	fixture.Write(t, s.root+"/README.md", "# Not saved\n")
	before := s.git("rev-parse", "main")
	if _, err := s.merge("api", MergeOptions{}); err == nil {
		t.Error("it was merged")
	}
	fixture.Want(t, "main and the file", s.git("rev-parse", "main")+fixture.Read(t, s.root+"/README.md"), before+"# Not saved\n")
}

func TestASyncUpdatesCleanLanesAndLeavesTheOthersAsTheyAre(t *testing.T) {
	s := newShop(t)
	clean, dirty, clashing := s.add("clean"), s.add("dirty"), s.add("clashing")
	fixture.Write(t, dirty+"/README.md", "# Not saved\n")
	s.commit(clashing, "README.md", "# Mine\n")
	s.commit(s.root, "README.md", "# New\n")
	steps := s.sync(SyncOptions{})
	fixture.Want(t, "the states", []string{steps["clean"].State, steps["dirty"].State, steps["clashing"].State}, []string{Updated, Dirty, Conflict})
	for dir, want := range map[string]string{clean: "# New\n", dirty: "# Not saved\n", clashing: "# Mine\n"} {
		fixture.Want(t, dir, fixture.Read(t, dir+"/README.md"), want)
	}
}

func TestConflictsCountUncommittedWorkAndTellOverlapApart(t *testing.T) {
	s := newShop(t)
	s.commit(s.root, "list.txt", "1\n2\n3\n4\n5\n6\n7\n")
	api, web := s.add("api"), s.add("web")
	s.commit(api, "list.txt", "one\n2\n3\n4\n5\n6\n7\n")
	s.commit(api, "README.md", "# API\n")
	fixture.Write(t, web+"/list.txt", "1\n2\n3\n4\n5\n6\nseven\n")
	fixture.Write(t, web+"/README.md", "# Web\n")
	clashes, err := s.open().Conflicts(t.Context())
	fixture.Must(t, err)
	fixture.Want(t, "the clashes", clashes, []Clash{{A: "api", B: "web", Conflicts: []string{"README.md"}, Overlap: []string{"list.txt"}}})
}

func TestClosingIsRefusedWhileWorkWouldBeLost(t *testing.T) {
	s := newShop(t)
	committed, unsaved := s.add("committed"), s.add("unsaved")
	s.commit(committed, "api.go", "package api\n")
	fixture.Write(t, unsaved+"/api.go", "package api\n")
	for name, dir := range map[string]string{"committed": committed, "unsaved": unsaved} {
		if _, err := s.close(name, CloseOptions{}); err == nil || !files.Exists(dir+"/api.go") {
			t.Errorf("closing %s gives %v", name, err)
		}
	}
}

func TestAForcedCloseSavesTheWorkAndSetsIgnoredFilesAside(t *testing.T) {
	s := newShop(t)
	s.commit(s.root, ".gitignore", ".env\n")
	dir := s.add("api")
	fixture.Write(t, dir+"/api.go", "package api\n")
	fixture.Write(t, dir+"/.env", "PORT=1\n")
	closed, err := s.close("api", CloseOptions{Force: true})
	fixture.Must(t, err)
	fixture.Want(t, "the folder exists", files.Exists(dir), false)
	fixture.Want(t, "the saved file", s.git("show", closed.Saved+":api.go"), "package api")
	fixture.Want(t, "the ignored file is in the trash", strings.Contains(strings.Join(s.trashed(), " "), ".env"), true)
}

func TestNotEvenAForcedCloseTakesARepositoryWithWorkOfItsOwn(t *testing.T) {
	s := newShop(t)
	dir := s.add("api")
	fixture.Must(t, os.Rename(fixture.Repo(t), filepath.Join(dir, "inner")))
	if _, err := s.close("api", CloseOptions{Force: true}); err == nil || !files.Exists(dir+"/inner/README.md") {
		t.Errorf("closing gives %v", err)
	}
}

func TestClosingRemovesOnlyABranchThatHandoffMade(t *testing.T) {
	s := newShop(t)
	s.git("branch", "theirs")
	for _, name := range []string{"ours", "theirs"} {
		s.add(name)
		_, err := s.close(name, CloseOptions{})
		fixture.Must(t, err)
	}
	fixture.Want(t, "the branches", strings.Fields(s.git("branch", "--format=%(refname:short)")), []string{"main", "theirs"})
}

func TestADryRunChangesNoRefAndNoFolder(t *testing.T) {
	s := newShop(t)
	s.commit(s.add("api"), "api.go", "package api\n")
	s.commit(s.root, "web.go", "package web\n")
	state := func() string { return s.git("for-each-ref") + s.git("worktree", "list") }
	before := state()
	_, err := s.create(CreateOptions{Lanes: []Spec{{Name: "web"}}, DryRun: true})
	fixture.Must(t, err)
	_, err = s.merge("api", MergeOptions{DryRun: true})
	fixture.Must(t, err)
	_, err = s.close("api", CloseOptions{Force: true, DryRun: true})
	fixture.Must(t, err)
	fixture.Want(t, "a sync's state", s.sync(SyncOptions{DryRun: true})["api"].State, Behind)
	fixture.Want(t, "refs and worktrees", state(), before)
}

func TestWorkThatNobodyApprovedRunsNoGitHook(t *testing.T) {
	s := newShop(t)
	dir := s.add("api")
	writeProgram(t, s.root+"/.git/hooks/pre-commit", "exit 1")
	fixture.Write(t, dir+"/api.go", "package api\n")
	r := s.open()
	l, err := r.Find("api")
	fixture.Must(t, err)
	if _, _, err := r.Commit(t.Context(), l, "Add the API", nil); err == nil {
		t.Fatal("a person's commit skipped the hook")
	}
	r.Restrict()
	_, committed, err := r.Commit(t.Context(), l, "Add the API", nil)
	fixture.Must(t, err)
	fixture.Want(t, "the committed files", committed, []string{"api.go"})
}

func TestAskingForALanesBaseLeavesAKilledCloseAlone(t *testing.T) {
	s := newShop(t)
	dir, r := s.add("form"), s.open()
	fixture.Must(t, r.writePendingClose(pendingClose{Result: CloseResult{Lane: "old"}, GitDir: filepath.Join(r.commonDir, "gone")}))
	fixture.Want(t, "the base", BaseAt(t.Context(), s.home, dir), "main")
	fixture.Want(t, "the notices", s.open().Notices, []string{"the closing of the lane old was interrupted, and is now finished."})
}
