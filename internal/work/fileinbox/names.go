package fileinbox

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
)

// An inbox file is renamed to FILE.STAMP.taken until its text is in the store, or to FILE.STAMP.refused for good.
const (
	takenSuffix   = ".taken"
	refusedSuffix = ".refused"
)

func inboxName(agent, scope string) string { return "to-" + agent + "." + scope + ".txt" }

func isInbox(name string) bool {
	return strings.HasPrefix(name, "to-") && strings.HasSuffix(name, ".txt")
}

func copyName(inbox string, stamp int64) string {
	return fmt.Sprintf("%s.%d%s", inbox, stamp, takenSuffix)
}

// parseCopyName returns the inbox file that a copy was taken from, and its stamp.
func parseCopyName(name string) (inbox string, stamp int64, ok bool) {
	rest, isTaken := strings.CutSuffix(name, takenSuffix)
	ext := filepath.Ext(rest)
	stamp, err := strconv.ParseInt(strings.TrimPrefix(ext, "."), 10, 64)
	inbox = strings.TrimSuffix(rest, ext)
	return inbox, stamp, isTaken && err == nil && isInbox(inbox)
}

// addressOf returns whom an inbox file is for. The error is a line for the log, and comes with the scope if that is valid.
func addressOf(inbox string) (team.Key, error) {
	name, scope, hasScope := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(inbox, "to-"), ".txt"), ".")
	switch {
	case !hasScope:
		return team.Key{}, fmt.Errorf("refusing unscoped %s — write to to-%s.<scope>.txt instead", printable(inbox), printable(name))
	case team.CheckName("scope", scope) != nil:
		return team.Key{}, fmt.Errorf("refusing scope '%s' (must match ^[A-Za-z0-9_-]+$)", printable(scope))
	case team.CheckAgentName(name) != nil && !team.Same(name, team.User):
		return team.Key{Scope: scope}, fmt.Errorf("refusing %s — no agent can have the name '%s'", printable(inbox), printable(name))
	}
	return team.Key{Scope: scope, Name: name}, nil
}

// scopeOf is "" for an inbox file that names no valid scope.
func scopeOf(inbox string) string {
	to, _ := addressOf(inbox)
	return to.Scope
}

// printable makes a file's name, which anybody may have chosen, safe for a line of the log.
func printable(name string) string { return plain.Line(name, 255) }
