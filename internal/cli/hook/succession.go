package hook

import (
	"context"
	"errors"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/work/succession"
)

// deliverDocument gives a successor the document that it goes on from.
func deliverDocument(ctx context.Context, s *delivery.Service, a *team.Agent, e client.Event, room int) (string, error) {
	const forLaterHandlers = 600
	return succession.DeliverDocument(ctx, s, a.Client, e, room-forLaterHandlers)
}

// answerUnenrolled leaves a session that is no agent alone, unless it is given a successor's prompt or has been succeeded.
// Either of those two is answered even if the look-up of the other fails.
func answerUnenrolled(s *delivery.Service, c client.Client, e client.Event) (client.Output, error) {
	if e.Kind != client.Prompted && e.Kind != client.ToolsDone {
		return client.Output{}, nil
	}
	var document string
	var documentErr error
	if e.Kind == client.Prompted {
		document, documentErr = succession.DeliverDocument(context.Background(), s, c.Traits().Name, e, mail.MaxHandover)
	}
	refusal, refusalErr := succession.WhyStopped(s, e)
	var out client.Output
	switch {
	case refusal != "":
		out = c.Answer(e, client.Answer{Block: refusal})
	case document != "":
		out = c.Answer(e, client.Answer{Context: document})
	}
	return out, errors.Join(documentErr, refusalErr)
}
