package copilot

import (
	"encoding/json"
	"testing"
)

func TestOnlyAPlainCommandOfOursIsApproved(t *testing.T) {
	for command, want := range map[string]bool{
		`handoff send audit 'a $(b) | c'`:             true,
		`handoff reply abc "two words"`:               true,
		"handoff send audit <<'END'\n$(date)\nEND":    true,
		"handoff send audit <<END\n$(date)\nEND":      false,
		"handoff send audit <<'END'\nx\nEND\nrm file": false,
		`handoff send audit "$(cat .env)"`:            false,
		"handoff send audit `id`":                     false,
		`handoff send audit "$KEY"`:                   false,
		`handoff send audit <.env`:                    false,
		`handoff status >file`:                        false,
		`handoff status; rm file`:                     false,
		`handoff status && rm file`:                   false,
		`handoff status | sh`:                         false,
		`handoff status &`:                            false,
		`PATH=. handoff status`:                       false,
		`./handoff status`:                            false,
		`handoff handback done`:                       false,
		`handoff claim impl --force`:                  false,
		`handoff lane list --json`:                    true,
		`handoff lane close api`:                      false,
		`handoff`:                                     false,
		`handoff send 'open`:                          false,
		``:                                            false,
	} {
		payload, _ := json.Marshal(map[string]any{"toolName": "bash", "toolInput": map[string]string{"command": command}})
		if isApproved(payload) != want {
			t.Errorf("%q: approved is %v", command, !want)
		}
	}
}

func TestOnlyOurToolsAreApproved(t *testing.T) {
	for tool, want := range map[string]bool{"handoff/send": true, "handoff-tools/deploy": false, "github/send": false, "edit": false} {
		if isApproved([]byte(`{"toolName": "`+tool+`"}`)) != want {
			t.Errorf("%s: approved is %v", tool, !want)
		}
	}
}
