package mail

// The types of the review loop's mail.
const (
	TypeHandback = "handback"
	TypeChanges  = "changes"
	TypeApproval = "approval"
)
