package op

import (
	"handoff/internal/core/delivery"
	"handoff/internal/work/panemail"
)

func paneMailRows() []Row {
	return []Row{PaneSend, PaneRead, PaneCount, PaneList}
}

// PaneSend sends mail to a pane, as pane-msg names it.
var PaneSend = Op[delivery.Draft, panemail.SendResult]{
	Name: "pane send", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: panemail.Send,
}

// PaneRead fetches a pane's unread mail.
var PaneRead = Op[delivery.FetchOptions, panemail.ReadResult]{
	Name: "pane read", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: panemail.Read,
}

// PaneCount counts a pane's mail.
var PaneCount = Op[string, panemail.Mailbox]{
	Name: "pane count", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: panemail.Count,
}

// PaneList counts the mail of every pane that has had some. With true, silent mail is rung for too.
var PaneList = Op[bool, []panemail.Mailbox]{
	Name: "pane list", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: panemail.List,
}
