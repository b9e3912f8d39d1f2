package relay

import (
	"context"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// Status is how the relay stands. Its JSON is a promise: fields are only ever added.
type Status struct {
	team.Server
	Connected bool            `json:"connected"`
	Problem   string          `json:"problem"`
	Shared    []string        `json:"shared"`
	Hosts     []team.Host     `json:"hosts"`
	Outbox    int             `json:"outbox"`    // The server does not have this mail yet.
	OnServer  int             `json:"on_server"` // This mail waits there for its host.
	Awaited   []string        `json:"awaited"`   // Mail of either kind is for these hosts.
	Dead      []*mail.Message `json:"dead"`
	SetAside  []RejectedInput `json:"set_aside"`
}

// ReadStatus reads the status from the store alone.
func ReadStatus(ctx context.Context, req *delivery.Request, _ struct{}) (Status, error) {
	link, err := team.GetLink(req.DB)
	if err != nil {
		return Status{}, err
	}
	s := Status{Server: link.Server, Connected: link.Up, Problem: link.Problem}
	if s.Shared, err = sharedScopes(req.DB); err != nil {
		return Status{}, err
	}
	if s.Hosts, err = team.Hosts(req.DB, ""); err != nil {
		return Status{}, err
	}
	if s.Outbox, s.OnServer, err = mail.CountInTransit(req.DB); err != nil {
		return Status{}, err
	}
	if s.Awaited, err = mail.AwaitedHosts(req.DB); err != nil {
		return Status{}, err
	}
	if s.Dead, err = deadLetters(ctx, req); err != nil {
		return Status{}, err
	}
	if s.SetAside, err = rejectedInputs(req.DB); err != nil {
		return Status{}, err
	}
	return s, nil
}

// deadLetters returns the dead mail to and from other hosts, as `handoff show` gives it.
func deadLetters(ctx context.Context, req *delivery.Request) ([]*mail.Message, error) {
	dead, err := mail.DeadLetters(req.DB)
	if err != nil {
		return nil, err
	}
	for i, m := range dead {
		if dead[i], err = req.Show(ctx, m.ID); err != nil {
			return nil, err
		}
	}
	return dead, nil
}

func sharedScopes(q store.Q) ([]string, error) {
	shares, err := team.Shares(q)
	if err != nil {
		return nil, err
	}
	names := []string{}
	for _, share := range shares {
		names = append(names, share.Scope)
	}
	return names, nil
}

// ConnectionError says why the server that is joined cannot be reached, or is "".
func ConnectionError(_ context.Context, req *delivery.Request, _ struct{}) (string, error) {
	link, err := team.GetLink(req.DB)
	return link.Problem, err
}

// AwaitLink gives a courier that has just started a moment to connect or fail.
func AwaitLink(ctx context.Context, req *delivery.Request, _ struct{}) (struct{}, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	changes := watch.On(ctx, req.Home.Events())
	for {
		link, err := team.GetLink(req.DB)
		if err != nil {
			return struct{}{}, err
		}
		isConnecting := link.Host != "" && !link.Up && link.Problem == ""
		if !isConnecting || changes.Sleep(ctx, time.Second) != nil {
			return struct{}{}, nil
		}
	}
}
