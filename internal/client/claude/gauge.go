package claude

import (
	"encoding/json"

	"handoff/internal/client"
)

// Context implements client.ContextMeter.
func (Client) Context(e client.Event) (used, window int, model string) {
	var hook struct {
		Model  string
		Window struct {
			Size int `json:"context_window_size"`
		} `json:"context_window"`
	}
	if json.Unmarshal(e.Payload, &hook) != nil || hook.Window.Size == 0 {
		return 0, 0, ""
	}
	client.LastLine(e.Transcript, `"usage"`, func(line []byte) bool {
		var r struct {
			IsSidechain bool
			Message     struct {
				Usage struct {
					Fresh   int `json:"input_tokens"`
					Written int `json:"cache_creation_input_tokens"`
					Cached  int `json:"cache_read_input_tokens"`
				}
			}
		}
		if json.Unmarshal(line, &r) == nil && !r.IsSidechain {
			used = r.Message.Usage.Fresh + r.Message.Usage.Written + r.Message.Usage.Cached
		}
		return used > 0
	})
	return used, hook.Window.Size, hook.Model
}
