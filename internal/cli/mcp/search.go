package mcp

import (
	"context"
	"time"

	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/search"
)

type searchInput struct {
	Words   string `json:"words" jsonschema:"a text must hold all of them, in any order and any case"`
	Agent   string `json:"agent,omitempty" jsonschema:"only what is from or for this agent; user gives the person's own words"`
	Since   string `json:"since,omitempty" jsonschema:"only what is newer: 2h, 3d, yesterday or 2026-01-31"`
	Limit   int    `json:"limit,omitempty" jsonschema:"the most results; 20 by default"`
	NoTools bool   `json:"no_tools,omitempty" jsonschema:"leave out commands and the output of tools"`
	Full    bool   `json:"full,omitempty" jsonschema:"give up to 16,000 bytes of each text, and not 400"`
}

func searchScope(ctx context.Context, c call, in searchInput) (any, error) {
	since, err := plain.ParseSince(in.Since, time.Now())
	if err != nil {
		return nil, err
	}
	return op.Run(ctx, c.entry, op.Search, search.Options{
		Words: in.Words, Agent: in.Agent, Since: since, Limit: in.Limit, NoTools: in.NoTools, Full: in.Full,
	})
}
