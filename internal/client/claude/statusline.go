package claude

import "handoff/internal/client"

func statusLineSettings(client.Launch) map[string]any { return nil }
