package search

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"handoff/internal/client/transcript"
	"handoff/internal/core/team"
	"handoff/internal/platform/redact"
)

// passBytes bounds the texts that one pass over a transcript holds.
const passBytes = 4 << 20

// searchSession offers a transcript's texts, the latest first. Its only error is that of the context.
func (c *collector) searchSession(ctx context.Context, s session) error {
	if !c.wantsAgent(s.agent, team.User) {
		return nil
	}
	info, err := os.Stat(s.path)
	if err != nil {
		c.warn("skipped a transcript: %v", err)
		return nil
	}
	if info.ModTime().Before(c.Since) {
		return nil
	}
	// One pass is enough, unless most of the texts that it held had the words only inside secrets.
	for before := math.MaxInt; before > 0; {
		p := &pass{collector: c, session: s, before: before, now: info.ModTime()}
		dir, err := p.read(ctx)
		if err != nil {
			c.warn("skipped a part of %s: %v", s.path, err)
		}
		if s.isOurs != nil && !s.isOurs(dir) {
			break
		}
		for _, hit := range slices.Backward(p.held) {
			c.offer(hit)
		}
		if len(p.held) == 0 || !c.wantsTime(p.held[0].Time) {
			break
		}
		before = p.found - len(p.held)
	}
	return ctx.Err()
}

// pass is one read of a transcript. It holds the last texts that have the words, and learns the secrets that tools printed.
type pass struct {
	*collector
	session session
	before  int       // Only so many of the texts that have the words are looked at.
	found   int       // It counts them.
	now     time.Time // It is the latest time that was recorded, for an entry that has none.
	held    []Hit
	bytes   int
	// awaited holds the ids of the calls whose results must be read, whatever words they have.
	awaited []string
}

// read returns the folder in which the session began, if the transcript tells.
func (p *pass) read(ctx context.Context) (string, error) {
	format, filter := p.session.reader.TranscriptFormat(), p.query.lineFilter()
	isWanted := func(line []byte) bool {
		return transcript.HasAny(line, format.CallMarks...) || transcript.HasAny(line, p.awaited...) || filter.mayMatch(line)
	}
	info, err := format.Read(p.session.path, transcript.Options{Filter: isWanted}, func(e transcript.Entry) bool {
		p.add(e)
		return ctx.Err() == nil
	})
	return info.Dir, err
}

func (p *pass) add(e transcript.Entry) {
	if !e.Time.IsZero() {
		p.now = e.Time
	}
	p.followCall(e)
	text, who := p.textOf(e), p.whoSaid(e)
	if text == "" || p.found == p.before || p.now.Before(p.Since) {
		return
	}
	if !p.wantsAgent(p.session.agent, who) || !p.query.matches(text) {
		return
	}
	p.found++
	p.held = append(p.held, Hit{
		Time: p.now, Source: Transcript, Who: who, Agent: p.session.agent, Kind: string(e.Kind),
		ID: p.session.id, Path: p.session.path, Text: strings.Clone(text),
	})
	const hitBytes = 200
	p.bytes += len(text) + hitBytes
	for p.bytes > passBytes && len(p.held) > p.Limit+1 {
		p.bytes -= len(p.held[0].Text) + hitBytes
		p.held[0] = Hit{}
		p.held = p.held[1:]
	}
}

// followCall awaits the result of a question and of a call that prints secrets, and learns those secrets.
func (p *pass) followCall(e transcript.Entry) {
	const mostAwaited = 32
	switch e.Kind {
	case transcript.CallBegan:
		needsResult := printsSecrets(e.Call) || len(e.Call.Questions) > 0
		if needsResult && e.Call.ID != "" {
			p.awaited = append(p.awaited[max(0, len(p.awaited)-mostAwaited):], strings.Clone(e.Call.ID))
		}
	case transcript.CallEnded:
		if printsSecrets(e.Call) {
			p.addSecrets(redact.ValuesIn(transcript.Head(e.Text)))
		}
		if e.Call.Outcome != transcript.Background {
			p.awaited = slices.DeleteFunc(p.awaited, func(id string) bool { return id == e.Call.ID })
		}
	}
}

func printsSecrets(call transcript.Call) bool {
	if call.Reads != "" {
		return redact.IsSecretFile(call.Reads)
	}
	return transcript.ShowsSecrets(call.Command)
}

// isSearch reports whether a call is itself a search, which would otherwise always be the first thing found.
func isSearch(call transcript.Call) bool {
	isOurTool := strings.Contains(call.Tool, "handoff") && strings.HasSuffix(call.Tool, "search")
	return isOurTool || call.Tool == "search" || strings.Contains(call.Command, "handoff search")
}

// textOf returns what can be found of an entry, or "". Mail is left to the store, which knows its sender.
func (p *pass) textOf(e transcript.Entry) string {
	isToolUse := e.Kind == transcript.CallBegan || e.Kind == transcript.CallEnded
	isUnwanted := p.NoTools || isSearch(e.Call)
	if isToolUse && isUnwanted {
		return ""
	}
	switch e.Kind {
	case transcript.Mail, transcript.Ring:
		return ""
	case transcript.Answer:
		return `Asked "` + e.Question + `", the answer was: ` + e.Text
	case transcript.CallBegan:
		return cmp.Or(e.Call.Command, e.Call.Description, strings.Join(e.Call.Writes, "\n"))
	case transcript.CallEnded:
		// The result of a refusal or a question only repeats the person's words, which have an entry of their own.
		if printsSecrets(e.Call) || e.Call.Outcome == transcript.Refused || len(e.Call.Questions) > 0 {
			return ""
		}
	}
	return e.Text
}

func (p *pass) whoSaid(e transcript.Entry) string {
	switch e.Speaker {
	case transcript.Person:
		return team.User
	case transcript.Model:
		return p.session.agent
	}
	return string(e.Speaker)
}
