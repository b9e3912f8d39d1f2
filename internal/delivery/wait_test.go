package delivery

import (
	"strings"
	"sync"
	"testing"

	"handoff/internal/client/standin"
	"handoff/internal/mail"
)

// The wait looks without pause, so that in some rounds the answer lands between two of its reads.
func TestAnAnswerIsNeverTakenForOtherMail(t *testing.T) {
	b := newBench(t, standin.Name)
	person, impl := &Desk{Office: b.Office, Scope: "shop"}, &Desk{Office: b.Office, Caller: Caller{Agent: b.agent()}, Scope: "shop"}
	for round := range 50 {
		question, err := person.Send(t.Context(), Draft{To: "impl", Type: mail.TypeQuestion, Body: "which one?"})
		b.must(err)
		var answering sync.WaitGroup
		answering.Go(func() {
			if _, err := impl.Send(t.Context(), Draft{ReplyTo: question.ID, Body: "the second"}); err != nil {
				t.Error(err)
			}
		})
		out := Waited{Early: "it was not"}
		for err == nil && !t.Failed() && strings.HasPrefix(out.Early, "it was not") {
			out, err = person.Wait(t.Context(), Wait{ID: question.ID, State: mail.Done, Answer: true})
		}
		answering.Wait()
		if err != nil || out.Early != "" || len(out.Answer.Messages) != 1 {
			t.Fatalf("round %d: the wait ended with %+v, %v", round, out, err)
		}
	}
}
