package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/work/workspace"
)

// statusReport is the JSON of `handoff status`.
type statusReport struct {
	delivery.Status
	Relay string         `json:"relay_problem"`
	Brief *sessionStatus `json:"brief"`
}

func statusCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the agents, what waits for them, and the changes since init",
		Example: "  handoff status --json",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !files.Exists(*dir) {
			return fault.Refuse("there is no directory %s", plain.Line(*dir, 200)).WithHint("give --dir a directory of the project")
		}
		report, err := teamStatus(cmd.Context(), a.at(*dir))
		if err != nil {
			return err
		}
		if report.Brief, err = briefStatus(cmd.Context(), a.here()); err != nil {
			if len(report.Agents) == 0 {
				return err
			}
			a.remark("The changes since init cannot be counted: %s", plain.Text(err.Error()))
		}
		if *asJSON {
			return a.printJSON(report)
		}
		return a.printStatus(report)
	}
	return scoped(a, cmd)
}

// teamStatus fills in the team's part of the report. Someone who uses only briefs gets no store and no courier from it.
func teamStatus(ctx context.Context, e *op.Entry) (statusReport, error) {
	if !e.HasTeams() {
		report := statusReport{Status: delivery.EmptyStatus()}
		// This fails only where no gate could run.
		if untrusted, _ := op.Run(ctx, e, op.UntrustedCommand, op.None{}); untrusted != "" {
			report.Untrusted = []string{untrusted}
		}
		return report, nil
	}
	status, err := op.Run(ctx, e, op.Status, op.None{})
	if err != nil {
		return statusReport{}, err
	}
	relay, _ := op.Run(ctx, e, op.RelayProblem, op.None{}) // The team is shown even if the relay cannot be asked.
	return statusReport{Status: status, Relay: relay}, nil
}

func (a *app) printStatus(report statusReport) error {
	if report.Relay != "" {
		a.print("The relay is not connected: %s.", plain.Line(report.Relay, 300))
	}
	if err := a.printTeam(report.Status); err != nil {
		return err
	}
	if report.Brief != nil {
		a.print("\n%s", report.Brief.text())
	} else if len(report.Agents) == 0 {
		a.print("No active handoff session for briefs. `handoff export` needs none; `handoff init` begins one.")
	}
	return nil
}

func (a *app) printTeam(s delivery.Status) error {
	if !s.Armed {
		a.print("handoff is off: mail is kept until `handoff on`.")
	}
	for _, scope := range slices.Sorted(maps.Keys(s.Halts)) {
		a.print("Team %s is HALTED until `handoff resume`: %s", scope, plain.Line(s.Halts[scope], 300))
	}
	if s.Unread > 0 {
		a.print("Unread mail for user: %d (`handoff inbox`).", s.Unread)
	}
	a.printWaits(s)
	if len(s.Agents) == 0 {
		a.print("No agents in %s. Start some with `handoff start impl=claude audit=codex`.", cmp.Or(s.Scope, "any team"))
		return nil
	}
	if s.Scope != "" {
		a.print("Team %s; you are %s.", s.Scope, s.You)
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "AGENT\tCLIENT\tSTATE\tFOR\tPANE\tLANE\tISSUE\tCONTEXT\tUNREAD\tOWES")
	var notes []string
	for _, agent := range s.Agents {
		if s.Scope == "" {
			agent.Name = agent.Scope + "/" + agent.Name
		}
		fmt.Fprintln(table, strings.Join(statusCells(agent), "\t"))
		notes = append(notes, statusNotes(s, agent)...)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, note := range notes {
		a.print("%s", note)
	}
	return nil
}

// statusCells returns an agent's row of the table, in the order of its heading.
func statusCells(agent delivery.AgentStatus) []string {
	state := plain.Line(string(agent.State), 10)
	if agent.Job {
		state += " (a job runs)"
	}
	issue := "-"
	if agent.Issue != "" {
		issue = "#" + plain.Line(agent.Issue, 12)
	}
	contextUse := "-"
	if agent.Context != nil {
		contextUse = fmt.Sprintf("%d%%", *agent.Context)
	}
	unread := fmt.Sprint(agent.Unread)
	if agent.Stale > 0 {
		unread += fmt.Sprintf(" (%d stale)", agent.Stale)
	}
	return []string{
		plain.Line(agent.Name, 200), cmp.Or(plain.Line(agent.Client, 30), "-"), state, plain.Age(time.Since(agent.Since.Time)),
		cmp.Or(agent.Pane, "-"), plain.Line(agent.Lane, 64), issue, contextUse, unread, fmt.Sprint(agent.Owes),
	}
}

// statusNotes says why an agent's mail is held and what stalls it. It repeats nothing that the report says elsewhere.
func statusNotes(s delivery.Status, agent delivery.AgentStatus) []string {
	switchedOff := !s.Armed || s.Halts[agent.Scope] != ""
	heldByASwitch := switchedOff && mail.Host(agent.Name) == ""
	var notes []string
	told := ""
	if agent.Held != "" && !heldByASwitch {
		notes = append(notes, "Mail for "+agent.Name+" is held: "+plain.Text(agent.Held)+".")
		told = agent.Held
	}
	if !strings.Contains(told, agent.Stall) {
		notes = append(notes, agent.Name+": "+plain.Text(agent.Stall)+".")
	}
	return notes
}

// printWaits names what the team waits for that no agent's row shows.
func (a *app) printWaits(s delivery.Status) {
	const mostAsked = 10
	for _, r := range s.Asked[:min(len(s.Asked), mostAsked)] {
		answer := "handoff reply " + r.ID + " TEXT"
		if r.Type == mail.TypeChanges || r.Type == mail.TypeApproval {
			answer = "handoff handback"
		}
		a.print("The user owes %s an answer to %s %s: %q (`%s`).", plain.Line(r.From, 200), plain.Line(r.Type, 20), r.ID, r.Summary, answer)
	}
	if more := len(s.Asked) - mostAsked; more > 0 {
		a.print("The user owes %d more (`handoff log`).", more)
	}
	for _, untrusted := range s.Untrusted {
		a.print("%s.", workspace.UntrustedNote(untrusted))
	}
	for _, trouble := range s.Runs {
		a.print("%s.", plain.Text(trouble))
	}
	for _, r := range s.Gates {
		a.print("Under way: %s. To end it now: %s", r.Describe(time.Now()), r.EndNow())
	}
}
