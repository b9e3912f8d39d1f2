package codex

import (
	"fmt"
	"path/filepath"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/skills"
	"handoff/internal/platform/files"
)

// skillsDir is among our own files. Codex looks for skills only in the worktree and the user's home, which are not
// ours to change, so it is told of this folder.
func skillsDir(s client.Session) string { return filepath.Join(s.Files, "skills") }

// SkillList implements client.SkillLister.
func (Client) SkillList(s client.Session) string {
	if s.Files == "" || !files.Exists(skillsDir(s)) {
		return ""
	}
	return fmt.Sprintf("Further skills: %s. When one is named or fits the task, read %s and follow it.",
		strings.Join(skills.Names(), ", "), filepath.Join(skillsDir(s), "NAME", "SKILL.md"))
}
