package overview

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
	"handoff/internal/platform/watch"
)

// followFor is how long one call waits for news before it returns without any.
const followFor = time.Minute

// LogOptions asks for the last Limit entries or, with Follow, waits for those that come or change after Rev and LastEvent.
// A filter that is zero picks all, and a negative Limit is none.
type LogOptions struct {
	Limit int
	Agent string
	Task  string // This is a task's key or id.
	Types []string
	// Since is the first moment that counts, and Until the first that does not.
	Since, Until time.Time
	// Events adds the events of tasks to the mail.
	Events bool

	Follow    bool
	Rev       int64
	LastEvent int64
}

// LogResult is mail and events, each oldest first, and the place from which to follow on.
type LogResult struct {
	Scope     string
	Messages  []*mail.Message
	Events    []LogEvent
	Rev       int64
	LastEvent int64
}

// LogEvent is an event of a task, or of a run if it names none. What it shares with a message has the same name.
// Its JSON is a promise: fields are only ever added.
type LogEvent struct {
	Event   int64     `json:"event"`
	Scope   string    `json:"scope"`
	Task    string    `json:"task"`
	Key     string    `json:"key"`
	Type    string    `json:"type"`
	Created mail.Time `json:"created"`
	Body    string    `json:"body"`
}

// LogTypes lists the types of mail and of events.
func LogTypes() []string {
	types := append(mail.Types(), mail.TypeNotice, mail.TypeHandback, mail.TypeChanges, mail.TypeApproval)
	for _, kind := range task.EventKinds() {
		if name := typeOf(kind); !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

// typeOf writes a kind of event as one word, so that it needs no quotes in a shell.
func typeOf(kind task.EventKind) string { return strings.ReplaceAll(string(kind), " ", "-") }

// CheckLog refuses filters that could pick nothing.
func CheckLog(options LogOptions) error {
	for _, name := range options.Types {
		if slices.Contains(LogTypes(), name) {
			continue
		}
		return fault.Refuse("unknown type %q", plain.Line(name, 60)).WithHint("use one of %s", strings.Join(LogTypes(), ", "))
	}
	if !options.Until.IsZero() && !options.Until.After(options.Since) {
		return fault.Refuse("--until is not later than --since").WithHint("for the hour before the last, write --since 2h --until 1h")
	}
	return nil
}

// Log lists the mail and the tasks' events of the request's scope or, if it has none, of all scopes.
func Log(ctx context.Context, r *delivery.Request, options LogOptions) (LogResult, error) {
	if !options.Follow {
		return readLog(r, options)
	}
	ctx, cancel := context.WithTimeout(ctx, followFor)
	defer cancel()
	changes := watch.On(ctx, r.Home.Events(), r.Home.Drop)
	options.Limit = -1
	for {
		got, err := readLog(r, options)
		if err != nil || len(got.Messages)+len(got.Events) > 0 {
			return got, err
		}
		options.Rev, options.LastEvent = got.Rev, got.LastEvent
		if changes.Sleep(ctx, 5*time.Second) != nil {
			return got, nil
		}
	}
}

func readLog(r *delivery.Request, options LogOptions) (LogResult, error) {
	mailFilter, eventFilter, err := logFilters(r, options)
	if err != nil {
		return LogResult{}, err
	}
	// The places are read first, so that a reader who follows on from them misses nothing.
	got := LogResult{Scope: r.Scope}
	if got.Rev, err = mail.Rev(r.DB); err != nil {
		return LogResult{}, fmt.Errorf("find the latest change: %w", err)
	}
	if got.LastEvent, err = task.LastEvent(r.DB); err != nil {
		return LogResult{}, fmt.Errorf("find the latest event: %w", err)
	}
	if got.Messages, err = r.FindMail(mailFilter, options.Limit); err != nil {
		return LogResult{}, err
	}
	if options.Follow && len(got.Messages) > 0 {
		got.Rev = max(got.Rev, got.Messages[len(got.Messages)-1].Rev)
	}
	if !options.Events || got.LastEvent == 0 {
		return got, nil
	}
	eventFilter.Through = got.LastEvent
	events, err := task.FindEvents(r.DB, eventFilter, options.Limit)
	if err != nil {
		return LogResult{}, fmt.Errorf("list the tasks' events: %w", err)
	}
	for _, e := range events {
		got.Events = append(got.Events, LogEvent{
			Event: e.N, Scope: e.Scope, Task: e.Task, Key: e.Key, Type: typeOf(e.Kind), Created: mail.Time{Time: e.At}, Body: redact.Text(e.Text),
		})
	}
	got.keepLast(options.Limit)
	return got, nil
}

func logFilters(r *delivery.Request, options LogOptions) (mail.Filter, task.EventFilter, error) {
	messages := mail.Filter{Scope: r.Scope, Agent: options.Agent, Types: options.Types, Since: options.Since, Until: options.Until}
	events := task.EventFilter{Scope: r.Scope, Agent: options.Agent, Since: options.Since, Until: options.Until}
	for _, name := range options.Types {
		events.Kinds = append(events.Kinds, strings.ReplaceAll(name, "-", " "))
	}
	if options.Follow {
		messages.ChangedAfter, events.After = &options.Rev, options.LastEvent
	}
	if options.Task == "" {
		return messages, events, nil
	}
	if err := r.RequireScope(); err != nil {
		return messages, events, err
	}
	t, err := task.Find(r.DB, r.Scope, options.Task)
	if err != nil {
		return messages, events, err
	}
	messages.Work, events.Task = workOf(t, r.Now()), t.ID
	return messages, events, nil
}

// workOf says which mail belongs to a task. Its agents' names may be another task's before it starts and once it has ended.
func workOf(t *task.Task, now time.Time) *mail.Work {
	work := &mail.Work{Names: []string{t.ID, t.Key}, From: t.Started, Until: t.Updated}
	if t.IsActive() {
		work.Until = now.Add(followFor)
	}
	if !t.Started.IsZero() {
		work.Agents = []string{t.Worker.Name, t.Reviewer.Name}
	}
	return work
}

// InOrder calls one function for each message and the other for each event, oldest first.
func (l LogResult) InOrder(message func(*mail.Message), event func(LogEvent)) {
	messages, events := l.Messages, l.Events
	for len(messages) > 0 && len(events) > 0 {
		if events[0].Created.Before(messages[0].Created.Time) {
			event(events[0])
			events = events[1:]
		} else {
			message(messages[0])
			messages = messages[1:]
		}
	}
	for _, m := range messages {
		message(m)
	}
	for _, e := range events {
		event(e)
	}
}

// keepLast drops the oldest entries, of either kind, until at most limit are left.
func (l *LogResult) keepLast(limit int) {
	extra := len(l.Messages) + len(l.Events) - limit
	if limit < 0 || extra <= 0 {
		return
	}
	var isMessage []bool
	l.InOrder(func(*mail.Message) { isMessage = append(isMessage, true) }, func(LogEvent) { isMessage = append(isMessage, false) })
	for _, dropMessage := range isMessage[:extra] {
		if dropMessage {
			l.Messages = l.Messages[1:]
		} else {
			l.Events = l.Events[1:]
		}
	}
}
