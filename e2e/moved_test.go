package e2e

import (
	"os"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// fromHome runs a script in the home.
func (c *crew) fromHome(script string) {
	c.T.Helper()
	c.Do(rig.Cmd{Args: []string{"sh", "-ec", script}, Dir: "~"}).OK()
}

// scopeIn returns the scope that a command gets in a folder.
func (c *crew) scopeIn(dir string) string {
	c.T.Helper()
	var status struct{ Scope string }
	c.Do(rig.Cmd{Args: []string{"handoff", "status", "--json"}, Dir: dir}).JSON(&status)
	return status.Scope
}

func TestAMovedRepositoryKeepsItsTeam(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ move, root, lane string }{
		"renamed":                  {"mv shop store", "store", "shop_api"},
		"with a link left":         {"mv shop disk/; ln -s disk/shop shop", "disk/shop", "shop_api"},
		"with its lane":            {"mv shop shop_api disk/", "disk/shop", "disk/shop_api"},
		"with links to both":       {"mv shop shop_api disk/; ln -s disk/shop disk/shop_api .", "disk/shop", "disk/shop_api"},
		"to another disk":          {"cp -a shop shop_api disk/; rm -rf shop shop_api", "disk/shop", "disk/shop_api"},
		"and a clone in its place": {"mv shop disk/; git clone -q disk/shop shop; cd shop; handoff status", "disk/shop", "shop_api"},
		"only its lane":            {"mv shop_api elsewhere", "shop", "elsewhere"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.start("--worktrees", "main=stand-in", "api=stand-in")
			c.Write("~/shop_api/draft", "unsaved work")
			session := c.agent("api").Session
			c.Handoff("kill", "--yes").OK()
			waiting := c.send("api", "sent before the move")
			c.fromHome("mkdir disk; " + test.move)
			c.Repo = c.Path("~/" + test.root)

			c.mentions(c.Handoff("restore").OK(), "Restored main", "Restored api", "Team shop is")
			c.reaches(waiting, "read")
			lane := c.Path("~/" + test.lane)
			if api, main := c.agent("api"), c.agent("main"); api.Session != session || api.Dir != lane || api.Lane != "api" || main.Dir != c.Repo {
				t.Errorf("api is %+v, and main is %+v", api, main)
			}
			c.mentions(c.Git("-C", lane, "status", "--short", "--branch"), "## api", "?? draft")
			lacks(t, "git's list", c.Git("worktree", "list"), "prunable")
		})
	}
}

func TestTheSubmodulesOfALaneSurviveAMove(t *testing.T) {
	c := newCrew(t)
	c.fromHome(`git config --global protocol.file.allow always
		git init -q lib; git -C lib commit -q --allow-empty -m Begin
		cd shop; git submodule -q add ~/lib vendor/lib; git commit -qm "Add the library"`)
	c.start("--worktrees", "api=stand-in")
	c.Git("-C", c.Path("~/shop_api"), "submodule", "-q", "update", "--init")
	c.Write("~/shop_api/vendor/lib/draft", "unsaved work")
	c.Handoff("kill", "--yes").OK()
	c.fromHome("mkdir disk; mv shop disk/")
	c.Repo = c.Path("~/disk/shop")
	c.Handoff("restore").OK()
	c.mentions(c.Git("-C", c.Path("~/shop_api/vendor/lib"), "status", "--short"), "?? draft")
	c.mentions(c.Git("-C", c.Path("~/shop_api"), "status", "--short"), "vendor/lib")
}

func TestACopyOrACloneTakesNoTeam(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", "api=stand-in")
	c.Handoff("kill", "--yes").OK()
	c.mentions(c.Handoff("list").Exits(1).Stderr, "handoff restore")
	c.fromHome("mkdir a b; cp -a shop a/; git clone -q shop b/shop; cp -a shop unused")
	noTeam := func(dir string) {
		t.Helper()
		c.mentions(c.Do(rig.Cmd{Args: []string{"handoff", "restore"}, Dir: dir}).Exits(1).Stderr, "no agents to restore")
	}
	noTeam("~/a/shop")
	c.fromHome("mv shop store; git clone -q store shop")
	for _, dir := range []string{"~/a/shop", "~/b/shop", "~/unused", "~/shop"} {
		noTeam(dir)
	}
	if scope := c.scopeIn("~/store"); scope != "shop" {
		t.Errorf("the repository itself has the scope %q", scope)
	}
	c.mentions(c.Git("-C", c.Path("~/shop_api"), "rev-parse", "--git-common-dir"), "/store/.git")
}

