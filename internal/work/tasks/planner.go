package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/config"
	"handoff/internal/storage/store"
	"handoff/internal/work/taskagent"
	"handoff/internal/work/workspace"
)

// plannerName is the name of the agent that drafts a plan.
const plannerName = "planner"

const (
	// mostPlans is how many plans an agent may hand back that do not parse, and mostReminders how often it may stop without one.
	mostPlans     = 5
	mostReminders = 2
	// plannerSettles is how long the agent must be idle before it counts as having stopped.
	plannerSettles = 3 * time.Second
)

// PlanOptions say what to plan, who does it and where the plan goes.
type PlanOptions struct {
	Goal, Client string
	// Output is the absolute path of a file that does not exist. If it is empty, no file is written.
	Output string
	// Say tells the person how it goes. Ask puts a question to them, and returns "" if they do not answer here.
	Say func(line string)
	Ask func(ctx context.Context, question string) string
}

// Drafted is a plan that parses.
type Drafted struct {
	Path  string `json:"path"`
	Text  string `json:"text"`
	Tasks int    `json:"tasks"`
}

// Check refuses what would waste the agent's work.
func (o PlanOptions) Check() error {
	if strings.TrimSpace(o.Goal) == "" {
		return fault.Refuse("there is no goal to plan for").WithHint("say what you want, as in `handoff plan 'Move checkout to the new API'`")
	}
	if o.Output == "" {
		return nil
	}
	if _, err := os.Lstat(o.Output); err == nil {
		return fault.Refuse("%s exists, and a plan overwrites no file", o.Output).WithHint("name another with -o FILE")
	}
	if dir := filepath.Dir(o.Output); !proc.CanWrite(dir) {
		return fault.Refuse("the folder %s does not exist, or cannot be written", dir).WithHint("name another file with -o FILE")
	}
	return nil
}

// planning is one agent's work on a plan.
type planning struct {
	request   *delivery.Request
	opts      PlanOptions
	name      string
	reminders int
	said      string // This is the last question that the person was shown.
}

// DraftPlan has a read-only agent explore the project and write a plan. It starts no task.
func DraftPlan(ctx context.Context, r *delivery.Request, opts PlanOptions) (drafted Drafted, err error) {
	p := &planning{request: r, opts: opts}
	launch, err := p.prepare()
	if err != nil {
		return Drafted{}, err
	}
	if err := workspace.OpenWindow(ctx, r, launch); err != nil {
		return Drafted{}, err
	}
	defer func() {
		if endErr := p.end(context.WithoutCancel(ctx)); endErr != nil {
			opts.Say(fmt.Sprintf("The agent could not be ended: %v. Run `handoff remove %s`.", endErr, p.name))
		}
	}()
	opts.Say(fmt.Sprintf("%s is reading the project. Watch it with `handoff attach %s`.", launch.Client, p.name))
	if err := p.send(planRequest(opts.Goal)); err != nil {
		return Drafted{}, err
	}
	if drafted, err = p.await(ctx); err != nil || opts.Output == "" {
		return drafted, err
	}
	drafted.Path, err = writeNew(opts.Output, drafted.Text)
	return drafted, err
}

func (p *planning) prepare() (launch workspace.Launch, err error) {
	r := p.request
	root, err := projectRoot(r)
	if err != nil {
		return launch, err
	}
	settings, err := config.Load(r.Home, root)
	if err != nil {
		return launch, err
	}
	spec := p.opts.Client
	if spec == "" {
		choices := slices.Concat(settings.Tasks.Client, installedClients(r, settings, root))
		if len(choices) == 0 {
			return launch, refuseNoClient()
		}
		spec = choices[0]
	}
	if reason := r.StopReason(r.Scope); reason != "" {
		return launch, fault.Refuse("the agent could not be given its goal: %s", reason).WithHint("see `handoff status`")
	}
	obstacles, err := taskagent.Preflight(r, root, taskagent.InRepository, []string{spec})
	if err != nil {
		return launch, err
	}
	for _, o := range obstacles {
		p.opts.Say(o.String())
	}
	if _, err := workspace.EnsureScope(r, root); err != nil {
		return launch, err
	}
	if p.name, err = freePlannerName(r); err != nil {
		return launch, err
	}
	if err := forgetPlans(r.Home, r.Scope, p.name); err != nil {
		return launch, fmt.Errorf("remove the plans of an earlier %s: %w", p.name, err)
	}
	m, err := memberOf(r, root, spec)
	if err != nil {
		return launch, err
	}
	m.Name, m.AcceptMail = p.name, true
	m.Duty = client.Duty{Task: taskagent.Planning, Unattended: true, ReadOnly: true}
	return workspace.Prepare(r.Service, settings, r.Scope, m)
}

func freePlannerName(r *delivery.Request) (string, error) {
	for n, name := 2, plannerName; ; n, name = n+1, fmt.Sprintf("%s-%d", plannerName, n) {
		a, err := team.Get(r.DB, r.Scope, name)
		if err != nil || a == nil {
			return name, err
		}
	}
}

