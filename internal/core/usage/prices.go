package usage

import (
	"maps"
	"slices"
	"strings"
	"time"

	"handoff/internal/storage/config"
)

// Prices are the setting "prices", which goes before the built-in table. Nil is that table alone.
type Prices map[string]config.Price

// price is in dollars for a million tokens.
type price struct {
	input, cacheRead, cacheWrite, longLived, output float64
	long                                            surcharge
}

// surcharge has the factors for a request whose prompt is longer than a band. The zero surcharge is none.
type surcharge struct {
	above         int64
	input, output float64
}

func (p price) cost(of part) float64 {
	sent := float64(of.Input)*p.input + float64(of.CacheRead)*p.cacheRead +
		float64(of.CacheWrite-of.LongLived)*p.cacheWrite + float64(of.LongLived)*p.longLived
	received := float64(of.Output) * p.output
	if p.long.above > 0 && of.band >= p.long.above {
		sent, received = sent*p.long.input, received*p.long.output
	}
	return (sent + received) / 1e6
}

// of returns a model's price. A setting for a model that the table lacks needs both input and output,
// and its cache costs as much as input unless it says otherwise.
func (prices Prices) of(model string) (price, bool) {
	p, isListed := listPrice(plainName(model))
	set := prices.setting(model)
	if !isListed {
		if set.Input == nil || set.Output == nil {
			return price{}, false
		}
		p = flat(*set.Input, *set.Input, *set.Output)
	}
	if set.Input != nil {
		p.input = *set.Input
	}
	if set.Output != nil {
		p.output = *set.Output
	}
	if set.CacheRead != nil {
		p.cacheRead = *set.CacheRead
	}
	if set.CacheWrite != nil {
		p.cacheWrite, p.longLived = *set.CacheWrite, *set.CacheWrite
	}
	return p, true
}

// setting prefers the model's exact name to another spelling of it.
func (prices Prices) setting(model string) config.Price {
	if set, found := prices[model]; found || len(prices) == 0 {
		return set
	}
	for _, name := range slices.Sorted(maps.Keys(prices)) {
		if plainName(name) == plainName(model) {
			return prices[name]
		}
	}
	return config.Price{}
}

// plainName gives all spellings of one model the same name: clients differ in case and dots, and may add the
// snapshot's date or the size of the context. It never shortens a name to that of another model.
func plainName(model string) string {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(model)), ".", "-")
	name = strings.TrimSuffix(name, "[1m]")
	for _, layout := range []string{"-20060102", "-2006-01-02"} {
		cut := len(name) - len(layout)
		if cut <= 0 || !strings.HasPrefix(name[cut:], "-20") {
			continue
		}
		if _, err := time.Parse(layout, name[cut:]); err == nil {
			return name[:cut]
		}
	}
	return name
}
