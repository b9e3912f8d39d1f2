package hook

import (
	"context"

	"handoff/internal/client"
	"handoff/internal/delivery"
	"handoff/internal/mail"
	"handoff/internal/succession"
	"handoff/internal/team"
)

func greetSuccessor(ctx context.Context, o *delivery.Office, a *team.Agent, e client.Event, room int) (string, error) {
	const forOthers = 600 // the riders that follow
	return succession.Greet(ctx, o, a.Client, e, room-forOthers)
}

// greetStranger leaves a session that nobody enrolled alone, unless it is given a successor's prompt.
func greetStranger(o *delivery.Office, c client.Client, e client.Event) (client.Output, error) {
	if e.Kind != client.Prompted {
		return client.Output{}, nil
	}
	text, err := succession.Greet(context.Background(), o, c.Traits().Name, e, mail.MaxHandover)
	if text == "" {
		return client.Output{}, err
	}
	return c.Answer(e, client.Answer{Context: text}), err
}
