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
package delivery
