package succession

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"handoff/internal/brief"
	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/project"
)

// predecessor is the session that hands over.
type predecessor struct {
	agent   *team.Agent // It is nil outside a team.
	self    bool        // The session is the caller.
	client  string
	session string
	path    string // It is the transcript's, if there is one.
	dir     string
	env     proc.Env
	history *history
	remarks []string
}

// withHome gives an environment a HOME on Windows too, where clients fall back on the profile.
func withHome(env proc.Env) proc.Env {
	if profile := env.Get("USERPROFILE"); env.Get("HOME") == "" && profile != "" {
		return env.With("HOME=" + profile)
	}
	return env
}

// findPredecessor takes the named agent or session, else the caller, else the latest session in dir.
func findPredecessor(ctx context.Context, r *delivery.Request, name, session, dir string) (*predecessor, error) {
	p := &predecessor{session: session, env: withHome(r.Env), history: &history{}}
	if err := p.identify(r, name, dir); err != nil {
		return nil, err
	}
	if p.agent != nil {
		a, err := r.ObserveSettled(ctx, p.agent)
		if err != nil {
			return nil, err
		}
		p.agent = a
	}
	if a := p.agent; a != nil {
		if a.Session.Dir != "" && !files.Exists(a.Session.Dir) {
			return nil, fault.Refuse("%s worked in %s, which is gone", a.Name, a.Session.Dir).
				WithHint("bring that folder back; for a lane, `handoff lane add NAME` does")
		}
		p.takeAgent(r)
		p.dir = a.Session.Dir
	}
	if p.session != "" && p.session == r.Session {
		p.self = true
	}
	p.read()
	if p.dir == "" && !p.self && files.Exists(p.history.Dir) {
		p.dir = p.history.Dir
	}
	p.dir = files.Real(cmp.Or(p.dir, dir))
	return p, nil
}

// identify fills in the agent, or for a session outside a team what is known of it.
func (p *predecessor) identify(r *delivery.Request, name, dir string) error {
	switch {
	case name != "":
		a, err := team.Get(r.DB, r.Scope, name)
		if err != nil {
			return fmt.Errorf("find the agent %s: %w", name, err)
		}
		if a == nil {
			return fault.Refuse("team %s has no agent %s", r.Scope, name).WithHint("see who is there with `handoff status`, or leave the name out")
		}
		p.agent = a
		return nil
	case p.session != "":
	case r.Agent != nil && !r.IsGuest(): // A side chat or a subagent hands over only itself.
		p.agent = r.Agent
		return nil
	case r.Agent != nil && r.Session == "":
		return fault.Refuse("a subagent cannot hand over the work of %s", r.Agent.Name).WithHint("leave `handoff next` to the agent itself")
	case r.Client != nil:
		p.client, p.session, p.self = r.Client.Traits().Name, r.Session, true
	default:
		if latest := recent(p.env, dir, 1); len(latest) > 0 {
			p.client, p.session, p.path = latest[0].client, latest[0].Session, latest[0].Path
			p.remarks = append(p.remarks, "Taking this directory's latest session, "+p.client+" "+p.session+".")
		}
	}
	a, err := team.BySession(r.DB, p.session)
	if err != nil {
		return fmt.Errorf("find the agent of the session %s: %w", p.session, err)
	}
	p.agent = a
	return nil
}

// takeAgent fills in the session that the agent has now.
func (p *predecessor) takeAgent(r *delivery.Request) {
	a := p.agent
	p.client, p.session = a.Client, a.Session.ID
	_, p.path = a.Session.StoredAs()
	p.env = p.env.With(a.Session.Env...)
	p.self = r.Agent != nil && !r.IsGuest() && r.Agent.Key() == a.Key()
}

// read finds and reads the transcript. Without one there is still git to go by.
func (p *predecessor) read() {
	if p.session != "" && p.path == "" {
		p.findTranscript()
	}
	var err error
	p.history, err = readHistory(p.client, p.path)
	switch {
	case errors.Is(err, errors.ErrUnsupported) && p.client != "":
		p.remarks = append(p.remarks, "Transcripts of "+p.client+" are not read, so the document rests on the notes and the project.")
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, fs.ErrNotExist):
		p.remarks = append(p.remarks, "There is no transcript, so the document rests on the notes and the project.")
	case err != nil:
		p.remarks = append(p.remarks, "The transcript could not be read: "+err.Error()+".")
	case p.history.IsUnknownFormat():
		p.remarks = append(p.remarks, p.unknownFormat())
	}
}

// findTranscript asks each client for the session's transcript.
func (p *predecessor) findTranscript() {
	for _, c := range clients.All() {
		reader, ok := c.(client.TranscriptReader)
		if !ok {
			continue
		}
		if p.path = reader.TranscriptOf(p.env, p.session); p.path != "" {
			p.client = c.Traits().Name
			return
		}
	}
}

// unknownFormat says that the transcript has records but no dialogue, or is "" if that is not so.
func (p *predecessor) unknownFormat() string {
	if !p.history.IsUnknownFormat() {
		return ""
	}
	version := cmp.Or(plain.Line(brief.Clean(p.history.Version), 40), "of an unknown version")
	return fmt.Sprintf("The transcript %s has %s, but no dialogue that handoff can read. "+
		"Unless nothing was said, %s %s writes a format that this handoff does not know. "+
		"The document rests on the notes, the project and the mail.",
		brief.Code(p.path), plain.Count(p.history.Records, "record"), p.client, version)
}

// recentSession is a transcript with the name of its client.
type recentSession struct {
	client.Transcript
	client string
}

// recent returns the latest sessions of all clients that began in dir or at its project's root.
func recent(env proc.Env, dir string, limit int) []recentSession {
	var all []recentSession
	for _, dir := range slices.Compact([]string{files.Real(dir), project.Root(dir)}) {
		for _, c := range clients.All() {
			if h, ok := c.(client.TranscriptReader); ok {
				for _, t := range h.Transcripts(env, dir, limit) {
					all = append(all, recentSession{t, c.Traits().Name})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b recentSession) int { return b.Written.Compare(a.Written) })
	return all[:min(limit, len(all))]
}

// id names the session in its chain. A client without hooks tells of none, so there its process stands for it.
func (p *predecessor) id() string {
	if p.isHookless() && p.agent.Process.PID != 0 {
		return processSession(p.agent.Process)
	}
	return p.session
}

func processSession(p proc.ID) string {
	return fmt.Sprintf("process-%d-%s", p.PID, team.SanitizeName(p.Start))
}

func (p *predecessor) isHookless() bool {
	return p.agent != nil && clients.Named(p.client).Traits().Hookless
}

// canAct reports whether the session could still finish what it has left open.
func (p *predecessor) canAct(now time.Time) bool {
	if p.self {
		return true
	}
	return p.agent != nil && p.agent.State != team.Limited && p.agent.Alive(now)
}
