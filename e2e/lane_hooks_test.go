package e2e

import (
	"testing"

	"handoff/internal/rig"
)

func (c *crew) writeHook(path, script string) {
	c.T.Helper()
	c.Do(rig.Cmd{Args: []string{"sh", "-c", `mkdir -p "${0%/*}" && cat >"$0" && chmod 755 "$0"`, c.Path(path)}, Stdin: "#!/bin/sh\n" + script + "\n"}).OK()
}

// secretScanner is a pre-commit hook.
const secretScanner = `if git diff --cached | grep '^+.*SECRET'; then echo 'a secret is staged'; exit 1; fi`

func TestHooksRunAfterTheSetUpAndInTheUsersLocale(t *testing.T) {
	onEachGit(t, func(t *testing.T, c *crew) {
		c.commitIn(".", ".gitignore", "installed\n")
		c.Write("~/.handoffrc", `{"lane_setup": "touch installed"}`)
		c.writeHook(".git/hooks/post-checkout", `test -e installed && echo "$1" | tr -s 0 >>~/checkouts`)
		c.writeHook(".git/hooks/commit-msg", `test -e installed && printf '\nChecked in %s\n' "$LANG$LC_ALL$LANGUAGE" >>"$1"`)
		c.Handoff("lane", "add", "ann").OK()
		c.commitIn("~/shop_ann", "new", "x")
		c.Handoff("merge", "ann").OK()
		c.wantFile("~/checkouts", "0\n0")
		if message := c.Git("log", "-1", "--format=%B"); message != "Merge ann into main\n\nChecked in C.UTF-8\n" {
			t.Errorf("the merge's message is %q", message)
		}
	})
}

func TestHooksInAnIgnoredFolderReachLanesAndMerges(t *testing.T) {
	onEachGit(t, func(_ *testing.T, c *crew) {
		c.Write(".hooks/_/.gitignore", "*\n")
		c.writeHook(".hooks/_/pre-commit", secretScanner)
		c.Git("config", "core.hooksPath", ".hooks/_")
		c.Handoff("lane", "add", "ann").OK()
		c.Write("~/shop_ann/key", "SECRET")
		c.mentions(c.handoffIn("~/shop_ann", "lane", "commit", "-m", "Add a key").Exits(1).Stderr, "a secret is staged")

		// A lane that changes the hook does not change what checks its merge.
		c.writeHook("~/shop_ann/.hooks/_/pre-commit", "exit 0")
		c.shellIn("~/shop_ann", "git add -f key .hooks/_/pre-commit; git commit -qm 'Add a key'")
		c.mentions(c.Handoff("merge", "ann").Exits(1).Stderr, "the pre-commit hook exited 1", "a secret is staged")
		c.shellIn("~/shop_ann", "git rm -q .hooks/_/pre-commit; git commit -qm 'Drop the hook'")
		c.Handoff("merge", "ann", "--no-verify").OK()
		c.wantFile("key", "SECRET")
	})
}

func TestHooksInGitsSettingsSeeTheMerge(t *testing.T) {
	c := newCrew(t)
	c.useGit("git-new")
	c.Handoff("lane", "add", "ann").OK()
	c.commitIn("~/shop_ann", "key", "SECRET")
	c.Git("config", "hook.scan.event", "pre-commit")
	c.Git("config", "hook.scan.command", secretScanner)
	c.mentions(c.Handoff("merge", "ann").Exits(1).Stderr, "a secret is staged")
}

func TestHooksSeeWhatASandboxCommitted(t *testing.T) {
	c := newCrew(t, rig.AsUser)
	c.Write("~/.handoffrc", `{"allow_gate": true}`)
	c.writeHook(".git/hooks/pre-commit", secretScanner)
	c.start("--worktrees", c.standIn("cy"))
	c.Run("chmod", "500", c.Mkdir("~/closed")).OK() // A home that cannot be written stands in for the sandbox.
	sandboxed := func(args ...string) rig.Result {
		return c.Do(rig.Cmd{Args: append([]string{"handoff"}, args...), Dir: "~/shop_cy",
			Env: []string{"HANDOFF_HOME=" + c.Path("~/closed"), "HANDOFF_SPOOL=" + c.Path("~/.local/state/handoff/spool/shop/cy")}})
	}
	commit := func(content string) {
		c.Write("~/shop_cy/key", content)
		sandboxed("lane", "commit", "-m", "Write the key").OK()
	}
	commit("SECRET\n")
	c.mentions(sandboxed("merge").Exits(1).Stderr, "a secret is staged")
	c.mentions(sandboxed("merge", "--no-verify").Exits(1).Stderr, "cannot skip")

	// The secret is still in the history that would land.
	commit("from the environment\n")
	c.mentions(c.Handoff("merge", "cy").Exits(1).Stderr, "made from a sandbox", "a secret is staged")
	c.shellIn("~/shop_cy", "git reset -q --soft main")
	commit("from the environment\n")
	sandboxed("merge").OK()
	c.wantFile("key", "from the environment")
	if kept := c.Handoff("trash", "list", "--json").OK(); kept != "[]" {
		t.Errorf("the merges have left this in the trash: %s", kept)
	}
}
