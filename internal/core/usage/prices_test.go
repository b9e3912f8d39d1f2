package usage

import (
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/transcript"
	"handoff/internal/core/task"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
)

func TestWhatARequestCosts(t *testing.T) {
	prices := Prices{
		"Local.Model":     {Input: new(1.0), Output: new(3.0)},
		"free":            {Input: new(0.0), Output: new(0.0)},
		"half":            {Input: new(1.0)},
		"claude-sonnet-5": {Output: new(100.0)},
	}
	const unpriced = -1
	for usage, want := range map[transcript.Usage]float64{
		{Model: "claude-opus-5", Input: 1000, CacheRead: 100_000, CacheWrite: 10_000, Output: 1000}: 0.1425,
		{Model: "claude-opus-5", CacheWrite: 10_000, LongLived: 10_000}:                             0.1,
		{Model: "claude-haiku-4-5-20251001", Output: 1000}:                                          0.005,
		{Model: "Claude-Opus-4.6[1m]", Input: 1000}:                                                 0.005,
		{Model: "gpt-6.2-sol", Input: 272_000, Output: 1000}:                                        0.554,
		{Model: "gpt-6.2-sol", Input: 300_000, Output: 1000}:                                        1.215,
		{Model: "local-model", Input: 1000, CacheRead: 1000, Output: 1000}:                          0.005,
		{Model: "claude-sonnet-5", Input: 1000, Output: 1000}:                                       0.102,
		{Model: "free", Input: 1000}:                                                                0,
		{Model: "half", Input: 1000}:                                                                unpriced,
		{Model: "claude-opus-5-9", Input: 1000}:                                                     unpriced,
		{Model: "gpt-5-pro", Input: 1000}:                                                           unpriced,
		{Input: 1000}:                                                                               unpriced,
	} {
		var total Total
		total.add(prices, partOf(usage))
		got := total.USD
		if len(total.Unpriced) > 0 {
			got = unpriced
		}
		if got != want {
			t.Errorf("%+v costs %v, want %v", usage, got, want)
		}
	}
}

func TestFiguresAsTheyAreShown(t *testing.T) {
	for want, total := range map[string]Total{
		"950 tokens":                   {Tokens: 950},
		"1M tokens":                    {Tokens: 999_600, Unpriced: []string{"m"}},
		"3.1M tokens, about $11":       {Tokens: 3_140_000, USD: 11.2},
		"250k tokens, at least $0.90":  {Tokens: 250_400, USD: 0.9, Unpriced: []string{"m"}},
		"2000B tokens, about $1234567": {Tokens: 2e12, USD: 1234567},
	} {
		if got := total.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestABudgetThatCouldNotBeKeptIsRefused(t *testing.T) {
	user := t.TempDir()
	fixture.Write(t, user+"/.codex/config.toml", "\ufeffmodel = \"of-the-settings\"\r\n")
	dollars, tokens := task.Amount{USD: 5}, task.Amount{Tokens: 5000}
	for _, c := range []struct {
		command string
		budget  task.Amount
		refusal string
	}{
		{"claude", dollars, ""},
		{"claude --model opus", dollars, ""},
		{"claude --model=claude-next", dollars, `"claude-next", which has no price`},
		{"claude --model claude-next", tokens, ""},
		{"codex", dollars, `"of-the-settings", which has no price`},
		{"codex -m gpt-6-sol", dollars, ""},
		{`codex -c model="mine"`, dollars, ""},
		{"gemini -m gemini-next", dollars, "has no price"},
		{"copilot --model next", dollars, "has no price"},
		{"aider", tokens, "cannot be counted"},
		{"aider", task.Amount{}, ""},
	} {
		words := strings.Fields(c.command)
		planned := []Planned{{clients.Named(words[0]), client.Session{Args: words[1:], Env: proc.Env{"HOME=" + user}}}}
		err := CheckBudgets(Prices{"mine": {Input: new(1.0), Output: new(1.0)}}, task.Amount{}, c.budget, planned)
		if (err == nil) != (c.refusal == "") {
			t.Errorf("%s under %+v: %v", c.command, c.budget, err)
		} else if err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s is refused with: %v", c.command, err)
		}
	}
}

func TestAnIdleSessionsOldReportOfAWindowChangesNothing(t *testing.T) {
	report := func(percent float64, resets time.Duration) []transcript.Window {
		return []transcript.Window{{Name: "five hours", Percent: percent, Resets: noon.Add(resets)}}
	}
	for _, c := range []struct {
		reported []transcript.Window
		want     float64
	}{{report(40, 0), 50}, {report(60, -time.Second), 60}, {report(99, -5*time.Hour), 50}, {report(2, 5*time.Hour), 2}} {
		if got, changed := mergeWindows(report(50, 0), c.reported); got[0].Percent != c.want || changed != (c.want != 50) {
			t.Errorf("after %+v it is %+v", c.reported, got)
		}
	}
}
