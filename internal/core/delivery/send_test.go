package delivery

import (
	"slices"
	"testing"

	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

func TestOnlyAFinalReplyClosesARequest(t *testing.T) {
	b := newBench(t, standin.Name)
	task, err := b.asPerson().Send(t.Context(), Draft{To: "impl", Type: mail.TypeTask, Body: "add coupons"})
	b.must(err)
	for _, kind := range []string{mail.TypeStatus, mail.TypeQuestion, mail.TypeAnswer} {
		reply, err := b.asAgent().Send(t.Context(), Draft{ReplyTo: task.ID, Type: kind, Body: "words"})
		b.must(err)
		if closed := b.stateOf(task) == mail.Done; closed != (kind == mail.TypeAnswer) || reply.Thread != task.ID {
			t.Errorf("after a %s in the thread %s, the task is closed: %v", kind, reply.Thread, closed)
		}
	}
}

func TestAnAgentHasOneWorkerHoweverItsMailSpellsItsName(t *testing.T) {
	b := newBench(t, standin.Name)
	b.change(func(a *team.Agent) { a.Turn.Unfinished = true })
	_, err := mail.Add(b.DB, &mail.Message{Scope: "Shop", From: "lead", To: "IMPL", Body: "kept for a name that nobody had"})
	b.must(err)
	if pending, err := b.Pending(); err != nil || !slices.Equal(pending, []team.Key{b.key}) {
		t.Errorf("the courier is given %v, %v", pending, err)
	}
}
