package claude

import "handoff/internal/client"

func successionSettings(client.Launch) map[string]any { return nil }
