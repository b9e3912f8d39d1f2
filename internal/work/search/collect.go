package search

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/brief"
	"handoff/internal/core/team"
	"handoff/internal/platform/redact"
)

// The lengths of an excerpt, in bytes.
const (
	shortExcerpt = 400
	fullExcerpt  = 16_000
)

// collector keeps the newest hits, and one more, which tells that there are older ones.
type collector struct {
	Options
	query    query
	hits     []Hit // The newest comes first.
	warnings []string
	metAgent bool // Something of the wanted agent's was seen, whether it held the words or not.

	// secrets holds the values that are known to be secret. Repeated without its name, a password looks like any word.
	secrets  map[string]bool
	replacer *strings.Replacer // It is nil after a change of secrets.
}

func newCollector(options Options) *collector {
	return &collector{Options: options, query: newQuery(options.Words), warnings: []string{}, secrets: map[string]bool{}}
}

func (c *collector) warn(format string, args ...any) {
	c.warnings = append(c.warnings, brief.CleanLine(fmt.Sprintf(format, args...)))
}

func (c *collector) addSecrets(secrets []string) {
	for _, secret := range secrets {
		if !c.secrets[secret] {
			c.secrets[strings.Clone(secret)], c.replacer = true, nil
		}
	}
}

func (c *collector) withoutKnownSecrets(text string) string {
	if c.replacer == nil {
		var all []string
		for secret := range c.secrets {
			all = append(all, secret)
		}
		c.replacer = redact.Replacer(all)
	}
	return c.replacer.Replace(text)
}

// wantsAgent reports whether a text of one of these parties is asked for.
func (c *collector) wantsAgent(parties ...string) bool {
	isWanted := c.Agent == "" || slices.ContainsFunc(parties, func(name string) bool { return team.Same(name, c.Agent) })
	c.metAgent = c.metAgent || isWanted
	return isWanted
}

// wantsTime reports whether a hit from that time would be kept.
func (c *collector) wantsTime(at time.Time) bool {
	if at.Before(c.Since) {
		return false
	}
	return len(c.hits) <= c.Limit || at.After(c.hits[c.Limit].Time)
}

// offer keeps a hit if its text, which is still whole, holds the words. Of two hits from one time, the one offered first is the newer.
func (c *collector) offer(hit Hit) {
	if !c.wantsTime(hit.Time) || !c.query.matches(hit.Text) {
		return
	}
	text := c.withoutKnownSecrets(ansi.Strip(hit.Text))
	cleared := brief.Clean(text)
	if strings.Contains(cleared, redact.Mark) {
		c.addSecrets(redact.SecretsIn(text))
	}
	if !c.query.matches(cleared) {
		return
	}
	hit.Text = cleared
	at := slices.IndexFunc(c.hits, func(other Hit) bool { return hit.Time.After(other.Time) })
	if at < 0 {
		at = len(c.hits)
	}
	c.hits = slices.Insert(c.hits, at, hit)
	c.hits = c.hits[:min(len(c.hits), c.Limit+1)]
}

// result cuts the excerpts. It first removes the secrets that became known after a hit was kept.
func (c *collector) result() Result {
	length := shortExcerpt
	if c.Full {
		length = fullExcerpt
	}
	hits := []Hit{}
	for _, hit := range c.hits {
		if text := c.withoutKnownSecrets(hit.Text); c.query.matches(text) {
			hit.Text = c.query.excerpt(text, length)
			hit.Who, hit.Agent, hit.ID = brief.CleanLine(hit.Who), brief.CleanLine(hit.Agent), brief.CleanLine(hit.ID)
			hits = append(hits, hit)
		}
	}
	return Result{Hits: hits[:min(len(hits), c.Limit)], More: len(hits) > c.Limit, Warnings: c.warnings}
}
