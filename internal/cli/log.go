package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/mail"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/overview"
)

// defaultLogLength is how many entries `handoff log` lists unless it is told otherwise.
const defaultLogLength = 50

// logFlags are the flags of `handoff log`.
type logFlags struct {
	follow, asJSON, events    bool
	last                      int
	agent, task, since, until string
	types                     []string
}

func logCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log",
		Short: "List the mail and what happened to tasks, oldest first",
		Long: `List the team's mail and the events of its tasks, or with no team those of all. Filters narrow each other.
With --follow and no filter, the lines of the file inbox and the switches come too.
With --json, events come only with --events or a filter. With --follow and --json, each change is one object on a line.

--agent picks an agent's mail and the events of its tasks. --task picks a task's events, the mail of its agents, and mail
whose --ref names it. With --since, every entry is shown and not only the last 50.`,
		Example: `  handoff log --follow
  handoff log --agent impl --since 2h
  handoff log --task coupon-form
  handoff log --type stuck,question --since yesterday --json`,
		Args: cobra.NoArgs,
	}
	var f logFlags
	cmd.Flags().StringVar(&f.agent, "agent", "", "only the mail and the tasks of the agent with this `name`")
	cmd.Flags().StringVar(&f.task, "task", "", "only the events and the mail of the task with this key or `id`")
	cmd.Flags().StringSliceVar(&f.types, "type", nil, "only these `types` of mail or event, such as question, stuck or done")
	cmd.Flags().StringVar(&f.since, "since", "", "only from "+plain.SinceHelp)
	cmd.Flags().StringVar(&f.until, "until", "", "only before this `time`, written as for --since")
	cmd.Flags().BoolVar(&f.events, "events", false, "list the events of tasks too (default: yes, but for --json with no filter)")
	cmd.Flags().BoolVarP(&f.follow, "follow", "f", false, "go on to print each new entry and change of state")
	cmd.Flags().IntVarP(&f.last, "last", "n", defaultLogLength, "only the last `N` entries; 0, the default with --json or --since, is all")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
	_ = cmd.RegisterFlagCompletionFunc("type", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return overview.LogTypes(), cobra.ShellCompDirectiveNoFileComp
	})
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := f.options(cmd)
		if err != nil {
			return err
		}
		got, err := op.Run(cmd.Context(), a.here(), op.Log, options)
		switch {
		case err != nil:
			return err
		case f.follow:
			return a.followLog(cmd.Context(), f, options, got)
		case f.asJSON:
			return a.printJSON(logEntries(got))
		}
		a.printLog(got, map[string]bool{})
		if isEmpty := len(got.Messages)+len(got.Events) == 0; isEmpty && f.filters() {
			a.remark("Nothing in the log fits.")
		} else if isEmpty {
			a.remark("No mail yet.")
		}
		return nil
	}
	return cmd
}

func (f logFlags) filters() bool { return f.agent+f.task+f.since+f.until != "" || len(f.types) > 0 }

func (f logFlags) options(cmd *cobra.Command) (overview.LogOptions, error) {
	options := overview.LogOptions{Limit: f.last, Agent: f.agent, Task: f.task, Events: f.events}
	for _, name := range f.types {
		options.Types = append(options.Types, strings.ToLower(strings.Join(strings.Fields(name), "-")))
	}
	var err error
	if options.Since, err = plain.ParseSince(f.since, time.Now()); err != nil {
		return options, err
	}
	if options.Until, err = plain.ParseSince(f.until, time.Now()); err != nil {
		return options, err
	}
	// A script that reads plain --json expects nothing but messages.
	if !cmd.Flags().Changed("events") {
		options.Events = !f.asJSON || f.filters()
	}
	dumpsAll := f.asJSON && !f.follow
	if !cmd.Flags().Changed("last") {
		if dumpsAll || f.since != "" {
			options.Limit = 0
		}
	}
	if options.Limit <= 0 {
		options.Limit = -1
	}
	return options, nil
}

// logEntries returns the messages and the events as one list.
func logEntries(got overview.LogResult) []any {
	entries := []any{}
	got.InOrder(func(m *mail.Message) { entries = append(entries, m) }, func(e overview.LogEvent) { entries = append(entries, e) })
	return entries
}

// printLog prints entries as text. shown has the ids of the messages that were printed before, and gains the new ones.
func (a *app) printLog(got overview.LogResult, shown map[string]bool) {
	withScope := got.Scope == ""
	got.InOrder(func(m *mail.Message) {
		a.printLogLine(m, withScope, shown[m.ID])
		shown[m.ID] = true
	}, func(e overview.LogEvent) { a.printLogEvent(e, withScope) })
}

// followLog prints the entries that it is given, and then each change until ctx ends.
func (a *app) followLog(ctx context.Context, f logFlags, options overview.LogOptions, got overview.LogResult) error {
	if !f.asJSON && !f.filters() {
		go a.followLines(ctx)
	}
	shown := map[string]bool{}
	for {
		if !f.asJSON {
			a.printLog(got, shown)
		} else if err := a.printJSONLines(logEntries(got)); err != nil {
			return err
		}
		options.Follow, options.Rev, options.LastEvent = true, got.Rev, got.LastEvent
		var err error
		got, err = op.Run(ctx, a.here(), op.Log, options)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (a *app) printJSONLines(entries []any) error {
	for _, entry := range entries {
		if err := writeJSON(a.out, entry, ""); err != nil {
			return err
		}
	}
	return nil
}

// followLines prints the file inbox's lines until ctx ends. If the store fails, the mail's own loop says so.
func (a *app) followLines(ctx context.Context) {
	for last := int64(0); ctx.Err() == nil; {
		lines, err := op.Run(ctx, a.here(), op.LogLines, last)
		if err != nil {
			return
		}
		for _, line := range lines {
			a.print("%s", line.Text)
			last = line.N
		}
	}
}

// printLogLine prints a message with the start of its text or, if it was shown before, its new state alone.
func (a *app) printLogLine(m *mail.Message, withScope, again bool) {
	to := m.To
	if withScope {
		to = m.Scope + "/" + to
	}
	if again {
		a.print("%s  %s  %s", time.Now().Format(time.TimeOnly), m.ID, standing(m))
		return
	}
	a.print("%s  %s  %s → %s  %s, %s\n    %s",
		plain.Clock(m.Created.Time), m.ID, m.From, to, m.Type, standing(m), m.Gist(100))
}

func (a *app) printLogEvent(e overview.LogEvent, withScope bool) {
	subject := "the run"
	if e.Task != "" {
		subject = "task " + plain.Line(e.Key, 64)
	}
	if withScope {
		subject += " in " + e.Scope
	}
	line := plain.Clock(e.Created.Time) + "  " + subject + "  " + e.Type
	if body := plain.Line(e.Body, 100); body != "" {
		line += "\n    " + body
	}
	a.print("%s", line)
}
