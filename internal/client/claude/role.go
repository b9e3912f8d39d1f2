package claude

import (
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/skills"
	"handoff/internal/platform/git"
	"handoff/internal/storage/config"
)

// UnaskedVar is set in a session that may hand back without a dialog only because there was no gate when it began.
const UnaskedVar = "HANDOFF_UNASKED"

const handbackRule = "Bash(handoff handback:*)"

// ReviewAllowed returns the permission rule for a hand-back, which runs the gate and so needs the user's consent.
func ReviewAllowed(settings *config.Config) []any {
	if settings.GateAllowed() {
		return []any{handbackRule}
	}
	return []any{}
}

func roleSettings(l client.Launch) map[string]any {
	rules := ReviewAllowed(l.Config)
	permissions := map[string]any{}
	settings := map[string]any{"permissions": permissions}
	if !l.Config.GateAllowed() && l.Config.Gate == "" {
		rules, settings["env"] = append(rules, handbackRule), map[string]any{UnaskedVar: "1"}
	}
	if strings.EqualFold(l.Agent, skills.Auditor) {
		rules = append(rules, "Bash(handoff diff:*)")
		if l.Config.Loop.ReadOnly {
			permissions["deny"] = []any{"Edit", "Write", "NotebookEdit"}
			if lanes := otherLanes(l.Dir); lanes != nil { // Claude Code rejects the whole file over a null.
				permissions["additionalDirectories"] = lanes
			}
		}
	}
	permissions["allow"] = rules
	return settings
}

// otherLanes lists where else the work that an auditor must read may be.
func otherLanes(dir string) (lanes []any) {
	if w, ok := git.Find(dir); ok {
		for _, root := range w.Siblings() {
			lanes = append(lanes, root)
		}
	}
	return lanes
}