// send writes to the agent. It is a notice, so it is owed no reply, and nobody is told that none has come.
func (p *planning) send(text string) error {
	m := &mail.Message{Scope: p.request.Scope, From: team.System, To: p.name, Type: mail.TypeNotice, Ref: "plan", Hops: 1, Body: text}
	return p.request.DB.Write(func(tx store.Q) error {
		_, err := mail.Add(tx, m)
		return err
	})
}

// await returns the first plan that parses.
func (p *planning) await(ctx context.Context) (Drafted, error) {
	r := p.request
	changes := watch.On(ctx, r.Home.Events())
	for {
		// The agent is looked at first, so that a plan is not missed that it handed back just before it stopped.
		session, err := taskagent.ObservePlanner(ctx, r, p.name)
		if err != nil {
			return Drafted{}, err
		}
		text, found, err := readLastPlan(r.Home, r.Scope, p.name)
		if err != nil {
			return Drafted{}, err
		}
		if found {
			return p.accept(text)
		}
		if err := p.attend(ctx, session); err != nil {
			return Drafted{}, err
		}
		if err := changes.Sleep(ctx, time.Second); err != nil {
			return Drafted{}, err
		}
	}
}

func (p *planning) accept(text string) (Drafted, error) {
	tasks, err := checkDrafted(p.request, text)
	if err != nil {
		return Drafted{}, fault.Refuse("%s handed back %d plans that could not be read; in the last, %w", p.name, mostPlans, err).
			WithHint("try again, or with another --client")
	}
	return Drafted{Text: text, Tasks: tasks}, nil
}

// attend passes on the agent's questions, and reminds it if it has stopped.
func (p *planning) attend(ctx context.Context, session task.Session) error {
	switch session.Activity {
	case task.Gone:
		return fault.Refuse("%s", strings.TrimSuffix(p.name+" ended without a plan: "+session.Detail, ": ")).
			WithHint("see that the client runs by itself, or try another --client")
	case task.Limited:
		return fault.Refuse("%s is at its usage limit", p.name).WithHint("try again after the reset, or with another --client")
	case task.Asking:
		return p.passOnQuestion(ctx, session)
	case task.Idle:
		return p.remind(session)
	}
	return nil
}

func (p *planning) passOnQuestion(ctx context.Context, session task.Session) error {
	line := fmt.Sprintf("%s asks: %s\n  %s", p.name, session.Detail, cmp.Or(session.Command, "handoff attach "+p.name))
	if line == p.said {
		return nil
	}
	p.said = line
	r := p.request
	owed, err := mail.Box{Scope: r.Scope, Name: team.User}.Owed(r.DB)
	if err != nil {
		return fmt.Errorf("list the questions of %s: %w", p.name, err)
	}
	owed = slices.DeleteFunc(owed, func(m *mail.Message) bool { return !team.Same(m.From, p.name) })
	if len(owed) == 0 {
		p.opts.Say(line)
		return nil
	}
	if err := mail.LoadBodies(r.DB, owed...); err != nil {
		return err
	}
	for _, question := range owed {
		answer := p.opts.Ask(ctx, p.name+" asks: "+question.Body)
		if answer == "" {
			p.opts.Say(fmt.Sprintf("Answer with `handoff reply %s TEXT`.", question.ID))
			continue
		}
		if _, err := r.Send(ctx, delivery.Draft{ReplyTo: question.ID, Type: mail.TypeAnswer, Body: answer}); err != nil {
			return err
		}
	}
	return nil
}

func (p *planning) remind(session task.Session) error {
	if session.PersonActed || p.request.Now().Sub(session.Since) < plannerSettles {
		return nil
	}
	if p.reminders++; p.reminders > mostReminders {
		return fault.Refuse("%s", strings.TrimSuffix(p.name+" keeps stopping without a plan: "+session.Detail, ": ")).
			WithHint("say more about the goal, or try another --client")
	}
	return p.send("You have stopped without a plan. " + howToHandBack)
}

func (p *planning) end(ctx context.Context) error {
	r := p.request
	err := r.DB.Write(func(tx store.Q) error {
		unread, err := mail.Box{Scope: r.Scope, Name: p.name}.Unread(tx)
		if err != nil {
			return err
		}
		return mail.Move(tx, mail.Done, unread...)
	})
	return errors.Join(err, taskagent.EndPlanner(ctx, r, p.name), forgetPlans(r.Home, r.Scope, p.name))
}

// writeNew writes a file that does not exist. If one has appeared at the path meanwhile, it takes the next free name.
func writeNew(path, text string) (string, error) {
	extension := filepath.Ext(path)
	for n, name := 2, path; ; n, name = n+1, fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), n, extension) {
		claimed, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			err = errors.Join(claimed.Close(), files.Write(name, []byte(text), 0o644))
		}
		if err != nil {
			return "", fault.Refuse("cannot write the plan to %s: %w", name, err).WithHint("save it yourself:\n\n%s", text)
		}
		return name, nil
	}
}
