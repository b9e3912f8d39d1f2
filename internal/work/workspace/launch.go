package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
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

	previous *team.Agent   // who had the name until now, if anybody
	pane     terminal.Pane // the pane that was opened for it, which needs no proof
	shellEnv proc.Env      // the person's part of Env
}

// Check refuses a member that could not be started. It writes nothing.
func Check(svc *delivery.Service, settings *config.Config, scope string, m Member) (Launch, error) {
	m, err := withSecrets(m)
	if err != nil {
		return Launch{}, err
	}
	c, session, err := resolveClient(svc.Home, settings, m)
	if err != nil {
		return Launch{}, err
	}
	if !isDir(m.Dir) {
		return Launch{}, fault.Refuse("%s's directory %s does not exist", m.Name, m.Dir).
			WithHint("bring it back (a lane, with `handoff lane add NAME`), start afresh in another with `handoff start %s=%s`, "+
				"or forget it with `handoff remove %[1]s`", m.Name, m.Client)
	}
	self, err := proc.Self()
	if err != nil {
		return Launch{}, err
	}
	traits := c.Traits()
	program, variables := extractVariables(session.Program, m.Env.Get("HOME"))
	shellEnv := withSelfOnPath(envWithClientDirs(m, traits).With(variables...), self)
	env := shellEnv.With(svc.Home.Env()...).With("HANDOFF_SCOPE="+scope, home.SpoolVar+"="+svc.Home.Spool(scope, m.Name), "PWD="+m.Dir)
	env = env.With(lane.PortEnv(svc.Home, m.Dir)...)
	path, err := findProgram(env, m.Dir, program[0])
	if err != nil {
		return Launch{}, fault.Refuse("cannot start %s: the program %s is not on PATH, or not executable", m.Name, program[0]).
			WithHint("%s; if it is installed already, give its path as agents.%s.command in ~/.handoffrc",
				cmp.Or(traits.Install, "install it"), m.Client)
	}
	session.Program = program
	env = env.With(client.DutyEnv(c, session, scope)...)
	session.Env = traits.FilterEnv(env)
	session.Files = svc.Home.AgentFiles(scope, m.Name)
	inMode := client.InMode(c, session)
	return Launch{
		Key:      team.Key{Scope: scope, Name: m.Name},
		Home:     svc.Home,
		Client:   traits.Name,
		Session:  session,
		Path:     path,
		Argv:     slices.Concat(inMode.Program, inMode.Args),
		Env:      env,
		shellEnv: shellEnv,
	}, nil
}

// findProgram looks a name up on env's PATH. A relative path is taken from dir, where the client will run.
func findProgram(env proc.Env, dir, program string) (string, error) {
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(dir, program)
	}
	return env.Find(program)
}

// Prepare is Check, and also writes the files that the client is given at launch. The user's own settings stay as they are.
func Prepare(svc *delivery.Service, settings *config.Config, scope string, m Member) (Launch, error) {
	l, err := Check(svc, settings, scope, m)
	if err != nil {
		return Launch{}, err
	}
	self, err := proc.Self()
	if err != nil {
		return Launch{}, err
	}
	spool := l.Env.Get(home.SpoolVar)
	for _, dir := range []string{l.Session.Files, spool} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return Launch{}, fmt.Errorf("make the folders of %s: %w", m.Name, err)
		}
	}
	c := clients.Named(l.Client)
	inMode := client.InMode(c, l.Session)
	command, err := c.Launch(client.Launch{
		Session: inMode, Scope: scope, Agent: m.Name, Home: svc.Home, Config: settings,
		Handoff: self, Spool: spool, Resume: m.Resume, Prompt: m.Prompt,
	})
	if err != nil {
		return Launch{}, err
	}
	l.Argv = slices.Concat(inMode.Program, command.Args)
	l.Env = l.Env.With(command.Env...)
	l.Notes = command.Notes
	l.Prompted = m.Prompt != ""

	withFullEnv := l.Session
	withFullEnv.Env = l.Env
	l.HooksOff = client.HooksOffIn(c, withFullEnv)
	if l.HooksOff.SwitchedOff() {
		l.Notes = append(l.Notes, delivery.HooksOffText(l.HooksOff))
	}
	return l, nil
}

// Exec enrols this process as the agent and replaces it with the client, so the client's pid is known before its first hook.
// callerEnv names the pane that this process runs in. Exec returns only on failure.
func (l Launch) Exec(ctx context.Context, svc *delivery.Service, callerEnv proc.Env) error {
	l.Session = l.storedSession()
	return l.becomeClient(ctx, svc, callerEnv)
}

// becomeClient is Exec for a launch whose session holds no secrets, as that of a saved one does not.
func (l Launch) becomeClient(ctx context.Context, svc *delivery.Service, callerEnv proc.Env) error {
	self, _ := proc.Get(os.Getpid())
	pane := l.pane
	if pane.ID == "" {
		pane = verifiedPane(ctx, callerEnv, self)
	}
	if err := l.enrol(svc, self.ID, pane); err != nil {
		return err
	}
	if err := os.Chdir(l.Session.Dir); err != nil {
		return fmt.Errorf("enter the directory of %s: %w", l.Name, err)
	}
	if err := daemon.Ensure(svc.Home); err != nil {
		return err
	}
	if err := svc.DB.Close(); err != nil {
		return fmt.Errorf("close the store: %w", err)
	}
	err := proc.Exec(l.Path, l.Argv, l.Env)
	return fault.Refuse("cannot start %s: %w", l.Path, err).WithHint("check that it runs by itself")
}

func (l Launch) enrol(svc *delivery.Service, process proc.ID, pane terminal.Pane) error {
	enrolment := delivery.Enrolment{
		Key: l.Key, Client: l.Client, Session: l.Session, Process: process, Launcher: process,
		Pane: pane, State: team.Starting, Prompted: l.Prompted,
	}
	return svc.DB.Write(func(tx store.Q) error {
		if l.Succeeds != "" {
			return delivery.ExpectSuccessor(tx, l.Succeeds, enrolment)
		}
		if _, err := checkNameFree(tx, l.Key, l.Force, svc.Now()); err != nil {
			return err
		}
		_, err := svc.Enrol(tx, enrolment)
		return err
	})
}

// checkNameFree refuses to take a live agent's name without force, and returns the name as it is stored.
func checkNameFree(q store.Q, key team.Key, force bool, now time.Time) (string, error) {
	a, err := team.Get(q, key.Scope, key.Name)
	if err != nil {
		return "", err
	}
	if a == nil {
		return key.Name, nil
	}
	if force || !a.Alive(now) || a.Reserved() {
		return a.Name, nil
	}
	return "", fault.Refuse("%s is a live agent in team %s", a.Name, a.Scope).
		WithHint("choose another name; or take this one and its mail, by giving --force to `run` or `claim`")
}

// verifiedPane returns the pane that env names if the process really runs in it, else none.
func verifiedPane(ctx context.Context, env proc.Env, p proc.Info) terminal.Pane {
	pane := terminals.Here(env)
	term := terminals.Of(pane, env)
	if term == nil {
		return terminal.Pane{}
	}
	if view, err := term.Look(ctx, pane); err != nil || !p.On(view.TTY) {
		return terminal.Pane{}
	}
	return pane
}
