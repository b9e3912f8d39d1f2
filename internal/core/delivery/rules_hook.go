package delivery

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
)

// These rules say what a hook does to an agent, and what it answers. followHook applies them in this order.

// maxStops is how often in a row mail may continue a turn. Claude Code records a ninth, but makes no request for it.
const maxStops = 8

// applyHookToStartup follows a session's start-up by one of its hooks. A client that has taken a prompt has drawn its input too.
func applyHookToStartup(a *team.Agent, kind client.Kind, now time.Time) {
	if !a.Startup.Pending() {
		return
	}
	switch kind {
	case client.Started:
		a.Startup.Since = now
	case client.Prompted, client.ToolsDone, client.Stopping, client.Failed:
		a.Startup = team.Startup{}
		if a.State == team.Starting {
			a.SetState(restingState(a), now)
		}
	}
}

// maySkipTranscript reports whether all that the client has written so far can go unread: no mail waits for proof,
// and either a turn begins or mail may be handed over now.
func maySkipTranscript(count mail.Count, kind client.Kind) bool {
	if count.InFlight() > 0 {
		return false
	}
	return kind == client.Prompted || count.Queued > 0
}

// noteModelRan draws the conclusions from a hook that fires only after the model has answered.
func noteModelRan(a *team.Agent, count mail.Count, kind client.Kind) {
	if kind == client.ToolsDone || kind == client.Stopping {
		a.Handover.Ran = a.Handover.Mark != ""
	}
	// A turn that leaves its mail unread is rung for again, and those rings must go on backing off.
	if kind == client.Stopping && count.Delivered == 0 {
		a.Ring.Misses = 0
	}
}

// announceHalt tells a working agent that its team is halted. Any agent can give a reason, so the reason is an outside
// message, and a model whose client refuses those does not get it.
func announceHalt(answer *client.Answer, scope, reason string, refusesOutsideMessages bool) {
	text := "handoff: your team is halted. Bring the current step to a safe end, tell the user, and start nothing new."
	if !refusesOutsideMessages {
		text += " The reason given: " + reason
	}
	answer.Context = paragraphs(answer.Context, text)
	answer.Notice = "handoff: " + scope + " is halted: " + reason
}

// mayHandOver reports whether this hook is to carry the queued mail. hasWords says that it has other text for the model.
func mayHandOver(a *team.Agent, count mail.Count, kind client.Kind, hasWords bool) bool {
	// Hooks can overlap and their output can land in any order, so only one hand-over is unproved at a time.
	if count.Queued == 0 || count.Sent > 0 {
		return false
	}
	if a.Session.Transcript == "" {
		return false // Nothing could prove it.
	}
	if kind != client.Stopping {
		return true
	}
	// Making the turn go on costs a request, which silent mail is not worth.
	worthARequest := count.Waking > 0 || hasWords
	return worthARequest && a.Turn.Stops < maxStops
}

// recordHandover notes that a batch goes out with the hook's answer, and awaits its proof.
func recordHandover(a *team.Agent, batch mail.Batch, e client.Event, now time.Time) {
	for _, m := range batch.Messages {
		m.Mark, m.Told = batch.Mark, ""
	}
	a.Handover = team.Handover{Mark: batch.Mark, Text: batch.Text, At: now, Revocable: e.Revocable}
	noteGiven(a, batch.Messages)
}

// ringPrompt is a prompt that is exactly a ring.
type ringPrompt struct {
	event             client.Event
	barred            string          // why the agent may be given no mail, or ""
	unread            []*mail.Message // the oldest mail that is in the session and has had no reply
	blockBreaksRewind bool            // the client's trait of that name
}

// nothingToDo ends a turn that an empty ring began, in a client where blocking the ring would do harm.
const nothingToDo = `There is no new mail, so run nothing: answer "Ready." and end your turn.`

