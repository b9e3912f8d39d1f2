package e2e

import (
	"os"
	"strings"
	"testing"

	"handoff/internal/rig"
)

const trashDir = "~/.local/state/handoff/trash"

type closedLane struct {
	Saved, Restore, Trash string
	Deleted               []string
	SetAside              []string `json:"set_aside"`
}

// inShell runs a script in a folder, and stops at its first failure.
func (c *crew) inShell(dir, script string) string {
	c.T.Helper()
	return c.Do(rig.Cmd{Args: []string{"sh", "-ec", script}, Dir: dir}).OK()
}

func (c *crew) closeLane(args ...string) (closed closedLane) {
	c.T.Helper()
	c.Handoff(append([]string{"lane", "close", "--json"}, args...)...).JSON(&closed)
	return closed
}

// withParts adds the submodule parts, which ignores *.key.
func (c *crew) withParts() {
	c.T.Helper()
	c.inShell(".", `git config --global protocol.file.allow always
		git init -q ~/parts; cd ~/parts; echo bolt >bolt; echo '*.key' >.gitignore; git add .; git commit -qm 'Make a bolt'
		cd ~/shop; git submodule -q add ~/parts parts; git commit -qm 'Use the parts'`)
}

func TestWhatACloseSetsAsideComesBack(t *testing.T) {
	c := newCrew(t)
	c.commitIn(".", ".gitignore", "dist/\n*.log\ntarget/\n")
	c.Handoff("lane", "add", "a").OK()
	c.Write("~/shop_a/dist/report.pdf", "a week of work")
	c.Write("~/shop_a/train.log", "loss 0.3")
	c.Write("~/shop_a/target/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n")
	closed := c.closeLane("a")
	if strings.Join(closed.SetAside, " ") != "dist/ train.log" || strings.Join(closed.Deleted, " ") != "target/" || closed.Saved != "" {
		t.Fatalf("closed: %+v", closed)
	}
	if info, err := os.Stat(c.Path(trashDir)); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the trash is not private: %v %v", info, err)
	}
	c.mentions(c.Handoff("trash").OK(), closed.Trash, "closed the lane a", "dist/, train.log")

	c.Handoff("lane", "add", "a").OK()
	c.Write("~/shop_a/train.log", "a newer run")
	c.mentions(c.Handoff("trash", "restore", closed.Trash).Exits(1).Stderr, "train.log", "--to DIR")
	c.Handoff("trash", "restore", closed.Trash, "--to", c.Path("~/rescued")).OK()
	c.mentions(c.inShell("~", "cat shop_a/dist/report.pdf shop_a/train.log rescued/train.log"), "a week of worka newer runloss 0.3")
	c.mentions(c.Handoff("trash", "list").Exits(0).Stderr, "The trash is empty")
	c.mentions(c.Handoff("trash", "restore", "..").Exits(1).Stderr, "no entry")
}

func TestOnlyThePersonEmptiesTheTrash(t *testing.T) {
	c := newCrew(t)
	c.commitIn(".", ".gitignore", "out/\n")
	c.Handoff("lane", "add", "a").OK()
	if err := os.Truncate(c.Write("~/shop_a/out/film", ""), 2_000_000_000); err != nil { // it is sparse, and takes no room
		t.Fatal(err)
	}
	c.Handoff("lane", "close", "a").OK()
	c.mentions(c.Handoff("doctor").Stdout, "2.0 GB in 1 entry", "handoff trash empty")
	c.start(c.puppet("w"))
	c.mentions(c.as("w", "handoff trash empty --yes"), "only a person", "exit 1")
	c.mentions(c.Handoff("trash", "empty").Exits(1).Stderr, "nothing was deleted", "--yes")
	c.mentions(c.Handoff("trash", "empty", "--yes").OK(), "Deleted 1 entry")
	if left := c.inShell(trashDir, "ls -A"); left != ".lock" {
		t.Errorf("the trash still holds %q", left)
	}
}

func TestCloseAcrossFileSystemsAndReadOnlyFolders(t *testing.T) {
	c := newCrew(t, rig.AsUser)
	disk := rig.SmallDisk(t)
	if err := os.Chmod(disk, 0o777); err != nil {
		t.Fatal(err)
	}
	c.commitIn(".", ".gitignore", "build/\n")
	for _, home := range []string{c.Path("~/state"), disk + "/state"} {
		c.Setenv("HANDOFF_HOME", home)
		c.Handoff("lane", "add", "a").OK()
		c.inShell("~/shop_a", `mkdir -p build/mod build/cache/deep; echo mine >build/mod/tool; chmod 755 build/mod/tool; ln -s mod/tool build/link
			echo 'Signature: 8a477f597d28d172789f06886806bc55' >build/cache/CACHEDIR.TAG; touch build/cache/deep/x; chmod -R a-w build`)
		closed := c.closeLane("a")
		if left := c.inShell("~", "ls -A"); strings.Contains(left, "shop_a") || strings.Contains(left, "removed") {
			t.Fatalf("the home holds %q", left)
		}
		c.Handoff("trash", "restore", closed.Trash).OK()
		c.inShell("~/shop_a/build", "test -x mod/tool; test -L link; grep -q mine link; test ! -e cache; chmod -R u+w .; cd; rm -r shop_a")
	}
}

