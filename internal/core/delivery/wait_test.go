package delivery

import (
	"strings"
	"sync"
	"testing"

	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
)

// The wait looks without pause, so that in some rounds the answer lands between two of its reads.
func TestAnAnswerIsNeverTakenForOtherMail(t *testing.T) {
	b := newBench(t, standin.Name)
	person, impl := &Request{Service: b.Service, Caller: Caller{Kind: KindPerson}, Scope: "shop"}, &Request{Service: b.Service, Caller: AgentCaller(b.agent()), Scope: "shop"}
	for round := range 50 {
		question, err := person.Send(t.Context(), Draft{To: "impl", Type: mail.TypeQuestion, Body: "which one?"})
		b.must(err)
		var answering sync.WaitGroup
		answering.Go(func() {
			if _, err := impl.Send(t.Context(), Draft{ReplyTo: question.ID, Body: "the second"}); err != nil {
				t.Error(err)
			}
		})
		out := WaitResult{Early: "it was not"}
		for err == nil && !t.Failed() && strings.HasPrefix(out.Early, "it was not") {
			out, err = person.Wait(t.Context(), WaitOptions{ID: question.ID, State: mail.Done, Answer: true})
		}
		answering.Wait()
		if err != nil || out.Early != "" || len(out.Answer.Messages) != 1 {
			t.Fatalf("round %d: the wait ended with %+v, %v", round, out, err)
		}
	}
}

func TestARequestThatIsRunAgainGetsTheMailThatItTook(t *testing.T) {
	b := newBench(t, standin.Name)
	person := &Request{Service: b.Service, Caller: Caller{Kind: KindPerson}, Scope: "shop"}
	impl := func(request string) *Request {
		return &Request{Service: b.Service, Caller: AgentCaller(b.agent()), Scope: "shop", RepeatKey: request}
	}
	question, err := impl("").Send(t.Context(), Draft{To: "user", Type: mail.TypeQuestion, Body: "which one?"})
	b.must(err)
	answer, err := person.Send(t.Context(), Draft{ReplyTo: question.ID, Body: "the second"})
	b.must(err)
	twice := func(want *mail.Message, run func() (FetchResult, error)) {
		t.Helper()
		first, err := run()
		b.must(err)
		b.send("come between the two runs")
		again, err := run()
		if b.must(err); len(again.Messages) != 1 || again.Messages[0].ID != want.ID || again.Receipt != first.Receipt {
			t.Fatalf("the first run got %+v, and the second %+v", first, again)
		}
		again.Receipt.Printed = true
		_, err = person.Confirm(t.Context(), again.Receipt)
		b.must(err)
		if count, err := Box(b.agent()).Count(b.DB); err != nil || count.Sent != 0 || count.Queued != 1 {
			t.Errorf("the box holds %+v, %v", count, err)
		}
	}
	twice(answer, func() (FetchResult, error) {
		out, err := impl("the wait").Wait(t.Context(), WaitOptions{ID: question.ID, State: mail.Done, Answer: true})
		return out.Answer, err
	})
	later, err := Box(b.agent()).In(b.DB, mail.Queued, -1)
	b.must(err)
	twice(later[0], func() (FetchResult, error) { return impl("the fetch").Inbox(t.Context(), FetchOptions{Framed: true}) })
}
