package codex

import (
	"fmt"
	"path/filepath"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/skills"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

func skillsDir(s client.Session) string { return filepath.Join(s.Files, "skills") }

// giveSkills puts the skills among our own files: Codex looks for them only in the worktree and the user's home, which are not ours to change.
func giveSkills(l client.Launch, command *client.Command) error {
	if w, ok := git.Find(l.Dir); ok && w.Root != w.Main() {
		command.Notes = append(command.Notes, "its sandbox forbids .git, so it commits with `handoff lane commit`, which asks nothing and runs no git hooks; "+
			"if it runs `git commit` or `git merge` instead, Codex asks you to approve that")
	}
	return skills.Write(skillsDir(l.Session))
}

// SkillList implements client.SkillLister.
func (Client) SkillList(s client.Session) string {
	if s.Files == "" || !files.Exists(skillsDir(s)) {
		return ""
	}
	return fmt.Sprintf("Further skills: %s. When one is named or fits the task, read %s and follow it.",
		strings.Join(skills.Names(), ", "), filepath.Join(skillsDir(s), "NAME", "SKILL.md"))
}
