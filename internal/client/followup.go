package client

import "strings"

// followUpLead marks our words where a client hands them to its model, and to its prompt hook, as if a person wrote them.
const followUpLead = "handoff, before this turn ends:\n\n"

// FollowUp is the Answer that makes such a client's turn go on with a's Context.
func (a Answer) FollowUp() Answer { return Answer{Block: followUpLead + a.Context, Notice: a.Notice} }

// IsFollowUp reports whether a prompt was made by FollowUp.
func IsFollowUp(prompt string) bool { return strings.HasPrefix(prompt, followUpLead) }
