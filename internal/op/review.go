package op

import (
	"handoff/internal/work/fileinbox"
	"handoff/internal/work/review"
	"handoff/internal/work/taskagent"
	"handoff/internal/work/tasks"
)

func reviewRows() []Row {
	return []Row{Handback, RunGate, GateInSandbox, Verdict, LogLines}
}

// Handback hands work to its task, or else to the auditor.
var Handback = Op[review.Report, review.Result]{
	Name: "handback", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: tasks.HandBack,
}

// GateInSandbox runs the gate with only the sandbox's rights, before a hand-back from there. Its input is the caller's spool.
var GateInSandbox = Op[string, *review.Gate]{
	Name: "gate in sandbox", Who: Everyone, Needs: NeedsHome,
	Do: review.GateInSandbox,
}

// Verdict answers a hand-back.
var Verdict = Op[review.VerdictOptions, review.Result]{
	Name: "verdict", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: taskagent.Judge,
}

// LogLines waits for the file inbox's log lines after the given one.
var LogLines = Op[int64, []fileinbox.Line]{
	Name: "log lines", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: fileinbox.Follow,
}
