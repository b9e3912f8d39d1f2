package succession

import (
	"context"

	"handoff/internal/core/delivery"
)

// WriteForTask writes the document of a task's agent, and returns the first prompt of the session that takes over.
// It leaves nothing in the lane or in a client's memory, since the lane's files are committed and nobody is there to ask.
func WriteForTask(ctx context.Context, r *delivery.Request, name string) (string, error) {
	const notes = "You take over a task that the last session left unfinished. Its work so far is in this folder.\n" +
		"1. The task comes as mail. If it has not come yet, end your turn."
	h, err := Write(ctx, r, WriteOptions{Name: name, Notes: notes, noCopies: true})
	if err != nil {
		return "", err
	}
	return shortPrompt(h.Record), nil
}
