package taskagent

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// isOfKind reports whether a message of the scheduler's is of one of these kinds. Its key ends in its kind.
func isOfKind(m *mail.Message, kinds ...task.MessageKind) bool {
	return slices.ContainsFunc(kinds, func(kind task.MessageKind) bool { return strings.HasSuffix(m.Key, " "+string(kind)) })
}

// unreadFromScheduler returns the scheduler's messages to which the agent's model has not replied.
func unreadFromScheduler(q store.Q, box mail.Box) ([]*mail.Message, error) {
	unread, err := box.Unread(q)
	if err != nil {
		return nil, fmt.Errorf("list the mail of %s: %w", box.Name, err)
	}
	return slices.DeleteFunc(unread, func(m *mail.Message) bool { return !m.FromRun() }), nil
}

func dropUnread(tx store.Q, box mail.Box) error {
	unread, err := unreadFromScheduler(tx, box)
	if err != nil {
		return err
	}
	return mail.Move(tx, mail.Done, unread...)
}

// openQuestions returns what the agent has asked the person and has had no answer to, oldest first.
func openQuestions(q store.Q, box mail.Box) ([]*mail.Message, error) {
	owed, err := mail.Box{Scope: box.Scope, Name: team.User}.Owed(q)
	if err != nil {
		return nil, fmt.Errorf("list the questions of %s: %w", box.Name, err)
	}
	return slices.DeleteFunc(owed, func(m *mail.Message) bool { return !team.Same(m.From, box.Name) }), nil
}

// closeQuestions spares the person the questions of an agent that no longer needs their answers.
func closeQuestions(tx store.Q, box mail.Box) error {
	questions, err := openQuestions(tx, box)
	if err != nil {
		return err
	}
	return mail.Move(tx, mail.Done, questions...)
}
