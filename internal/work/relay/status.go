package relay

import (
	"cmp"
	"context"
	"database/sql"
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
	Outbox    int             `json:"outbox"`    // mail that the server does not have yet
	OnServer  int             `json:"on_server"` // mail that waits there for its host
	Awaited   []string        `json:"awaited"`   // the hosts that such mail is for
	Dead      []*mail.Message `json:"dead"`
	SetAside  []RejectedInput `json:"set_aside"`
}

// RejectedInput is input from another host that was refused or made no sense.
type RejectedInput struct {
	Host   string    `json:"host"`
	At     mail.Time `json:"at"`
	Reason string    `json:"reason"`
	Start  string    `json:"start"`
}

// ReadStatus reads the status from the store alone.
func ReadStatus(ctx context.Context, d *delivery.Request, _ struct{}) (s Status, err error) {
	link, linkErr := team.GetLink(d.DB)
	s = Status{Server: link.Server, Connected: link.Up, Problem: link.Problem}
	s.Shared, err = sharedScopes(d.DB)
	if err = cmp.Or(linkErr, err); err == nil {
		s.Hosts, err = team.Hosts(d.DB, "")
	}
	if err == nil {
		s.Outbox, s.OnServer, err = mail.CountInTransit(d.DB)
	}
	if err == nil {
		s.Awaited, err = mail.AwaitedHosts(d.DB)
	}
	if err == nil {
		s.Dead, err = mail.DeadLetters(d.DB)
	}
	for i := 0; i < len(s.Dead) && err == nil; i++ {
		s.Dead[i], err = d.Show(ctx, s.Dead[i].ID)
	}
	if err != nil {
		return s, err
	}
	s.SetAside, err = store.All(d.DB, func(rows *sql.Rows) (a RejectedInput, err error) {
		var at int64
		err = rows.Scan(&a.Host, &at, &a.Reason, &a.Start)
		a.At.Time = time.UnixMilli(at)
		return a, err
	}, "SELECT host, at, reason, start FROM set_aside ORDER BY n")
	return s, err
}

func sharedScopes(q store.Q) ([]string, error) {
	shares, err := team.Shares(q)
	names := []string{}
	for _, share := range shares {
		names = append(names, share.Scope)
	}
	return names, err
}

// ConnectionError says why the server that is joined cannot be reached, or is "".
func ConnectionError(_ context.Context, d *delivery.Request, _ struct{}) (string, error) {
	link, err := team.GetLink(d.DB)
	return link.Problem, err
}

// AwaitLink gives a courier that has just started a moment to connect or fail.
func AwaitLink(ctx context.Context, d *delivery.Request) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	for changes := watch.On(ctx, d.Home.Events()); ctx.Err() == nil; _ = changes.Sleep(ctx, time.Second) {
		if link, err := team.GetLink(d.DB); err != nil || link.Host == "" || link.Up || link.Problem != "" {
			return
		}
	}
}
