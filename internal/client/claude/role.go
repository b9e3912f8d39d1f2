package claude

import "handoff/internal/client"

func roleSettings(client.Launch) map[string]any { return nil }
