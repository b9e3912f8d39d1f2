package op

import (
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/work/relay"
)

func relayRows() []Row {
	return []Row{RelayInit, RelayJoin, RelayShare, RelayLeave, RelayAwait, RelayStatus, RelayProblem}
}

// RelayInit writes the config and the keys of a server.
var RelayInit = Op[relay.InitOptions, relay.InitResult]{
	Name: "relay init", Who: Everyone,
	Do: relay.InitServer,
}

// RelayJoin connects this host to a server.
var RelayJoin = Op[team.Server, relay.JoinResult]{
	Name: "relay join", Who: People, Refusal: refuseRelayChange, Needs: NeedsTeam,
	Do: relay.Join,
}

// RelayShare opens a scope to other hosts, or closes it.
var RelayShare = Op[relay.ShareOptions, string]{
	Name: "relay share", Who: People, Refusal: refuseRelayChange, Needs: NeedsTeam,
	Do: relay.Share,
}

// RelayLeave disconnects this host.
var RelayLeave = Op[None, team.Server]{
	Name: "relay leave", Who: People, Refusal: refuseRelayChange, Needs: NeedsTeam,
	Do: relay.Leave,
}

// RelayAwait starts the courier, and waits a moment for it to connect.
var RelayAwait = Op[None, None]{
	Name: "relay await", Who: Everyone, Needs: NeedsCourier,
	Do: relay.AwaitLink,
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

func refuseRelayChange() error {
	return fault.Refuse("only the user decides which machines may steer this team").WithHint("ask them to run this in a terminal of their own")
}
