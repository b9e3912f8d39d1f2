package e2e

import (
	"os"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// useGit puts a pinned git in place of the system's.
func (c *crew) useGit(name string) {
	c.T.Helper()
	if err := os.Symlink(rig.Tool(c.T, name), c.Bin+"/git"); err != nil {
		c.T.Fatal(err)
	}
}

// onEachGit runs a test on the oldest git that handoff supports and on a new one.
func onEachGit(t *testing.T, test func(t *testing.T, c *crew)) {
	t.Parallel()
	for _, name := range []string{"git-oldest", "git-new"} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.useGit(name)
			test(t, c)
		})
	}
}

// shellIn runs a script that must succeed, and returns its output.
func (c *crew) shellIn(dir, script string) string {
	c.T.Helper()
	return c.Do(rig.Cmd{Args: []string{"sh", "-ec", script}, Dir: dir}).OK()
}

func (c *crew) handoffIn(dir string, args ...string) rig.Result {
	c.T.Helper()
	return c.Do(rig.Cmd{Args: append([]string{"handoff"}, args...), Dir: dir})
}

func (c *crew) wantClean(dirs ...string) {
	c.T.Helper()
	for _, dir := range dirs {
		if status := c.shellIn(dir, "git status --porcelain"); status != "" {
			c.T.Errorf("%s is not clean:\n%s", dir, status)
		}
	}
}

func (c *crew) wantFile(path, content string) {
	c.T.Helper()
	if got := strings.TrimSpace(c.Read(path)); got != content {
		c.T.Errorf("%s holds %q, want %q", path, got, content)
	}
}

// addSubmodules gives the shop the submodule lib, which has the submodule core. Their origins are then out of reach.
func (c *crew) addSubmodules() {
	c.T.Helper()
	c.shellIn("~", `
		for name in core lib; do git init -q $name; echo 1 >$name/version; git -C $name add .; git -C $name commit -qm Begin; done
		git -C lib -c protocol.file.allow=always submodule -q add ~/core core; git -C lib commit -qm 'Add the core'
		cd shop
		git -c protocol.file.allow=always submodule -q add ~/lib lib
		git -c protocol.file.allow=always submodule -q update --init --recursive
		echo unpushed >lib/note; git -C lib add note; git -C lib commit -qm 'Add a note'
		git add .; git commit -qm 'Add the library'
		rm -rf ~/core ~/lib`)
}

func TestLanesHaveTheSubmodules(t *testing.T) {
	onEachGit(t, func(t *testing.T, c *crew) {
		c.addSubmodules()
		c.Write("~/.handoffrc", `{"gate": "cat lib/version lib/core/version >~/seen"}`)
		for _, name := range []string{"ann", "bob"} {
			c.Handoff("lane", "add", name).OK()
		}
		c.wantFile("~/shop_ann/lib/note", "unpushed")
		if origin := c.shellIn("~/shop_ann/lib", "git config remote.origin.url"); origin != c.Path("~/lib") {
			t.Errorf("the submodule's origin is %s", origin)
		}

		// The new commit exists only in the lane's submodule.
		c.shellIn("~/shop_ann", "echo 2 >lib/version; git -C lib commit -qam 'Go on'; git commit -qam 'Take the new library'")
		c.Handoff("merge", "ann").OK()
		c.wantFile("~/seen", "2\n1")
		c.wantFile("lib/version", "2")
		c.Handoff("sync").OK()
		c.wantFile("~/shop_bob/lib/version", "2")
		c.wantClean(".", "~/shop_ann", "~/shop_bob")
		c.Handoff("lane", "close", "bob").OK()
	})
}

func TestLanesOfAnEncryptedRepository(t *testing.T) {
	rig.NeedProgram(t, "git-crypt")
	c := newCrew(t)
	c.shellIn(".", `git-crypt init; echo '*.key filter=git-crypt diff=git-crypt' >.gitattributes
		echo first >a.key; git add .; git commit -qm 'Add a key'`)
	c.Write("~/.handoffrc", `{"gate": "grep -q first a.key && grep -q second b.key"}`)
	c.Handoff("lane", "add", "ann").OK()
	c.wantFile("~/shop_ann/a.key", "first")
	c.commitIn("~/shop_ann", "b.key", "second")
	c.Handoff("merge", "ann").OK()
	c.wantFile("b.key", "second")
	if stored := c.Git("cat-file", "blob", "main:b.key"); !strings.HasPrefix(stored, "\x00GITCRYPT") {
		t.Errorf("it is committed as %q", stored)
	}

	c.shellIn(".", `git worktree add -q --no-checkout ../own; cp -R .git/git-crypt .git/worktrees/own/
		cd ../own; git reset -q --hard; echo third >c.key; git add .; git commit -qm 'Add another'`)
	c.Handoff("merge", "own").OK()
	c.wantFile("c.key", "third")

	c.Handoff("lane", "close", "ann").OK()
	if !c.Exists(".git/git-crypt/keys/default") {
		t.Error("closing the lane took the key")
	}
}

