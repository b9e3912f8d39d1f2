package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

// Launch is a client that is ready to be started as an agent.
type Launch struct {
	team.Key
	Home    home.Home
	Client  string
	Session client.Session
	Path    string
	Argv    []string
	Env     proc.Env
	Notes   []string
	Force   bool // take the name even from a live agent
	// Succeeds is the document of a succession: the name stays with its holder until this client's first hook.
	Succeeds string
	Prompted bool // the client is given a first prompt
	// HooksOff is why the client will run none of our hooks, if its settings tell.
	HooksOff *client.HooksOff

	before   *team.Agent   // who had the name until now, if anybody
	pane     terminal.Pane // the one that was opened for it, which needs no proof
	shellEnv proc.Env      // the person's part of Env
}

// Check refuses a member that could not be started. It writes nothing.
func Check(o *delivery.Service, settings *config.Config, scope string, m Member) (Launch, error) {
	if m.Env == nil {
		m.Env = fresh()
	}
	m, err := withSecrets(m)
	if err != nil {
		return Launch{}, err
	}
	c, session, err := resolve(o.Home, settings, m)
	if err != nil {
		return Launch{}, err
	}
	if info, err := os.Stat(m.Dir); err != nil || !info.IsDir() {
		return Launch{}, fault.Refuse("%s's directory %s does not exist", m.Name, m.Dir).
			WithHint("bring it back (a lane, with `handoff lane add NAME`), start afresh in another with `handoff start %s=%s`, or forget it with `handoff remove %[1]s`", m.Name, m.Client)
	}
	self, err := proc.Self()
	if err != nil {
		return Launch{}, err
	}
	var variables proc.Env
	session.Program, variables = liftVariables(session.Program)
	shellEnv := finding(locating(m, c.Traits()).With(variables...), self)
	env := shellEnv.With(o.Home.Env()...).With("HANDOFF_SCOPE="+scope, home.SpoolVar+"="+o.Home.Spool(scope, m.Name), "PWD="+m.Dir)
	program := session.Program[0]
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(m.Dir, program)
	}
	path, err := env.Find(program)
	if err != nil {
		return Launch{}, fault.Refuse("cannot start %s: the program %s is not on PATH, or not executable", m.Name, session.Program[0]).
			WithHint("%s, or set agents.%s.command in ~/.handoffrc", cmp.Or(c.Traits().Install, "install it"), m.Client)
	}
	session.Env, session.Files = c.Traits().FilterEnv(env), o.Home.AgentFiles(scope, m.Name)
	inMode := client.InMode(c, session)
	return Launch{Key: team.Key{Scope: scope, Name: m.Name}, Home: o.Home, Client: c.Traits().Name, Session: session, Path: path, Env: env,
		Argv: slices.Concat(inMode.Program, inMode.Args), shellEnv: shellEnv}, nil
}

// Prepare is Check, and also writes what the client is given at launch. The user's own settings stay as they are.
func Prepare(o *delivery.Service, settings *config.Config, scope string, m Member) (Launch, error) {
	l, err := Check(o, settings, scope, m)
	if err != nil {
		return l, err
	}
	self, err := proc.Self()
	if err = cmp.Or(err, os.MkdirAll(l.Session.Files, 0o700), os.MkdirAll(l.Env.Get(home.SpoolVar), 0o700)); err != nil {
		return l, err
	}
	c := clients.Named(l.Client)
	inMode := client.InMode(c, l.Session)
	command, err := c.Launch(client.Launch{Session: inMode, Scope: scope, Agent: m.Name, Home: o.Home, Config: settings, Handoff: self,
		Spool: l.Env.Get(home.SpoolVar), Resume: m.Resume, Prompt: m.Prompt})
	l.Argv, l.Env, l.Notes = slices.Concat(inMode.Program, command.Args), l.Env.With(command.Env...), command.Notes
	l.Prompted = m.Prompt != ""
	whole := l.Session
	whole.Env = l.Env
	if l.HooksOff = client.HooksOffIn(clients.Named(l.Client), whole); l.HooksOff.SwitchedOff() {
		l.Notes = append(l.Notes, delivery.HooksOffText(l.HooksOff))
	}
	return l, err
}

