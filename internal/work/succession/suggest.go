package succession

import (
	"fmt"

	"handoff/internal/brief/decision"
	"handoff/internal/platform/proc"
	"handoff/internal/work/succession/recap"
)

// SuggestDecisions puts the choices that were stated in a project's latest sessions on the list of `decisions review`.
func SuggestDecisions(env proc.Env, root string) error {
	const sessions = 5
	for _, session := range recent(withHome(env), root, sessions) {
		h, _ := readHistory(session.client, session.Path) // What cannot be read suggests nothing.
		if _, err := suggest(root, session.client, session.Session, h); err != nil {
			return err
		}
	}
	return nil
}

// suggest offers the choices in one session's dialogue, and counts those that are new.
func suggest(root, clientName, session string, h *history) (int, error) {
	known := scrubberFor(h)
	origin := fmt.Sprintf("%s session %.8s", clientName, session)
	var sources []decision.Source
	for _, m := range h.kept.Dialogue() {
		isSpoken := m.Kind.IsUser() || m.Kind == recap.Reply
		if isSpoken && documentIn(m.Text) == "" {
			sources = append(sources, decision.Source{Origin: origin, Text: known.Replace(m.Text)})
		}
	}
	return decision.Suggest(root, sources)
}