func TestBareLayoutKeepsItsSettings(t *testing.T) {
	c := newCrew(t)
	c.commitIn(".", ".handoff/config.json", `{"merge_needs_approval": true}`)
	c.shellIn("~", "git clone -q --bare shop site/.bare; cd site; echo 'gitdir: .bare' >.git; git worktree add -q main")
	c.handoffIn("~/site", "lane", "add", "ann", "--dir", "~/site/ann").OK()
	c.shellIn("~/site/ann", "git rm -q .handoff/config.json; git commit -qm 'Do without approval'")
	refusedEverywhere := func() {
		t.Helper()
		for _, dir := range []string{"~/site", "~/site/main", "~/site/ann"} {
			c.mentions(c.handoffIn(dir, "merge", "ann").Exits(1).Stderr, "nobody has approved")
		}
	}
	refusedEverywhere()
	c.handoffIn("~/site/main", "lane", "check", "main").OK()
	c.shellIn("~/site/main", "git checkout -q -b other ann")
	refusedEverywhere()
}

func TestReftableKeepsTheGuards(t *testing.T) {
	c := newCrew(t)
	c.useReftable()
	c.Handoff("lane", "add", "ann").OK()
	c.commitIn("~/shop_ann", "price", "11")
	c.commitIn(".", "price", "12")
	c.shellIn("~/shop_ann", "git cherry-pick main || git checkout -q HEAD -- price")
	c.mentions(c.Handoff("merge", "ann").Exits(1).Stderr, "in the middle of a cherry-pick")
	c.shellIn("~/shop_ann", "git cherry-pick --abort; git merge -q -s ours main")
	c.handoffIn("~/shop_ann", "lane", "check", "ann").OK()
	c.Handoff("merge", "ann").OK()
	c.mentions(c.Handoff("lane", "sweep", "--no-issue-check").OK(), "ann: fresh")
	c.Git("-C", c.Path("~/shop_ann"), "switch", "-qc", "other")
	c.handoffIn("~/shop_ann", "lane", "check", "ann").Exits(3)
}

func TestShallowCloneSaysWhatItCannotKnow(t *testing.T) {
	c := newCrew(t)
	c.shellIn(".", `git checkout -qb coupons; echo c >coupon; git add .; git commit -qm 'Add coupons'
		git checkout -q main; git commit -q --allow-empty -m 'Go on'
		git clone -q --depth 1 --no-single-branch "file://$PWD" ~/thin`)
	c.handoffIn("~/thin", "lane", "add", "fresh").OK()
	c.commitIn("~/thin_fresh", "new", "x")
	c.handoffIn("~/thin", "merge", "fresh").OK()

	c.handoffIn("~/thin", "lane", "add", "old", "--branch", "coupons").OK()
	c.mentions(c.handoffIn("~/thin_old", "export", "-o", "-").OK(), "too shallow")
	c.mentions(c.handoffIn("~/thin", "merge", "old").Exits(1).Stderr, "git fetch --unshallow")
	c.mentions(c.handoffIn("~/thin", "conflicts").Exits(1).Stderr, "git fetch --unshallow")
}

func TestMergeWorktreeIsLikeALane(t *testing.T) {
	c := newCrew(t)
	c.Write("~/lib/file", "beside the shop")
	c.Write("~/.handoffrc", `{"lane_setup": "echo $HANDOFF_LANE >>~/names; touch stray; git add stray",
		"gate": "echo $HANDOFF_LANE $HANDOFF_MAIN >>~/names; cat ../lib/file"}`)
	c.Handoff("lane", "add", "ann").OK()
	c.shellIn("~/shop_ann", "git rm -qf stray")
	c.commitIn("~/shop_ann", "new", "x")
	c.Handoff("merge", "ann").OK()
	c.wantFile("~/names", "ann\nmerge_ann\nmerge_ann "+c.Repo)
	if left := c.shellIn("~", "ls -d shop*"); left != "shop\nshop_ann" || c.Exists("stray") {
		t.Errorf("the set-up's file landed, or there are these folders:\n%s", left)
	}
}

func TestGateNeverRunsTheMainWorktreesCode(t *testing.T) {
	rig.NeedProgram(t, "python3")
	const check = `python3 -B -c 'import cart; assert cart.total == 1'`
	const editable = `python3 -m venv --without-pip $venv; for site in $venv/lib/*/site-packages; do echo ~/shop/src >$site/cart.pth; done; `
	cases := map[string]struct {
		prepare, gate string
		active        bool
	}{
		"copied environment": {prepare: "venv=.venv; " + editable, gate: ".venv/bin/" + check},
		"activation script":  {prepare: "venv=.venv; " + editable, gate: ". .venv/bin/activate; " + check},
		"active environment": {prepare: "venv=~/env; " + editable, gate: check, active: true},
		"absolute link":      {prepare: "mkdir .venv; ln -s ~/shop/src .venv/code", gate: "cd .venv/code; " + check},
	}
	t.Parallel()
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.commitIn(".", ".gitignore", ".venv\n")
			c.commitIn(".", ".worktreeinclude", ".venv\n")
			c.commitIn(".", "src/cart.py", "total = 1\n")
			c.shellIn(".", test.prepare)
			if test.active {
				c.Setenv("VIRTUAL_ENV", c.Path("~/env"))
				c.Setenv("PATH", c.Path("~/env/bin")+":"+c.Getenv("PATH"))
			}
			c.Write("~/.handoffrc", `{"gate": "`+test.gate+`"}`)
			c.Handoff("lane", "add", "ann").OK()
			c.commitIn("~/shop_ann", "src/cart.py", "total = 222\n")
			c.mentions(c.Handoff("merge", "ann").Exits(1).Stderr, "AssertionError")
			c.commitIn("~/shop_ann", "src/cart.py", "total = 1 # mended\n")
			c.Handoff("merge", "ann").OK()
			c.Handoff("lane", "close", "ann").OK()
		})
	}
}

