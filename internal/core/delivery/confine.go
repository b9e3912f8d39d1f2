package delivery

import (
	"path/filepath"

	"handoff/internal/client"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
)

// DirUse is what a command that a client runs without asking does in its folder.
type DirUse int

// The uses of a folder.
const (
	UsesScope DirUse = iota // The folder may only say which team is meant.
	RunsGit                 // Git runs there, or will once it is the caller's lane.
)

// MayRunIn keeps a model, whose client runs some of our commands without asking and outside its sandbox, from aiming
// them at another project. Git would run the commands in that repository's settings, which the model may have written.
func (c Caller) MayRunIn(env proc.Env, dir string, use DirUse) error {
	if c.Agent != nil && c.Agent.Session.Dir != "" {
		if use == UsesScope || sameProject(c.Agent.Session.Dir, dir) {
			return nil
		}
		return fault.Refuse("%s is outside the project of your lane %s", files.Real(dir), LaneDir(c.Agent)).
			WithHint("run it in your lane, or ask the user to run it there")
	}
	reader, hasSandbox := c.Client.(client.SandboxReader)
	if !hasSandbox {
		return nil
	}
	sandbox := reader.Sandbox(env, c.Session)
	switch {
	case sandbox.Off, sandbox.Dir == "" && use == UsesScope:
		return nil
	case sandbox.Dir == "":
		return fault.Refuse("your client keeps no record of this session, so its project is not known").
			WithHint("ask the user to run the command")
	case sameProject(sandbox.Dir, dir):
		return nil
	}
	return fault.Refuse("%s is outside the project of your session %s", files.Real(dir), sandbox.Dir).
		WithHint("run it there, or ask the user to run it")
}

// sameProject reports whether git, run in dir, would read only the settings of the repository that holds own.
func sameProject(own, dir string) bool {
	ours, _ := git.Find(own)
	there, inGit := git.Find(dir)
	if !inGit {
		return ours.CommonDir == "" && files.Within(own, dir)
	}
	if there.CommonDir != ours.CommonDir || !files.Within(there.CommonDir, there.GitDir) {
		return false
	}
	// Git takes any folder with a HEAD, refs and objects for a repository, though it is not named .git.
	for at := files.Real(dir); len(at) > len(there.Root); at = filepath.Dir(at) {
		if files.Exists(filepath.Join(at, "HEAD")) && !files.Special(filepath.Join(at, "HEAD")) {
			return false
		}
	}
	return true
}
