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
	// A common word has its newest hits near the end, so the first pass may skip the middle of a long transcript.
	earlier := slices.Clone(c.hits)
	p := &pass{collector: c, session: s, before: math.MaxInt, now: info.ModTime(), skipUntil: info.Size() - passBytes}
	p.run(ctx)
	isPartial := c.wantsTime(p.skippedBefore) || p.wantsEarlier()
	if p.hasSkipped && isPartial {
		c.hits = earlier
		p = &pass{collector: c, session: s, before: math.MaxInt, now: info.ModTime()}
		p.run(ctx)
	}
	// More passes are needed only if most of the texts that were held had the words inside secrets.
	for p.wantsEarlier() && ctx.Err() == nil {
		p = &pass{collector: c, session: s, before: p.found - len(p.held), now: info.ModTime()}
		p.run(ctx)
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

	// Once it has decoded passBytes of lines with the words, it skips further ones up to the offset skipUntil.
	skipUntil, offset, decoded int64
	hasSkipped                 bool
	skippedBefore              time.Time // No line that was skipped is later.
	justSkipped                bool
}

// run reads the transcript, and offers what it then holds.
func (p *pass) run(ctx context.Context) {
	format, filter, written := p.session.reader.TranscriptFormat(), p.query.lineFilter(), p.now
	isWanted := func(line []byte) bool {
		p.offset += int64(len(line))
		return transcript.HasAny(line, format.CallMarks...) || transcript.HasAny(line, p.awaited...) || p.wantsLine(filter, line)
	}
	info, err := format.Read(p.session.path, transcript.Options{Filter: isWanted}, func(e transcript.Entry) bool {
		p.add(e)
		return ctx.Err() == nil
	})
	if err != nil {
		p.warn("skipped a part of %s: %v", p.session.path, err)
	}
	if p.justSkipped {
		p.skippedBefore = written
	}
	if p.session.isOurs != nil && !p.session.isOurs(info.Dir) {
		p.held, p.found, p.hasSkipped = nil, 0, false
	}
	for _, hit := range slices.Backward(p.held) {
		p.offer(hit)
	}
}

// wantsEarlier reports whether the pass has let go of texts for which there is still room.
func (p *pass) wantsEarlier() bool { return p.found > len(p.held) && p.wantsTime(p.held[0].Time) }

func (p *pass) wantsLine(filter *lineFilter, line []byte) bool {
	if p.decoded > passBytes && p.offset < p.skipUntil {
		p.hasSkipped, p.justSkipped = true, true
		return false
	}
	if !filter.mayMatch(line) {
		return false
	}
	p.decoded += int64(len(line))
	return true
}

func (p *pass) add(e transcript.Entry) {
	if !e.Time.IsZero() {
		p.now = e.Time
	}
	if p.justSkipped {
		p.skippedBefore, p.justSkipped = p.now, false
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