// Exec enrols this process as the agent and turns it into the client, so the client's pid is known before its first hook.
// It returns only on failure.
func (l Launch) Exec(ctx context.Context, o *delivery.Service) error {
	me, _ := proc.Get(os.Getpid())
	pane := l.pane
	if pane.ID == "" {
		pane = provedPane(ctx, me)
	}
	err := o.DB.Write(func(tx store.Q) error {
		e := delivery.Enrolment{Key: l.Key, Client: l.Client, Session: l.storedSession(), Process: me.ID, Launcher: me.ID, Pane: pane,
			State: team.Starting, Prompted: l.Prompted}
		if l.Succeeds != "" {
			return delivery.ExpectSuccessor(tx, l.Succeeds, e)
		}
		if _, err := CheckNameFree(tx, l.Scope, l.Name, l.Force); err != nil {
			return err
		}
		_, err := o.Enrol(tx, e)
		return err
	})
	if err = cmp.Or(err, os.Chdir(l.Session.Dir)); err != nil {
		return err
	}
	if err := cmp.Or(daemon.Ensure(o.Home), o.DB.Close()); err != nil {
		return err
	}
	return fault.Refuse("cannot start %s: %w", l.Path, proc.Exec(l.Path, l.Argv, l.Env)).WithHint("check that it runs by itself")
}

// CheckNameFree refuses to take a live agent's name without force, and returns the name as it is stored.
// A name that start has only reserved is vacant.
func CheckNameFree(q store.Q, scope, name string, force bool) (string, error) {
	a, err := team.Get(q, scope, name)
	if err != nil || a == nil {
		return name, err
	}
	if force || !a.Alive(time.Now()) || reserved(a) {
		return a.Name, nil
	}
	return "", fault.Refuse("%s is a live agent in scope %s", a.Name, a.Scope).WithHint("choose another name; or take this one and its mail, by giving --force to `run` or `claim`")
}

func reserved(a *team.Agent) bool { return a.Process.PID == 0 && a.State == team.Starting }

// provedPane returns the pane that the environment names if the process really runs in it, else none.
func provedPane(ctx context.Context, p proc.Info) terminal.Pane {
	pane := terminals.Here(os.Environ())
	if term := terminals.Of(pane, os.Environ()); term != nil {
		if view, err := term.Look(ctx, pane); err == nil && p.On(view.TTY) {
			return pane
		}
	}
	return terminal.Pane{}
}

// Save saves the launch for `handoff launch` to take up in a new pane. Of the environment it holds only what we added:
// the person's may have secrets, and reaches the pane through a pipe.
func (l Launch) Save() (string, error) {
	l.Session, l.Argv = l.storedSession(), hideSecrets(l.Env, l.Argv...)
	l.Env = slices.DeleteFunc(slices.Clone(l.Env), func(variable string) bool { return slices.Contains(l.shellEnv, variable) })
	data, err := json.Marshal(l)
	path := filepath.Join(l.Session.Files, "launch-"+mail.NewID()+".json")
	return path, cmp.Or(err, os.WriteFile(path, data, 0o600)) // it is of no use after a crash, so the disk is not waited for
}

// TakeSavedLaunch reads and removes a ticket. The rest of the environment is this pane's.
func TakeSavedLaunch(path string) (l Launch, err error) {
	data, err := files.Read(path, files.MaxText)
	if err == nil && (json.Unmarshal(data, &l) != nil || l.Session.Files != filepath.Dir(path) || l.Path == "") {
		return l, fault.Refuse("%s is no launch of handoff's", path).WithHint("start an agent with `handoff start` or `handoff run`")
	}
	if err == nil {
		err = os.Remove(path)
	}
	if err != nil {
		return l, fault.Refuse("this launch is used up: %w", err).WithHint("run `handoff start` again")
	}
	l.Env = proc.Env(os.Environ()).With(l.Env...)
	l.pane = terminals.Here(os.Environ())
	l.Argv, err = fillSecrets(l.Env, l.Argv...)
	return l, err
}