func TestLinkToAnEnvironmentOfTheMainWorktreeIsNotCopied(t *testing.T) {
	c := newCrew(t)
	c.commitIn(".", ".gitignore", ".venv\n")
	c.commitIn(".", ".worktreeinclude", ".venv\n")
	c.Write("~/env/lib/python3.11/site-packages/__editable___cart_finder.py", "MAPPING = {'cart': '"+c.Repo+"/src/cart'}\n")
	c.shellIn(".", "ln -s ~/env .venv")
	c.mentions(c.Handoff("lane", "add", "ann").Exits(0).Stderr, "main worktree's code: .venv")
	if c.Exists("~/shop_ann/.venv") {
		t.Error("the link was copied")
	}
}

func TestLaneAddTellsOfAnOldBranch(t *testing.T) {
	c := newCrew(t)
	c.shellIn(".", `git checkout -qb old; git commit -q --allow-empty -m Try; git checkout -q main
		git commit -q --allow-empty -m One; git commit -q --allow-empty -m Two`)
	c.mentions(c.Handoff("lane", "add", "old").Exits(0).Stderr, "existed before", "1 commit ahead of main and 2 behind")
	if said := c.Handoff("lane", "add", "new").Exits(0).Stderr; said != "" {
		t.Errorf("of a new branch it says: %s", said)
	}
}

func TestRerereHidesNoConflict(t *testing.T) {
	c := newCrew(t)
	c.Git("config", "rerere.enabled", "true")
	c.Git("config", "rerere.autoUpdate", "true")
	c.Handoff("lane", "add", "ann").OK()
	c.commitIn("~/shop_ann", "README.md", "ours\n")
	c.commitIn(".", "README.md", "theirs\n")
	c.shellIn("~/shop_ann", "git merge -q main || echo both >README.md; git commit -qam Resolve; git reset -q --hard HEAD^")
	c.mentions(c.Handoff("merge", "ann").Exits(1).Stderr, "conflicts with main in: README.md")
	c.mentions(c.Handoff("sync").Exits(1).Stdout, "ann: conflict (README.md)")
	c.wantClean("~/shop_ann")
}

func TestBriefsObeyGitsSettings(t *testing.T) {
	onEachGit(t, func(t *testing.T, c *crew) {
		c.Write(".gitattributes", "*.bin filter=big\n")
		c.Write("model.bin", "data")
		export := func(filter string) rig.Result {
			return c.Do(rig.Cmd{Args: []string{"handoff", "export", "-o", "-"}, Env: []string{"GIT_CONFIG_COUNT=2",
				"GIT_CONFIG_KEY_0=filter.big.clean", "GIT_CONFIG_VALUE_0=" + filter, "GIT_CONFIG_KEY_1=filter.big.required", "GIT_CONFIG_VALUE_1=true"}})
		}
		c.mentions(export("echo filtered").OK(), "filtered")
		c.mentions(export("no-such-filter").Exits(1).Stderr, "no-such-filter", "Hint: check that the filter's program")
	})
}

func TestStatusReadsALargeFileOnce(t *testing.T) {
	c := newCrew(t)
	c.commitIn(".", ".gitattributes", "*.csv filter=count\n")
	c.Git("config", "filter.count.clean", "echo %f >>~/reads; cat")
	large := func(name, row, date string) {
		c.Write(name, strings.Repeat(row, 100_000))
		c.Run("touch", "-t", date, c.Path(name)).OK()
	}
	large("before.csv", "a,b\n", "202001010000")
	c.Handoff("init").OK()
	large("after.csv", "c,d\n", "202001010000")
	c.Handoff("status").OK()
	c.Write("~/reads", "")
	c.mentions(c.Handoff("status").OK(), "Modified: 0 files", "Added:    1 file")
	c.wantFile("~/reads", "")

	large("before.csv", "e,f\n", "202101010000")
	c.Write(".git/info/exclude", "after.csv\n")
	for range 2 {
		c.mentions(c.Handoff("status").OK(), "Modified: 1 file", "Added:    0 files")
	}
	c.wantFile("~/reads", "before.csv")
}

func TestDoctorNamesAGitThatIsTooOld(t *testing.T) {
	c := newCrew(t)
	c.Program("git", "echo git version 2.25.1")
	c.mentions(c.Handoff("doctor").Exits(1).Stdout, "2.25.1 is too old", "2.31 or later")
}