// answerRing decides what becomes of a ring: it goes to the model, with or without words of ours, or it is blocked.
// count is the mailbox before this hook's hand-over.
func answerRing(a *team.Agent, count mail.Count, ring ringPrompt, answer *client.Answer, now time.Time) {
	a.Ring.Answered, a.Ring.Unheard = now, 0
	if answer.Context != "" {
		return
	}
	allowed := ring.barred == ""
	inRunningTurn := ring.event.Turn != "" && ring.event.Turn == a.Turn.ID
	atLaunch := ring.event.Ring == client.ByLaunch
	greeting := "handoff: this session is now " + a.Address("") + ", and ready for mail"
	switch {
	case allowed && count.Delivered > 0:
		answer.Context = "handoff: there is no new mail, but you have not yet dealt with the mail earlier in this conversation:"
		for _, m := range ring.unread {
			answer.Context += "\n- " + m.Heading()
		}
	case allowed && !a.Limit.At.IsZero():
		answer.Context = "handoff: a usage limit stopped your last turn, and has now ended. Go on where you left off."
	case allowed && count.Waking > 0 && count.Sent == 0:
		// The hook could not carry the mail, and the ring itself says how to fetch it.
	case inRunningTurn, allowed && count.Sent > 0:
		// On some clients a blocked prompt ends the turn that it lands in.
		answer.Context = "handoff: there is no new mail, and no need to look. Carry on."
	case atLaunch && ring.blockBreaksRewind:
		answer.Notice, answer.Context = greeting, greeting+". "+nothingToDo
	case atLaunch:
		answer.Block = greeting
	case allowed && ring.blockBreaksRewind:
		answer.Notice, answer.Context = "handoff: no new mail", "handoff: this ring came late. "+nothingToDo
	default:
		a.Ring.Misses = 0
		answer.Block = "handoff: " + cmp.Or(ring.barred, "no new mail")
	}
}

// hookOutcome is what a hook means beyond the agent's own record.
type hookOutcome struct {
	humanPrompt  bool // a person has prompted the agent, which counts as progress in its scope
	sessionEnded bool
}

// applyHook moves the agent's state as the event says. hasWords says that the hook's answer has text for the model.
func applyHook(a *team.Agent, e client.Event, hasWords bool, now time.Time) hookOutcome {
	switch e.Kind {
	case client.Started:
		a.Held, a.Ring.Misses, a.Ring.Unheard, a.Ring.Timeout = "", 0, 0, 0
		if !e.Compacted {
			a.Turn.Running, a.Turn.Ended, a.Turn.LastWords = false, now, ""
			a.SetState(restingState(a), now)
		}
	case client.Prompted:
		applyPrompt(a, e, hasWords, now)
		return hookOutcome{humanPrompt: e.Human}
	case client.ToolsDone:
		runTurn(a, e.Turn, now)
	case client.Stopping:
		a.Limit, a.Held = team.Limit{}, ""
		if hasWords {
			a.Turn.Stops++
			runTurn(a, e.Turn, now)
		} else {
			forgetUsedRing(a, e)
			endTurn(a, now)
			a.Turn.LastWords = lastWords(e.LastText)
		}
	case client.Failed:
		failTurn(a, e.Limited, now)
	case client.Interrupted:
		interruptTurn(a, now)
	case client.Asked:
		a.SetState(team.Blocked, now)
	case client.Ended:
		// /clear fires this hook too, so it counts only where no process can tell.
		return hookOutcome{sessionEnded: a.Process.PID == 0}
	}
	return hookOutcome{}
}

// forgetUsedRing spares the courier a look at the input. Only a turn that is cut short puts its prompt back there.
func forgetUsedRing(a *team.Agent, stop client.Event) {
	typedSince := a.Ring.TypedAt.After(a.Turn.Began)
	if stop.Completed && a.Turn.ByTypedRing && !typedSince {
		a.Ring.Typed = ""
	}
}

// lastWords returns the end of a model's reply, since that is where it asks its question.
func lastWords(reply string) string {
	// The part that is searched for secrets is long enough to hold the beginning of any private key that ends in the part that is kept.
	const searched, kept = 8 << 10, 400
	reply = strings.ToValidUTF8(reply[max(0, len(reply)-searched):], "")
	words := []rune(strings.Join(strings.Fields(redact.Text(plain.Text(reply))), " "))
	if len(words) > kept {
		return "…" + string(words[len(words)-kept:])
	}
	return string(words)
}

func applyPrompt(a *team.Agent, e client.Event, hasWords bool, now time.Time) {
	joinsRunningTurn := a.Turn.Running && e.Turn == a.Turn.ID
	if !joinsRunningTurn {
		a.Turn.Stops = 0
	}
	a.Turn.Began, a.Limit.At = now, time.Time{}
	a.Turn.ByTypedRing = e.Ring == client.ByKeys && strings.TrimSpace(e.Prompt) == a.Ring.Typed
	runTurn(a, e.Turn, now)
	if e.Human {
		a.Ring.Misses = 0
	}
	if e.Human && !hasWords {
		a.Cause = "" // What the agent sends from now on begins a new chain.
	}
}

// roomIn returns how many more bytes a hook's answer can take, as a paragraph of their own.
func roomIn(answer client.Answer) int { return mail.MaxHandover - len(answer.Context) - len("\n\n") }

// paragraphs joins the texts that are not empty with blank lines.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
