package op

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

func completionRows() []Row { return []Row{Complete} }

// WordKind is what a shell asks to have completed.
type WordKind int

// The kinds of word.
const (
	AgentWord WordKind = iota
	RecipientWord
	ScopeWord
	MessageWord
	TaskWord
	OpenTaskWord
)

// completedMessages is how many of the latest messages are offered.
const completedMessages = 30

// CompleteOptions is a word as far as it has been typed, and the scope that the command line names, if any.
type CompleteOptions struct {
	Kind         WordKind
	Typed, Scope string
}

// Completion is one word to offer.
type Completion struct{ Word, Description string }

// Complete lists the words that go on from what was typed. It creates nothing: no store, no scope and no courier.
var Complete = Op[CompleteOptions, []Completion]{Name: "complete", Who: Everyone, Needs: NeedsHome, Do: complete}

func complete(_ context.Context, r *delivery.Request, in CompleteOptions) ([]Completion, error) {
	db, err := store.Peek(r.Home, time.Second)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	scope, err := existingScope(&delivery.Service{Home: r.Home, DB: db}, r.Caller, in.Scope)
	if err != nil {
		return nil, err
	}
	all, err := completions(db, scope, in)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(c Completion) bool { return !strings.HasPrefix(c.Word, in.Typed) }), nil
}

// existingScope picks the caller's scope without creating one for a repository that has none.
func existingScope(s *delivery.Service, unknown delivery.Caller, given string) (string, error) {
	caller, err := s.Identify(unknown.Env)
	if err != nil {
		return "", err
	}
	caller.Dir = unknown.Dir
	if _, inRepository := git.Find(caller.Dir); inRepository {
		if scope, _ := team.ScopeAt(s.DB, caller.Dir); scope.Name == "" {
			caller.Dir = string(os.PathSeparator)
		}
	}
	r, err := s.NewRequest(caller, given)
	if err != nil {
		return "", err
	}
	return r.Scope, nil
}

func completions(q store.Q, scope string, in CompleteOptions) ([]Completion, error) {
	switch in.Kind {
	case ScopeWord:
		return scopeCompletions(q)
	case MessageWord:
		return messageCompletions(q, scope)
	case TaskWord, OpenTaskWord:
		return taskCompletions(q, scope, in.Kind == TaskWord)
	case RecipientWord:
		agents, err := agentCompletions(q, scope, in.Typed)
		return append(agents, Completion{Word: team.User, Description: "the person"}), err
	}
	return agentCompletions(q, scope, in.Typed)
}

// agentCompletions lists the scope's agents, and those of all scopes once a slash has been typed.
func agentCompletions(q store.Q, scope, typed string) ([]Completion, error) {
	if strings.Contains(typed, "/") {
		scope = ""
	}
	agents, err := team.List(q, scope)
	if err != nil {
		return nil, fmt.Errorf("list the agents: %w", err)
	}
	var all []Completion
	for _, a := range agents {
		all = append(all, Completion{Word: a.Address(scope), Description: a.Client})
	}
	return all, nil
}

func scopeCompletions(q store.Q) ([]Completion, error) {
	scopes, err := team.Scopes(q)
	if err != nil {
		return nil, fmt.Errorf("list the scopes: %w", err)
	}
	var all []Completion
	for _, s := range scopes {
		all = append(all, Completion{Word: s.Name})
	}
	return all, nil
}

func messageCompletions(q store.Q, scope string) ([]Completion, error) {
	messages, err := mail.Latest(q, scope, completedMessages)
	if err != nil {
		return nil, fmt.Errorf("list the mail: %w", err)
	}
	var all []Completion
	for _, m := range messages {
		all = append(all, Completion{Word: m.ID, Description: m.Type + " from " + m.From + " to " + m.To})
	}
	return all, nil
}

// taskCompletions lists the keys of the open tasks and, if asked, of those that ended last.
func taskCompletions(q store.Q, scope string, withEnded bool) ([]Completion, error) {
	found, err := task.Active(q, scope)
	if err != nil {
		return nil, fmt.Errorf("list the tasks: %w", err)
	}
	found = slices.DeleteFunc(found, func(t *task.Task) bool { return !t.IsOpen() })
	if withEnded {
		for _, state := range []task.State{task.Done, task.Cancelled} {
			ended, err := task.InState(q, scope, state, completedMessages)
			if err != nil {
				return nil, fmt.Errorf("list the tasks: %w", err)
			}
			found = append(found, ended...)
		}
	}
	var all []Completion
	for _, t := range found {
		all = append(all, Completion{Word: t.Key, Description: string(t.State) + ": " + plain.Line(t.Title, 60)})
	}
	return all, nil
}
