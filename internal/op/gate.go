package op

import "handoff/internal/work/tasklane"

// RunGate runs the gate and the check of the caller's task. Unlike other spooled rows it runs commands for a sandbox,
// but only those that the person confirmed for that task.
var RunGate = Op[None, tasklane.GateResult]{Name: "gate", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: tasklane.Gate}
