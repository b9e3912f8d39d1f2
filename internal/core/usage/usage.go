// Package usage counts the tokens that agents use, and says what they cost.
//
// Follow notes an agent's transcript, and Collect reads what such files have gained. Each request is stored once
// under the id that its client gave it, and is added to sums that make reading cheap. Only tokens are stored:
// prices apply when a figure is asked for. The package owns the tables usage_files, usage_requests and usage_sums.
package usage

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/client/transcript"
	"handoff/internal/core/task"
	"handoff/internal/platform/plain"
)

// Counts are the tokens of some requests. No token is in two of Input, CacheRead, CacheWrite and Output.
type Counts struct {
	Requests   int64 `json:"requests"`
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	LongLived  int64 `json:"-"` // This part of CacheWrite is kept for an hour, and costs more.
	Output     int64 `json:"output"`
}

// mostTokens is far beyond any real request. It keeps a damaged record from overflowing a sum.
const mostTokens = 1 << 30

func countsOf(u transcript.Usage) Counts {
	sane := func(n int) int64 { return int64(max(0, min(n, mostTokens))) }
	return Counts{Requests: 1, Input: sane(u.Input), CacheRead: sane(u.CacheRead), CacheWrite: sane(u.CacheWrite),
		LongLived: sane(min(u.LongLived, u.CacheWrite)), Output: sane(u.Output)}
}

func (c Counts) sum() int64 { return c.Input + c.CacheRead + c.CacheWrite + c.Output }

func (c Counts) plus(other Counts) Counts {
	return Counts{c.Requests + other.Requests, c.Input + other.Input, c.CacheRead + other.CacheRead,
		c.CacheWrite + other.CacheWrite, c.LongLived + other.LongLived, c.Output + other.Output}
}

func (c Counts) negated() Counts {
	return Counts{-c.Requests, -c.Input, -c.CacheRead, -c.CacheWrite, -c.LongLived, -c.Output}
}

// part is some requests that all have the same price.
type part struct {
	model string
	band  int64
	Counts
}

// unknownModel stands for the model of a request whose record names none.
const unknownModel = "unknown"

func partOf(u transcript.Usage) part {
	p := part{model: plain.Line(u.Model, 100), Counts: countsOf(u)}
	if p.model == "" {
		p.model = unknownModel
	}
	p.band = bandOf(p.sum() - p.Output)
	return p
}

// Total is a use of models, with an estimate of its cost.
type Total struct {
	Tokens int64 `json:"tokens"`
	// USD leaves out the models in Unpriced.
	USD      float64  `json:"cost_usd"`
	Unpriced []string `json:"unpriced_models"`
	Counts
}

// add takes a part into the total.
func (t *Total) add(prices Prices, p part) {
	if p.sum() == 0 {
		return
	}
	t.Counts = t.plus(p.Counts)
	t.Tokens = t.sum()
	if price, known := prices.of(p.model); known {
		// The rounding keeps a sum from depending on the order of its parts.
		t.USD = math.Round((t.USD+price.cost(p))*1e9) / 1e9
	} else if at, listed := slices.BinarySearch(t.Unpriced, p.model); !listed {
		t.Unpriced = slices.Insert(t.Unpriced, at, p.model)
	}
}

// Plus returns the sum of two totals.
func (t Total) Plus(other Total) Total {
	unpriced := slices.Concat(t.Unpriced, other.Unpriced)
	slices.Sort(unpriced)
	return Total{Tokens: t.Tokens + other.Tokens, USD: t.USD + other.USD, Unpriced: slices.Compact(unpriced), Counts: t.plus(other.Counts)}
}

// Amount returns the total in the form that budgets have.
func (t Total) Amount() task.Amount { return task.Amount{Tokens: t.Tokens, USD: t.USD} }

// HasPrice reports whether there are dollars to show.
func (t Total) HasPrice() bool { return t.USD > 0 }

// String is as in "3.1M tokens, about $11". It says "at least" if a model has no price.
func (t Total) String() string {
	tokens := FormatTokens(t.Tokens) + " tokens"
	switch {
	case !t.HasPrice():
		return tokens
	case len(t.Unpriced) > 0:
		return tokens + ", at least " + FormatUSD(t.USD)
	}
	return tokens + ", about " + FormatUSD(t.USD)
}

// FormatTokens writes a number of tokens as 950, 250k or 3.1M.
func FormatTokens(n int64) string {
	value, unit := float64(n), ""
	for _, larger := range []string{"k", "M", "B"} {
		if value >= 999.5 {
			value, unit = value/1000, larger
		}
	}
	decimals := 0
	if value < 99.95 {
		decimals = 1
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', decimals, 64), ".0") + unit
}

// FormatUSD writes dollars as $0.90 or $11.
func FormatUSD(usd float64) string {
	switch {
	case usd > 0 && usd < 0.005:
		return "$0.01"
	case usd < 9.995:
		return fmt.Sprintf("$%.2f", usd)
	}
	return fmt.Sprintf("$%.0f", usd)
}
