package succession

import (
	"fmt"
	"slices"

	"handoff/internal/brief/decision"
	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

// SuggestDecisions puts the choices that were stated in a project's latest sessions on the list of `decisions review`.
func SuggestDecisions(env proc.Env, root string) error {
	const sessions = 5
	for _, t := range recent(withHome(env), root, sessions) {
		if history, err := readHistory(t.client, t.Path); err == nil { // one that cannot be read suggests nothing
			if _, err := suggest(root, t.client, t.Session, history); err != nil {
				return err
			}
		}
	}
	return nil
}

func suggest(root, clientName, session string, h *client.History) (int, error) {
	clean := cleaner(h)
	var sources []decision.Source
	for _, text := range slices.Concat([]string{h.Goal}, h.Instructions, h.Said) {
		if documentIn(text) == "" {
			sources = append(sources, decision.Source{Origin: fmt.Sprintf("%s session %.8s", clientName, session), Text: clean.Replace(text)})
		}
	}
	return decision.Suggest(root, sources)
}
