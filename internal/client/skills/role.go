package skills

import "strings"

// The agents that have a role by their name.
const (
	Implementer = "impl"
	Auditor     = "audit"
)

// Role returns the role of the agent of this name, or "". It is the skill without the steps that take the name.
func Role(agent string) string {
	agent = strings.ToLower(agent)
	if agent != Implementer && agent != Auditor {
		return ""
	}
	page, _ := pages.ReadFile("start-" + agent + "/SKILL.md")
	_, role, _ := strings.Cut(string(page), "\n# ")
	return strings.TrimSpace(role)
}
