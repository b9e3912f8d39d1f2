package usage

// PricesDate is when the table below was last compared with published list prices.
const PricesDate = "2026-12-30"

// Some models cost more for a request whose prompt is longer than one of these numbers of tokens.
const (
	band100k = 100_000
	band200k = 200_000
	band272k = 272_000
)

// bandOf returns the highest of those numbers that a prompt is longer than, or 0.
func bandOf(prompt int64) int64 {
	for _, band := range []int64{band272k, band200k, band100k} {
		if prompt > band {
			return band
		}
	}
	return 0
}

// listPrice returns a model's price at its vendor's standard tier. The name is in the form that plainName gives.
func listPrice(model string) (price, bool) {
	switch model {
	case "claude-fable-5-2":
		return anthropic(8, 0.20, 40), true
	case "claude-fable-5-1", "claude-mythos-5-1":
		return anthropic(10, 0.25, 50), true
	case "claude-fable-5", "claude-mythos-5":
		return anthropic(10, 1, 50), true
	case "claude-opus-5-6", "claude-opus-5-5":
		return anthropic(4, 0.20, 20), true
	case "claude-opus-5", "claude-opus-4-8", "claude-opus-4-7", "claude-opus-4-6", "claude-opus-4-5":
		return anthropic(5, 0.50, 25), true
	case "claude-opus-4-1", "claude-opus-4":
		return anthropic(15, 1.50, 75), true
	case "claude-sonnet-5-6":
		return anthropic(2, 0.10, 10), true
	case "claude-sonnet-5-5", "claude-sonnet-5":
		return anthropic(2, 0.20, 10), true
	case "claude-sonnet-4-6", "claude-sonnet-4-5", "claude-sonnet-4":
		return anthropic(3, 0.30, 15), true
	case "claude-haiku-5-5":
		p := anthropic(0.10, 0.01, 0.50)
		p.long = surcharge{above: band100k, input: 5, output: 5}
		return p, true
	case "claude-haiku-4-5":
		return anthropic(1, 0.10, 5), true

	case "gpt-6-3-astra", "gpt-6-2-astra":
		return openAI(8, 0.40, 40), true
	case "gpt-6-astra":
		return openAI(10, 1, 50), true
	case "gpt-6-2-sol", "gpt-6-1-sol":
		return openAI(2, 0.10, 10), true
	case "gpt-6-sol":
		return openAI(2, 0.20, 10), true
	case "gpt-6-1-terra":
		return openAI(1, 0.05, 5), true
	case "gpt-6-luna":
		return openAI(0.10, 0.01, 0.50), true
	case "gpt-5-6-sol", "gpt-5-6":
		return openAI(4, 0.40, 20), true
	case "gpt-5-6-terra":
		return openAI(2, 0.20, 12), true
	case "gpt-5-6-luna":
		return openAI(0.20, 0.02, 1.20), true
	case "gpt-5-4":
		return flat(2.50, 0.25, 15), true
	case "gpt-5-4-mini":
		return flat(0.75, 0.075, 4.50), true
	case "gpt-5-3-codex", "gpt-5-2-codex":
		return flat(1.75, 0.175, 14), true
	case "gpt-5-codex", "gpt-5":
		return flat(1.25, 0.125, 10), true

	case "gemini-3-1-pro-preview", "gemini-3-1-pro-preview-customtools":
		return geminiPro(2, 0.20, 12), true
	case "gemini-3-5-flash":
		return flat(1.50, 0.15, 9), true
	case "gemini-2-5-pro":
		return geminiPro(1.25, 0.125, 10), true
	case "gemini-2-5-flash":
		return flat(0.30, 0.03, 2.50), true
	}
	return price{}, false
}

// flat is the price of a model that charges nothing extra for writing to the cache.
func flat(input, cacheRead, output float64) price {
	return price{input: input, cacheRead: cacheRead, cacheWrite: input, longLived: input, output: output}
}

func anthropic(input, cacheRead, output float64) price {
	return price{input: input, cacheRead: cacheRead, cacheWrite: 1.25 * input, longLived: 2 * input, output: output}
}

func openAI(input, cacheRead, output float64) price {
	return price{input: input, cacheRead: cacheRead, cacheWrite: 1.25 * input, longLived: 1.25 * input, output: output,
		long: surcharge{above: band272k, input: 2, output: 1.5}}
}

func geminiPro(input, cacheRead, output float64) price {
	p := flat(input, cacheRead, output)
	p.long = surcharge{above: band200k, input: 2, output: 1.5}
	return p
}
