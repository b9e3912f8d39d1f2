package codex

import "handoff/internal/client"

func giveSkills(client.Launch, *client.Command) error { return nil }
