package delivery

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// maxStops is how often in a row mail may continue a turn. Claude Code records a ninth, but makes no request for it.
const maxStops = 8

// HookHandler has something to tell an agent at a hook, ahead of its mail and in at most room bytes. It runs outside any
// transaction. At Stopping, its text makes the turn go on.
type HookHandler func(ctx context.Context, o *Service, a *team.Agent, e client.Event, room int) (string, error)

// OnEvent follows an enrolled agent's hook, and hands over the mail that the event can carry.
// The hand-over is committed before it is printed: a hook that dies between the two is found out by the missing proof.
func (o *Service) OnEvent(ctx context.Context, a *team.Agent, e client.Event, from Origin, riders ...HookHandler) (answer client.Answer, err error) {
	if e.Kind == client.Housekeeping {
		return client.Answer{Session: a.Session}, nil
	}
	events := []client.Event{e}
	// On such a client a new conversation becomes the agent's only with its prompt, and is then told what a start tells.
	if from.Client.Traits().Threads && e.Kind == client.Prompted && a.Session.ID != e.Session {
		start := e
		start.Kind = client.Started
		events = []client.Event{start, e}
	}
	if rebinds(a, e, from) {
		a, err = o.Update(a.Key(), func(tx store.Q, a *team.Agent) error {
			noteEarlier(a, e, from)
			return o.bind(tx, a, e, from)
		})
		if err != nil {
			return answer, err
		}
	}
	if a, err = o.followTree(a, e); err != nil {
		return answer, err
	}
	if a.Handover.Mark != "" && e.Kind != client.Ended {
		o.awaitProof(ctx, a.Key(), false)
	}
	var riderErr error
	for _, told := range events {
		for _, rider := range append([]HookHandler{briefOnStart}, riders...) {
			text, err := rider(ctx, o, a, told, room(answer))
			if riderErr = cmp.Or(riderErr, err); err == nil && len(text) <= room(answer) {
				answer.Context = paragraphs(answer.Context, text)
			}
		}
	}
	a, err = o.Update(a.Key(), func(tx store.Q, a *team.Agent) error {
		if a.Session.ID != e.Session {
			return nil // it was given to another session meanwhile
		}
		return o.follow(tx, a, e, from.Client, &answer)
	})
	if err != nil {
		return client.Answer{}, err
	}
	answer.Session = a.Session
	return answer, riderErr
}

// noteEarlier keeps the way back to a conversation that is about to get a new id in the background.
func noteEarlier(a *team.Agent, e client.Event, from Origin) {
	switch {
	case a.Session.ID == e.Session:
	case e.Background && a.Process != from.Process.ID:
		a.Session.Earlier = client.EarlierSession{ID: a.Session.ID, Transcript: a.Session.Transcript}
	default:
		a.Session.Earlier = client.EarlierSession{}
	}
}

func room(answer client.Answer) int { return mail.MaxHandover - len(answer.Context) - len("\n\n") }

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

func (o *Service) follow(tx store.Q, a *team.Agent, e client.Event, c client.Client, answer *client.Answer) error {
	if e.Ring == client.ByQueue && left(a, c) {
		answer.Block = "handoff: this conversation was left for another"
		return nil
	}
	a.Session.Mode = cmp.Or(e.Mode, a.Session.Mode)
	hearStartup(a, e, time.Now())
	count, err := Box(a).Count(tx)
	if err == nil && count.Sent+count.Delivered > 0 {
		if err = catchUp(tx, a); err == nil && e.Dropped {
			err = forget(tx, a)
		}
		if err == nil {
			count, err = Box(a).Count(tx)
		}
	}
	if err != nil {
		return err
	}
	if count.Sent+count.Delivered == 0 && (e.Kind == client.Prompted || count.Queued > 0) {
		skipTranscript(a)
	}
	if e.Kind == client.ToolsDone || e.Kind == client.Stopping {
		a.Handover.Ran = a.Handover.Mark != ""
	}
	// A turn that leaves its mail unread is rung for again, and those rings must back off.
	if e.Kind == client.Stopping && count.Delivered == 0 {
		a.Ring.Misses = 0
	}
	if e.Kind == client.ToolsDone {
		o.tellOfHalt(a, answer)
	}
	// Going on costs a request, which silent mail is not worth.
	goOn := e.Kind != client.Stopping || (count.Waking > 0 || answer.Context != "") && a.Turn.Stops < maxStops
	if count.Queued > 0 && count.Sent == 0 && goOn && a.Session.Transcript != "" && o.barred(a) == "" {
		if err := handOver(tx, a, e, c, answer); err != nil {
			return err
		}
	}
	if e.Ring != "" {
		if err := o.answerRing(tx, a, e, c, count, answer); err != nil || answer.Block != "" {
			return err
		}
	}
	return o.advance(tx, a, e, answer.Context != "")
}