func TestCloseWithAFullTrashLeavesTheLaneWhole(t *testing.T) {
	c := newCrew(t)
	// The limit on a file's size stands for a full disk, and the other file system makes the move a copy.
	c.Setenv("HANDOFF_HOME", rig.SmallDisk(t))
	c.commitIn(".", ".gitignore", "out/\n")
	c.Handoff("lane", "add", "a").OK()
	c.Handoff("issue", "7", "--lane", "a").OK()
	c.Write("~/shop_a/out/a", "small")
	c.Write("~/shop_a/out/b", strings.Repeat("large", 20_000))
	c.mentions(c.Run("sh", "-c", "trap '' XFSZ; ulimit -f 64; handoff lane close a").Exits(1).Stderr, "is kept", "copy to the trash")
	c.mentions(c.Handoff("trash").Exits(0).Stderr, "The trash is empty")
	c.inShell("~/shop_a", "test -s out/a; test -s out/b; test -s README.md; git diff --quiet HEAD")
	if issue := c.lanes()["a"].Issue; issue != "7" {
		t.Errorf("the lane's issue is %q", issue)
	}
	c.closeLane("a")
}

func TestCloseSeesWhatGitStatusHides(t *testing.T) {
	c := newCrew(t)
	c.withParts()
	c.commitIn(".", ".gitignore", "vendor/\nnode_modules/\n")
	c.commitIn(".", ".handoff/README.md", "how we work")
	c.inShell(".", "git config --global status.showUntrackedFiles no; git config --global diff.ignoreSubmodules all")
	const clone = "; git clone -q ~/parts $d; git -C $d commit -q --allow-empty -m Mend"
	for _, k := range []struct{ name, script, named string }{
		{"flagged", "git update-index --assume-unchanged README.md; echo more >>README.md", "no commit: README.md"},
		{"same-stat", `git config core.trustctime false; touch -t 202001010000 README.md; git update-index --refresh
			echo '# SHOP' >README.md; touch -t 202001010000 README.md`, "no commit: README.md"},
		{"our-folder", "echo plan >.handoff/plan.md; echo more >>.handoff/README.md", ".handoff/README.md, .handoff/plan.md"},
		{"own-ref", "git update-ref refs/worktree/try $(git commit-tree -p HEAD -m 'Try it' HEAD^{tree})", "Try it"},
		{"vendored", "d=vendor/fork" + clone, "of their own: vendor/fork/"},
		{"cached", "mkdir node_modules; touch node_modules/.package-lock.json; d=node_modules/fork" + clone, "of their own: node_modules/fork/"},
		{"unfetched", "git submodule -q deinit -f parts; echo nut >parts/nut", "no commit: parts/nut"},
		{"sub-untracked", "echo nut >parts/nut", "no commit: parts/nut"},
		{"sub-ignored", "echo secret >parts/a.key", "no commit: parts/a.key"},
		{"sub-flagged", "cd parts; git update-index --skip-worktree bolt; echo more >>bolt", "no commit: parts/bolt"},
		{"sub-stash", "cd parts; echo more >>bolt; git stash -q", "of their own: parts/"},
		{"sub-tag", "cd parts; git commit -q --allow-empty -m Mend; git tag v2; git checkout -q HEAD^", "of their own: parts/"},
		{"sub-gone", "git -C parts branch mine $(git -C parts commit-tree -m Mine HEAD^{tree}); git submodule -q deinit parts", "of their own: parts/"},
		{"no-link", "rm .git", "has no .git"},
	} {
		c.Handoff("lane", "add", k.name).OK()
		c.inShell("~/shop_"+k.name, "git submodule -q update --init; "+k.script)
		c.mentions(c.Handoff("lane", "close", k.name).Exits(1).Stderr, k.named)
	}

	// What was only fetched holds nothing up, and git can still open the submodule's repository.
	c.Handoff("lane", "add", "clean").OK()
	c.inShell("~/shop_clean", "git submodule -q update --init; git clone -q ~/parts vendor/dep")
	closed := c.closeLane("clean")
	c.mentions(strings.Join(closed.SetAside, " "), "vendor/ .git/modules/")
	c.mentions(c.Git("--git-dir", c.Path(trashDir+"/"+closed.Trash+"/git/modules/parts"), "log"), "Make a bolt")
}

func TestForcePutsNoIgnoredFileIntoGit(t *testing.T) {
	c := newCrew(t)
	c.commitIn(".", ".gitignore", ".env*\n")
	c.commitIn(".", "db.conf", "password = example")
	c.Handoff("lane", "add", "a").OK()
	c.commitIn(".", ".gitignore", ".env*\n*.pem\n")
	c.inShell("~/shop_a", `echo hush-1 >.env; echo hush-2 >.env.staged; git add -f .env.staged; echo hush-3 >.env.staged; echo hush-4 >tls.pem
		git update-index --skip-worktree db.conf; echo hush-5 >db.conf; echo plain >idea`)
	closed := c.closeLane("a", "--force")
	c.inShell(".", "git init -q --bare ~/mirror; git push -q --mirror ~/mirror")
	lacks(t, "the mirror", c.inShell("~/mirror", "git cat-file --batch-all-objects --batch"), "hush-")
	c.mentions(c.inShell(trashDir, "cat */git/*/.env.staged"), "hush-2")
	c.inShell(".", closed.Restore)
	c.mentions(c.inShell("~/shop_a", "cat .env .env.staged tls.pem db.conf idea"), "hush-1\nhush-3\nhush-4\nhush-5\nplain")
}

