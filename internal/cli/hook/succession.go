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

func greetSuccessor(ctx context.Context, o *delivery.Service, a *team.Agent, e client.Event, room int) (string, error) {
	const forOthers = 600 // the riders that follow
	return succession.DeliverDocument(ctx, o, a.Client, e, room-forOthers)
}

// greetStranger leaves a session that nobody enrolled alone, unless it is given a successor's prompt or has been succeeded.
func greetStranger(o *delivery.Service, c client.Client, e client.Event) (client.Output, error) {
	var answer client.Answer
	var err error
	switch e.Kind {
	case client.Prompted:
		answer.Context, err = succession.DeliverDocument(context.Background(), o, c.Traits().Name, e, mail.MaxHandover)
	case client.ToolsDone:
	default:
		return client.Output{}, nil
	}
	refusal, refusalErr := succession.WhyStopped(o, e)
	if refusal != "" {
		answer = client.Answer{Block: refusal}
	}
	if answer.Context == "" && answer.Block == "" {
		return client.Output{}, errors.Join(err, refusalErr)
	}
	return c.Answer(e, answer), errors.Join(err, refusalErr)
}
