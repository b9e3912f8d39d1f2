package op

import (
	"handoff/internal/core/delivery"
	"handoff/internal/work/workspace"
)

func bridgeRows() []Row {
	return []Row{Addressee, Mailbox}
}

// Addressee returns the address of the agent in a pane.
var Addressee = Op[workspace.Target, string]{
	Name: "addressee", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: workspace.Addressee,
}

// Mailbox is Inbox for a name that need not be an agent's.
var Mailbox = Op[delivery.FetchOptions, delivery.FetchResult]{
	Name: "mailbox", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: workspace.Mailbox,
}
