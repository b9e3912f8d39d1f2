// Package delivery gets mail to the right agent's model once and in order.
//
// A message passes through it four times. Send queues it (send.go). The courier rings an idle agent (advance.go, ring.go).
// The agent's hook hands the mail over (hook.go). The client's transcript proves that it arrived (proof.go).
//
// The decisions are pure functions in the files rules_*.go. Each takes the agent, the counts of its mailbox, one input and
// the time. It may change the agent that it is given, and it reads no file, store or clock.
//
// The other files call them in three steps. They look at processes and screens with no lock held. They load the agent,
// decide and write in one transaction (transaction.go). They print or ring only after the commit.
// Two inputs are read inside the transaction, on purpose: the transcript, so that mail is never queued again on an old
// reading of it, and the halt, so that no hook hands over a message that was queued after it.
//
// The real clients break "ring, hand over, prove" in these ways, and each has its rule:
//
//   - A hand-over that the transcript lacks after two idle seconds is repeated under the same id. That covers a hook
//     that was killed, and output that was discarded. The ring itself also tells the model to run `handoff inbox`.
//   - Mail is neither repeated nor rung for after the person's Esc or rewind, since they said stop.
//   - Esc can take a prompt of Claude Code back unseen. So no mail rides on the person's own prompt, and mail on a typed
//     ring counts only once the model has replied.
//   - Mail with no reply is queued again after /clear, compaction or a new session. Codex reports a /clear only with the
//     next prompt.
//   - After an API failure or a resume, the mail is still in the conversation, so the agent is rung without it.
//   - An agent at a usage limit is rung at the reset, or else after pauses that double. A dialog about the limit waits
//     for the person.
//   - If another hook blocks the prompt, rings back off, and after three the mail shows as held.
//   - A ring that lands in a running Codex turn, or is merged with the person's prompt, is let through. Blocking it
//     would end the turn or swallow their words.
//   - An ask that outlives its turn, waits long in Codex or would overtake earlier mail ends early, and its answer comes
//     as mail. The model may no longer be reading that command.
//   - An agent has one unproved hand-over at a time, so parallel tool calls keep the order.
//   - After eight hand-overs at the end of a turn, the turn ends and the agent is rung, since Claude Code would make no
//     request for a ninth.
package delivery
