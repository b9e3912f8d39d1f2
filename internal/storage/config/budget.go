package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// Amount is a limit in tokens or in dollars. The zero Amount is no limit. It converts to task.Amount.
type Amount struct {
	Tokens int64
	USD    float64
}

const (
	// fewestTokens is less than any one request uses. A smaller number was meant as dollars, or is what a shell left of them.
	fewestTokens  = 1000
	largestAmount = 1e15
	amountHint    = "write tokens as 250k or 20M, dollars in single quotes as '$15', or none for no limit"
)

// amountPattern has three groups: a dollar sign, a number whose thousands may be set apart, and a unit.
var amountPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\$?) ?((?:\d{1,3}(?:[,_]\d{3})+|\d+)(?:\.\d+)?|\.\d+) ?([a-z$ ]*)$`)
})

// ParseAmount reads a budget such as 250k, 20M, $15 or none.
func ParseAmount(text string) (Amount, error) {
	refuse := func(cause string) (Amount, error) {
		return Amount{}, fault.Refuse("the budget %q %s", plain.Line(text, 40), cause).WithHint("%s", amountHint)
	}
	written := strings.ToLower(strings.TrimSpace(text))
	if written == "none" {
		return Amount{}, nil
	}
	parts := amountPattern().FindStringSubmatch(written)
	if parts == nil {
		return refuse("is not an amount of tokens or dollars")
	}
	number, err := strconv.ParseFloat(strings.NewReplacer(",", "", "_", "").Replace(parts[2]), 64)
	if err != nil {
		return refuse("is too large")
	}
	unit := strings.TrimSpace(strings.TrimSuffix(parts[3], "tokens"))
	var amount Amount
	switch parts[1] + parts[3] {
	case "$", "usd", "$usd", "dollar", "dollars":
		amount.USD = number
	default:
		factor, known := map[string]float64{"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "g": 1e9}[parts[1]+unit]
		if !known {
			return refuse("has a unit that is not known")
		}
		number = math.Round(number * factor)
		if number < fewestTokens {
			return refuse(fmt.Sprintf("is only %.0f tokens; dollars need their sign, which the shell takes away unless it is quoted", number))
		}
		amount.Tokens = int64(min(number, largestAmount))
	}
	if number == 0 {
		return refuse("would allow nothing")
	}
	if number > largestAmount {
		return refuse("is too large")
	}
	return amount, nil
}

// isWithin reports whether a is a limit, and lets nothing through that the other would stop.
func (a Amount) isWithin(other Amount) bool {
	switch {
	case other.Tokens > 0:
		return a.Tokens > 0 && a.Tokens <= other.Tokens
	case other.USD > 0:
		return a.USD > 0 && a.USD <= other.USD
	}
	return a != Amount{}
}

// Budget is an amount as it stands in the settings. It is parsed when it is used, so that a mistake in it stops only `do`.
type Budget string

// UnmarshalJSON reads a text, or a number of tokens.
func (b *Budget) UnmarshalJSON(data []byte) error {
	text, err := textOrNumber(data)
	*b = Budget(text)
	return err
}

// Amount parses the budget. One that is not set is no limit.
func (b Budget) Amount() (Amount, error) {
	if b == "" {
		return Amount{}, nil
	}
	return ParseAmount(string(b))
}
