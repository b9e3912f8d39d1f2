package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
)

func statusCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the agents, what waits for them, and the changes since init",
		Example: "  handoff status --json",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	dir := cmd.Flags().StringP("dir", "d", ".", "a `directory` of the project")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !files.Exists(*dir) {
			return fault.Refuse("there is no directory %s", plain.Line(*dir, 200)).WithHint("give --dir a directory of the project")
		}
		var report struct {
			delivery.Status
			Relay string         `json:"relay_problem"`
			Brief *sessionStatus `json:"brief"`
		}
		report.Status = delivery.EmptyStatus()
		// Someone who uses only briefs gets no store and no courier from this.
		if h, err := teamHome(); err == nil && (files.Exists(h.Store()) || sandbox() != "") {
			if sandbox() == "" {
				if _, err := a.desk(*dir); err != nil {
					return err
				}
				a.ensureCourier(h)
			}
			if report.Status, err = op.Run(cmd.Context(), a.here(), op.Status, struct{}{}); err != nil {
				return err
			}
			report.Relay, _ = op.Run(cmd.Context(), a.here(), op.RelayProblem, struct{}{}) // the team is shown all the same
		} else if err == nil {
			if _, untrusted := lane.UntrustedCommand(h, *dir); untrusted != "" {
				report.Untrusted = []string{untrusted}
			}
		}
		var err error
		if report.Brief, err = briefStatus(cmd.Context(), a.at(*dir)); err != nil {
			if len(report.Agents) == 0 {
				return err
			}
			a.remark("The changes since init cannot be counted: %s", plain.Text(err.Error()))
		}
		if *asJSON {
			return a.printJSON(report)
		}
		if report.Relay != "" {
			a.print("The relay is not connected: %s.", plain.Line(report.Relay, 300))
		}
		err = a.printTeam(report.Status)
		if report.Brief != nil {
			a.print("\n%s", report.Brief.text())
		} else if len(report.Agents) == 0 {
			a.print("No active handoff session. `handoff export` needs none; `handoff init` starts one, from which briefs then count.")
		}
		return err
	}
	return scoped(a, cmd)
}

func (a *app) printTeam(s delivery.Status) error {
	if !s.Armed {
		a.print("handoff is off: mail is kept until `handoff on`.")
	}
	for _, scope := range slices.Sorted(maps.Keys(s.Halts)) {
		a.print("Scope %s is HALTED until `handoff resume`: %s", scope, plain.Line(s.Halts[scope], 300))
	}
	if s.Unread > 0 {
		a.print("Unread mail for user: %d (`handoff inbox`).", s.Unread)
	}
	a.printWaits(s)
	if len(s.Agents) == 0 {
		a.print("No agents in %s. Start some with `handoff start impl=claude audit=codex`.", cmp.Or(s.Scope, "any scope"))
		return nil
	}
	if s.Scope != "" {
		a.print("Scope %s; you are %s.", s.Scope, s.You)
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "AGENT\tCLIENT\tSTATE\tFOR\tPANE\tLANE\tISSUE\tCONTEXT\tUNREAD\tOWES")
	var held []string
	for _, agent := range s.Agents {
		if s.Scope == "" {
			agent.Name = agent.Scope + "/" + agent.Name
		}
		issue, context, unread := "-", "-", fmt.Sprint(agent.Unread)
		if agent.Issue != "" {
			issue = "#" + plain.Line(agent.Issue, 12)
		}
		if agent.Context != nil {
			context = fmt.Sprintf("%d%%", *agent.Context)
		}
		state := plain.Line(string(agent.State), 10)
		if agent.Job {
			state += " (a job runs)"
		}
		if agent.Stale > 0 {
			unread += fmt.Sprintf(" (%d stale)", agent.Stale)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%d\n", plain.Line(agent.Name, 200), cmp.Or(plain.Line(agent.Client, 30), "-"), state,
			plain.Age(time.Since(agent.Since.Time)), cmp.Or(agent.Pane, "-"), plain.Line(agent.Lane, 64), issue, context, unread, agent.Owes)
		told := ""
		// A switch has been named above.
		if agent.Held != "" && (mail.Host(agent.Name) != "" || s.Armed && s.Halts[agent.Scope] == "") {
			held = append(held, "Mail for "+agent.Name+" is held: "+plain.Text(agent.Held)+".")
			told = agent.Held
		}
		if !strings.Contains(told, agent.Stall) {
			held = append(held, agent.Name+": "+plain.Text(agent.Stall)+".")
		}
	}
	err := table.Flush()
	for _, line := range held {
		a.print("%s", line)
	}
	return err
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
		a.print("%s.", untrustedLine(untrusted))
	}
	for _, r := range s.Gates {
		a.print("Under way: %s. To end it now: %s", r.Describe(time.Now()), r.EndNow())
	}
}
