package op

import (
	"handoff/internal/work/relay"
)

func relayRows() []Row {
	return []Row{RelayStatus, RelayProblem}
}

// RelayStatus reports on the link to other machines.
var RelayStatus = Op[None, relay.Status]{
	Name: "relay-status", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: relay.ReadStatus,
}

// RelayProblem says why the relay is not connected, or returns "".
var RelayProblem = Op[None, string]{
	Name: "relay-trouble", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: relay.ConnectionError,
}