// advance moves the agent's state as the event says. said is whether the hook has words for the model.
func (o *Service) advance(tx store.Q, a *team.Agent, e client.Event, said bool) error {
	switch e.Kind {
	case client.Started:
		a.Held, a.Ring.Misses, a.Ring.Unheard, a.Ring.Timeout = "", 0, 0, 0
		if !e.Compacted {
			a.Turn.Running, a.Turn.Ended = false, time.Now()
			rest(a)
		}
	case client.Prompted:
		if !a.Turn.Running || e.Turn != a.Turn.ID {
			a.Turn.Stops = 0
		}
		a.Turn.Began, a.Limit.At = time.Now(), time.Time{}
		run(a, e)
		if e.Human {
			a.Ring.Misses = 0
			if !said {
				a.Cause = ""
			}
			return team.NoteProgress(tx, a.Scope, time.Now())
		}
	case client.ToolsDone:
		run(a, e)
	case client.Stopping:
		a.Limit, a.Held = team.Limit{}, ""
		if said {
			a.Turn.Stops++
			run(a, e)
		} else {
			endTurn(a, false)
		}
	case client.Failed:
		fail(a, e.Limited)
	case client.Interrupted:
		endTurn(a, true)
	case client.Asked:
		a.SetState(team.Blocked, time.Now())
	case client.Ended:
		if a.Process.PID == 0 { // otherwise the process tells, and /clear is no end
			return o.bury(tx, a)
		}
	}
	return nil
}

// handOver adds what fits of the queued mail to the answer, and records that it awaits proof.
func handOver(tx store.Q, a *team.Agent, e client.Event, c client.Client, answer *client.Answer) error {
	const mostThatFit = 100
	waiting, err := Box(a).In(tx, mail.Queued, mostThatFit)
	if err != nil || !c.CanCarry(e, "") {
		return err
	}
	parcel, err := mail.Pack(tx, waiting, room(*answer))
	if err != nil || len(parcel.Messages) == 0 || !c.CanCarry(e, parcel.Text) {
		return err
	}
	for _, m := range parcel.Messages {
		m.Mark, m.Told = parcel.Mark, ""
	}
	a.Handover = team.Handover{Mark: parcel.Mark, Text: parcel.Text, At: time.Now(), Revocable: e.Revocable}
	given(a, parcel.Messages)
	answer.Context, answer.Notice = paragraphs(answer.Context, parcel.Text), parcel.Notice()
	return mail.Move(tx, mail.Sent, parcel.Messages...)
}

// given notes that the agent now works on these messages, so that what it sends continues the longest of their chains.
func given(a *team.Agent, messages []*mail.Message) {
	a.Cause = slices.MaxFunc(messages, func(x, y *mail.Message) int { return x.Hops - y.Hops }).ID
	a.Turn.Unfinished, a.Held = true, ""
}

// nothingToDo ends a turn that an empty ring began, in a client where blocking the ring would do harm.
const nothingToDo = `There is no new mail, so run nothing: answer "Ready." and end your turn.`

// answerRing decides what becomes of a prompt that is exactly a ring. count is the box before the hand-over.
func (o *Service) answerRing(tx store.Q, a *team.Agent, e client.Event, c client.Client, count mail.Count, answer *client.Answer) error {
	a.Ring.Answered, a.Ring.Unheard = time.Now(), 0
	barred := o.barred(a)
	greeting := "handoff: this session is now " + a.Address("") + ", and ready for mail"
	switch {
	case answer.Context != "":
	case barred == "" && count.Delivered > 0:
		unread, err := Box(a).In(tx, mail.Delivered, 10)
		answer.Context = "handoff: there is no new mail, but you have not yet dealt with the mail earlier in this conversation:"
		for _, m := range unread {
			answer.Context += "\n- " + m.Heading()
		}
		return err
	case barred == "" && !a.Limit.At.IsZero():
		answer.Context = "handoff: a usage limit stopped your last turn, and has now ended. Go on where you left off."
	case barred == "" && count.Waking > 0 && count.Sent == 0: // it could not be handed over, and the ring says how to fetch it
	case e.Turn != "" && e.Turn == a.Turn.ID, barred == "" && count.Sent > 0:
		answer.Context = "handoff: there is no new mail, and no need to look. Carry on."
	case e.Ring == client.ByLaunch && c.Traits().BlockBreaksRewind:
		answer.Notice, answer.Context = greeting, greeting+". "+nothingToDo
	case e.Ring == client.ByLaunch:
		answer.Block = greeting
	case barred == "" && c.Traits().BlockBreaksRewind:
		answer.Notice, answer.Context = "handoff: no new mail", "handoff: this ring came late. "+nothingToDo
	default:
		a.Ring.Misses = 0
		answer.Block = "handoff: " + cmp.Or(barred, "no new mail")
	}
	return nil
}

// tellOfHalt tells a working agent of a halt, once.
func (o *Service) tellOfHalt(a *team.Agent, answer *client.Answer) {
	reason := plain.Line(o.Home.Halted(a.Scope), 500)
	if reason != "" && reason != a.ToldHalt {
		text := "handoff: your team is halted. Bring the current step to a safe end, tell the user, and start nothing new."
		if refusal(a) == "" { // any agent can give a reason, so it is an outside message
			text += " The reason given: " + reason
		}
		answer.Context = paragraphs(answer.Context, text)
		answer.Notice = "handoff: " + a.Scope + " is halted: " + reason
	}
	a.ToldHalt = reason
}