func TestCloseKeepsCommitsThatOnlyTheWorktreeKnows(t *testing.T) {
	c := newCrew(t)
	for _, name := range []string{"left", "rebasing"} {
		c.Handoff("lane", "add", name).OK()
		c.inShell("~/shop_"+name, "git checkout -q --detach; echo "+name+" >README.md; git commit -qam 'Try "+name+"'")
	}
	c.commitIn(".", "README.md", "main's")
	c.inShell("~", "git -C shop_left checkout -q left; ! git -C shop_rebasing rebase main")
	c.mentions(c.Handoff("lane", "close", "left").Exits(0).Stderr, "left on no branch")
	c.closeLane("rebasing", "--force")
	c.mentions(c.Git("log", "--all", "--format=%s"), "Try left", "Try rebasing")
}

func TestCloseKeepsWhatAFilterStrips(t *testing.T) {
	c := newCrew(t)
	c.Git("config", "filter.strip.clean", "sed /^output/d")
	c.Git("config", "filter.turn.clean", "tr a-z n-za-m")
	c.Git("config", "filter.turn.smudge", "tr a-z n-za-m")
	c.commitIn(".", ".gitattributes", "*.nb filter=strip\n*.enc filter=turn\n*.bat text eol=crlf\n")
	c.Handoff("lane", "add", "a").OK()
	c.commitIn("~/shop_a", "study.nb", "input\noutput of a long run\n")
	c.commitIn("~/shop_a", "plain.enc", "comes back\n")
	c.commitIn("~/shop_a", "run.bat", "comes back\r\n")
	if closed := c.closeLane("a", "--force"); strings.Join(closed.SetAside, " ") != "study.nb" {
		t.Errorf("set aside: %v", closed.SetAside)
	}
}

func TestCloseAcceptsWorkThatLandedInAnotherForm(t *testing.T) {
	c := newCrew(t)
	const (
		squash = "git merge -q --squash $lane; git commit -qm Squashed; "
		pick   = "git cherry-pick $lane~1 $lane; "
		inLane = "cd ~/shop_$lane; "
	)
	for _, k := range []struct{ lane, script, waiting string }{
		{"squashed", squash, ""},
		{"picked", pick, ""},
		{"rewritten", squash + "echo other >$lane; git commit -qam Rewrite", ""},
		{"synced-first", "handoff sync $lane; " + squash, ""},
		{"synced-after", squash + "handoff sync $lane", ""},
		{"further", squash + inLane + "git commit -q --allow-empty -m Further", "Further"},
		{"withdrawn", squash + inLane + "git rm -q $lane-2; git commit -qm Withdraw", "Withdraw"},
		{"indented", squash + inLane + "echo '  two' >$lane-2; git commit -qam Indent", "Indent"},
		{"half", "git cherry-pick $lane~1", "Second"},
	} {
		c.inShell(".", "lane="+k.lane+`; seq 9 >$lane; git add .; git commit -qm Count; handoff lane add $lane
			(cd ~/shop_$lane; echo one >>$lane; git commit -qam First; echo two >$lane-2; git add .; git commit -qm Second)
			seq 0 9 >$lane; git commit -qam 'Count from zero'; `+k.script)
		if k.waiting != "" {
			refusal := c.Handoff("lane", "close", k.lane).Exits(1).Stderr
			c.mentions(refusal, k.waiting)
			lacks(t, "the refusal", refusal, "First")
			continue
		}
		closed := c.closeLane(k.lane)
		c.mentions(c.Git("log", "--format=%s", closed.Saved), "Second")
		lacks(t, "the branches", c.Git("branch"), k.lane)
	}
}

func TestALaneIsKnownUnderAnySpelling(t *testing.T) {
	c := newCrew(t)
	c.Handoff("lane", "add", "a").OK()
	c.Write("~/shop_a/wip", "half")
	if c.Run("unshare", "-rm", "true").Code != 0 {
		t.Skip("this system allows no mount of our own, which gives a folder a second spelling")
	}
	// Git answers with the true spelling, as on a file system that ignores case.
	c.Program("git", `cd "$(pwd | sed "s|/HOME|/home|")"; exec `+c.inShell(".", "command -v git")+` "$@"`)
	second := c.Mkdir(c.Root + "/HOME")
	out := c.Run("unshare", "-rm", "sh", "-c", `mount --bind "$HOME" "$0" && cd "$0/shop" && handoff lane close a`, second)
	c.mentions(out.Exits(1).Stderr, "files that are in no commit: wip")
}