func TestAProjectWithoutAMarkIsMovedOnThePersonsWord(t *testing.T) {
	c := newCrew(t)
	c.Repo = c.Mkdir("~/notes")
	c.start("writer=stand-in")
	c.Handoff("kill", "--yes").OK()
	old := c.Repo
	c.Repo = c.Mkdir("~/other")
	c.mentions(c.Handoff("restore", "--moved-from", old).Exits(1).Stderr, "is still there")
	c.fromHome("mv notes book")
	c.Repo = c.Path("~/book")
	c.mentions(c.Handoff("restore").Exits(1).Stderr, "handoff restore --moved-from "+old)
	c.mentions(c.Handoff("restore", "--moved-from", old).OK(), "Restored writer")
	if dir, scope := c.agent("writer").Dir, c.scopeIn(c.Repo); dir != c.Repo || scope != "notes" {
		t.Errorf("writer is in %s, and the scope is %s", dir, scope)
	}
}

func TestATeamFromBeforeMarksGetsOneAtTheNextCommand(t *testing.T) {
	c := newCrew(t)
	c.start("api=stand-in")
	db := c.store()
	defer db.Close()
	if _, err := db.Exec("DELETE FROM places"); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(c.Path(".git/handoff-id")); err != nil {
		t.Fatal(err)
	}
	c.Handoff("kill", "--yes").OK()
	c.fromHome("mv shop store")
	if scope := c.scopeIn("~/store"); scope != "shop" {
		t.Errorf("it has the scope %q", scope)
	}
}

func TestAnotherSpellingOfTheFolderIsTheSameTeam(t *testing.T) {
	rig.NeedSeal(t)
	c := newCrew(t)
	c.start("api=stand-in")
	// A second mount stands in for a file system that ignores letter case.
	status := c.Do(rig.Cmd{Args: []string{"unshare", "--mount", "sh", "-ec", "mkdir SHOP; mount --bind shop SHOP; cd SHOP; handoff status"}, Dir: "~"}).OK()
	c.mentions(status, "Team shop;", "api")
	if dir := c.agent("api").Dir; dir != c.Repo {
		t.Errorf("api has moved to %s", dir)
	}
}

func TestConversationsFollowAMovedRepository(t *testing.T) {
	t.Parallel()
	for _, client := range []rig.Client{rig.Claude, rig.Codex, rig.Gemini, rig.Copilot} {
		t.Run(string(client), func(t *testing.T) {
			c := newCrew(t, rig.With(client))
			moved := c.Path("~/store")
			c.TrustFolder(moved)
			if client == rig.Gemini {
				c.Handoff("setup", "--yes").OK()
			}
			unasked := map[rig.Client]string{rig.Gemini: " --yolo", rig.Copilot: " --allow-all"}
			c.start("impl=" + string(client) + unasked[client])
			c.reaches(c.send("impl", "before the move"), "read")
			c.becomes("impl", "idle")
			session := c.agent("impl").Session
			c.Handoff("kill", "--yes").OK()
			c.fromHome("mv shop store")
			c.Repo = moved

			if client == rig.Claude { // it has not written a line in the new folder when it is ended again
				c.comesBack()
				c.Handoff("kill", "--yes").OK()
			}
			c.comesBack()
			c.Model.On(rig.Has("after the move"), rig.Shell(`handoff send user "I work in $PWD"`), rig.Say("done"))
			c.reaches(c.send("impl", "after the move"), "read")
			if said := c.logged("I work in"); !strings.HasSuffix(said.Body, moved) || c.agent("impl").Session != session {
				t.Errorf("it said %q, and is %+v", said.Body, c.agent("impl"))
			}
			c.becomes("impl", "idle")
			c.once("impl", "before the move", "after the move")
		})
	}
}
