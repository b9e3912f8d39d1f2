package codex

import (
	"encoding/json"

	"handoff/internal/client"
)

// Context implements client.ContextMeter.
func (Client) Context(e client.Event) (used, window int, model string) {
	client.LastLine(e.Transcript, `"token_count"`, func(line []byte) bool {
		var r struct {
			Payload struct {
				Info struct {
					Last struct {
						Tokens int `json:"total_tokens"`
					} `json:"last_token_usage"`
					Window int `json:"model_context_window"`
				}
			}
		}
		_ = json.Unmarshal(line, &r) // a half-written line has no figures
		used, window = r.Payload.Info.Last.Tokens, r.Payload.Info.Window
		return window > 0
	})
	var hook struct{ Model string }
	_ = json.Unmarshal(e.Payload, &hook) // the figures hold without a name
	return used, window, hook.Model
}
