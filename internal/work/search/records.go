package search

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"handoff/internal/brief/decision"
	"handoff/internal/core/lineage"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/storage/store"
)

func (c *collector) searchMail(q store.Q, scope string) error {
	return mail.EachText(q, scope, c.Since, func(m *mail.Message) {
		parties := []string{m.From}
		if !team.Same(m.To, team.User) { // The user is asked for as a speaker only.
			parties = append(parties, m.To)
		}
		if c.wantsAgent(parties...) {
			c.offer(Hit{Time: m.Created.Time, Source: Mail, Who: m.From, Agent: m.To, Kind: m.Type, ID: m.ID, Text: m.Body})
		}
	})
}

func (c *collector) searchDecisions(root string) {
	if root == "" {
		return
	}
	all, problems := decision.Load(root)
	for _, problem := range problems {
		c.warn("skipped %v", problem)
	}
	for _, d := range slices.Backward(all) {
		if c.wantsAgent(d.Agent) {
			c.offer(Hit{Time: timeOf(d), Source: Decision, Who: d.Agent, Kind: d.Status, ID: d.ID, Text: textOf(d)})
		}
	}
}

// timeOf reads a decision's date, which may have been written by hand. It is zero if it cannot be read.
func timeOf(d decision.Decision) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime} {
		if at, err := time.ParseInLocation(layout, d.Date, time.Local); err == nil {
			return at
		}
	}
	at, _ := time.ParseInLocation(time.DateOnly, d.Day(), time.Local)
	return at
}

func textOf(d decision.Decision) string {
	text := d.Title
	for _, field := range [][2]string{
		{"Context", d.Context}, {"Decision", d.Decision}, {"Alternatives", strings.Join(d.Alternatives, "; ")},
		{"Consequences", d.Consequences}, {"Tags", strings.Join(d.Tags, ", ")},
	} {
		if name, value := field[0], field[1]; value != "" && value != d.Title {
			text += "\n" + name + ": " + value
		}
	}
	return text
}

func (c *collector) searchDocuments(documents []*lineage.Document) {
	for _, d := range slices.Backward(documents) {
		who := cmp.Or(d.Agent, d.Client, "handoff")
		if d.Path == "" || !c.wantsAgent(who) || !c.wantsTime(d.Created) {
			continue
		}
		path := d.Path
		if files.Exists(d.UncutPath()) {
			path = d.UncutPath()
		}
		text, err := files.ReadText(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			c.warn("skipped a document: %v", err)
		}
		c.offer(Hit{Time: d.Created, Source: Document, Who: who, ID: d.ID, Path: path, Text: text})
	}
}
