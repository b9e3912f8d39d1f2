package succession

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/project"
)

// subject is the session that hands over.
type subject struct {
	agent      *team.Agent // nil outside a team
	self       bool        // it is the caller
	client     string
	session    string
	transcript string
	dir        string
	env        proc.Env
	history    *client.History
	remarks    []string
}

// environment has a HOME on Windows too, where clients fall back on the profile.
func environment() proc.Env {
	env := proc.Env(os.Environ())
	if dir, err := os.UserHomeDir(); err == nil && env.Get("HOME") == "" {
		return env.With("HOME=" + dir)
	}
	return env
}

func historian(name string) (client.Historian, bool) {
	h, ok := clients.Named(name).(client.Historian)
	return h, ok
}

// findSubject takes the named agent or session, else the caller, else the latest session in dir.
func findSubject(ctx context.Context, d *delivery.Request, name, session, dir string) (s *subject, err error) {
	s = &subject{session: session, env: environment(), history: &client.History{}}
	switch {
	case name != "":
		if s.agent, err = team.Get(d.DB, d.Scope, name); err == nil && s.agent == nil {
			return nil, fault.Refuse("scope %s has no agent %s", d.Scope, name).WithHint("see who is there with `handoff status`, or leave the name out")
		}
	case session != "":
	case d.Agent != nil && !d.IsGuest(): // A side chat or a subagent hands over only itself.
		s.agent = d.Agent
	case d.Agent != nil && d.Session == "":
		return nil, fault.Refuse("a subagent cannot hand over the work of %s", d.Agent.Name).WithHint("leave `handoff next` to the agent itself")
	case d.Client != nil:
		s.client, s.session, s.self = d.Client.Traits().Name, d.Session, true
	default:
		if all := recent(s.env, dir, 1); len(all) > 0 {
			s.client, s.session, s.transcript = all[0].client, all[0].Session, all[0].Path
			s.remarks = append(s.remarks, "Taking this directory's latest session, "+s.client+" "+s.session+".")
		}
	}
	if s.agent == nil && err == nil {
		s.agent, err = team.BySession(d.DB, s.session)
	}
	if s.agent != nil && err == nil {
		s.agent, err = d.ObserveSettled(ctx, s.agent)
	}
	if err != nil {
		return nil, err
	}
	if a := s.agent; a != nil {
		if a.Session.Dir != "" && !files.Exists(a.Session.Dir) {
			return nil, fault.Refuse("%s worked in %s, which is gone", a.Name, a.Session.Dir).
				WithHint("bring that folder back; for a lane, `handoff lane add NAME` does")
		}
		s.takeAgent(d)
		s.dir = a.Session.Dir
	}
	s.self = s.self || s.session != "" && s.session == d.Session
	s.read()
	if s.dir == "" && !s.self && files.Exists(s.history.Dir) {
		s.dir = s.history.Dir
	}
	s.dir = files.Real(cmp.Or(s.dir, dir))
	return s, nil
}

// takeAgent fills in the session that the subject's agent has now.
func (s *subject) takeAgent(d *delivery.Request) {
	a := s.agent
	s.client, s.session = a.Client, a.Session.ID
	_, s.transcript = a.Session.StoredAs()
	s.env = s.env.With(a.Session.Env...)
	s.self = d.Agent != nil && !d.IsGuest() && d.Agent.Key() == a.Key()
}

// read finds and reads the transcript. Without one there is still git to go by.
func (s *subject) read() {
	for _, c := range clients.All() {
		if h, ok := c.(client.Historian); ok && s.session != "" && s.transcript == "" {
			if s.transcript = h.TranscriptOf(s.env, s.session); s.transcript != "" {
				s.client = c.Traits().Name
			}
		}
	}
	history, err := readHistory(s.client, s.transcript)
	switch {
	case errors.Is(err, errors.ErrUnsupported) && s.client != "":
		s.remarks = append(s.remarks, "Transcripts of "+s.client+" are not read, so the document rests on the notes and the project.")
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, fs.ErrNotExist):
		s.remarks = append(s.remarks, "There is no transcript, so the document rests on the notes and the project.")
	case err != nil:
		s.remarks = append(s.remarks, "The transcript could not be read: "+err.Error()+".")
	}
	s.history = cmp.Or(history, s.history)
}

func readHistory(clientName, path string) (*client.History, error) {
	h, ok := historian(clientName)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return h.History(f)
}

type transcript struct {
	client.Transcript
	client string
}

// recent returns the latest sessions of all clients that began in dir or at its project's root.
func recent(env proc.Env, dir string, limit int) (all []transcript) {
	for _, dir := range slices.Compact([]string{files.Real(dir), project.Root(dir)}) {
		for _, c := range clients.All() {
			if h, ok := c.(client.Historian); ok {
				for _, t := range h.Transcripts(env, dir, limit) {
					all = append(all, transcript{t, c.Traits().Name})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b transcript) int { return b.Written.Compare(a.Written) })
	return all[:min(limit, len(all))]
}

// id names the session in its chain. A client without hooks tells of none, so there its process stands for it.
func (s *subject) id() string {
	if s.hookless() && s.agent.Process.PID != 0 {
		return processSession(s.agent.Process)
	}
	return s.session
}

func processSession(p proc.ID) string {
	return fmt.Sprintf("process-%d-%s", p.PID, team.SanitizeName(p.Start))
}

func (s *subject) hookless() bool { return s.agent != nil && clients.Named(s.client).Traits().Hookless }

// mute reports whether the session can do nothing more about what it has left open.
func (s *subject) mute() bool {
	if s.agent == nil {
		return !s.self
	}
	return !s.self && (s.agent.State == team.Limited || !s.agent.Alive(time.Now()))
}
