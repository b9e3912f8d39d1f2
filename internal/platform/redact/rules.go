package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// Many of gitleaks' patterns hold these two parts.
const (
	anyName    = `[\w.-]{0,50}?`
	terminator = `(?:[\x60'"\s;]|\\[nr]|$)`
)

// rule is one of gitleaks' rules. Its patterns are compiled when a text first holds one of its keywords.
type rule struct {
	ID          string
	Regex       string
	Path        string
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []allowlist

	named     bool // The rule knows a secret by the name that it is assigned to.
	generated bool // Its shape is so loose that only a generated value counts.
	wide      bool // Its match may span lines, and its secret may be a plain word.
}

// allowlist lists false alarms. Its paths are not read: a secret in a vendored file is still a secret.
type allowlist struct {
	Condition   string
	RegexTarget string
	Regexes     []string
	StopWords   []string
}

type keyword struct {
	text string
	rule *rule
}

type ruleSet struct {
	Allowlist allowlist
	Rules     []*rule

	// keywords are grouped by their first two bytes, and group maps those to an index; group 0 is empty.
	keywords [][]keyword
	group    [1 << 16]uint16
}

var rules = sync.OnceValue(func() *ruleSet {
	set := &ruleSet{keywords: make([][]keyword, 1)}
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), set); err != nil {
		panic("the embedded gitleaks rules are unreadable: " + err.Error())
	}
	set.Rules = slices.Concat(set.Rules, looserRules(), newerRules())
	for _, r := range set.Rules {
		// privateKeys and yamlSecrets replace two rules: one takes any code between two markers for a key,
		// and the other finds only a Secret's first value.
		if r.ID != "private-key" && r.ID != "kubernetes-secret-yaml" && r.Regex != "" {
			set.add(r)
		}
	}
	return set
})

// add adapts a rule's pattern to prose, and indexes the rule by its keywords.
func (set *ruleSet) add(r *rule) {
	r.named = strings.Contains(r.Regex, anyName)
	r.wide = r.wide || r.Path != "" || strings.Contains(r.Regex, `[\r\n]`)
	// The optional lead costs most of the time and decides nothing.
	r.Regex = strings.ReplaceAll(r.Regex, anyName, "")
	// In prose and URLs a token also ends at a comma, a bracket or a full stop.
	ending := `(?:[^\w-]|$)`
	if r.named {
		ending = `(?:[\x60'"\s;,&)}<]|\\[nr"]|$)`
	}
	r.Regex = strings.ReplaceAll(r.Regex, terminator, ending)
	for _, word := range r.Keywords {
		word = lower(word)
		group := &set.group[pair(word, 0)]
		if *group == 0 {
			*group = uint16(len(set.keywords))
			set.keywords = append(set.keywords, nil)
		}
		set.keywords[*group] = append(set.keywords[*group], keyword{word, r})
	}
}

func pair(s string, i int) uint16 { return uint16(s[i])<<8 | uint16(s[i+1]) }

var patterns sync.Map

// compiled compiles a pattern on its first use.
func compiled(pattern string) *regexp.Regexp {
	re, ok := patterns.Load(pattern)
	if !ok {
		re, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return re.(*regexp.Regexp)
}

// A secret is sought within reach of its keyword, or within wideReach for a wide rule. A word beyond maxToken is data.
const (
	reach     = 100
	wideReach = 600
	maxToken  = 8192
)

// byRules runs each rule only where one of its keywords stands near a word that could be a token.
func byRules(path, s, folded string) (found []span) {
	words := tokenLike(s)
	if len(words) == 0 && path == "" && !strings.Contains(s, "curl") && !strings.Contains(s, "assword ") {
		return nil
	}
	set := rules()
	windows := map[*rule][]span{}
	for i := 0; i+1 < len(s); i++ {
		for _, k := range set.keywords[set.group[pair(folded, i)]] {
			if !strings.HasPrefix(folded[i:], k.text) {
				continue
			}
			for len(words) > 0 && words[0].end <= i {
				words = words[1:]
			}
			if window, ok := k.rule.window(s, i, words); ok {
				windows[k.rule] = extend(windows[k.rule], window)
			}
		}
	}
	for r, spans := range windows {
		if r.Path == "" || compiled(r.Path).MatchString(path) {
			for _, window := range spans {
				found = append(found, r.find(s, window)...)
			}
		}
	}
	return found
}

// tokenLike finds the words that are long and hold a digit, are generated, or are longer than most names.
func tokenLike(s string) (words []span) {
	for i := 0; i < len(s); i++ {
		start := i
		i = skip(s, i, isToken)
		if mayBeToken(s[start:i]) {
			words = append(words, span{start, i})
		}
	}
	return words
}

func mayBeToken(word string) bool {
	const shortestToken, longestName = 10, 19
	switch {
	case len(word) < shortestToken:
		return false
	case has(word, isDigit):
		return true
	case len(word) <= longestName:
		return false
	}
	return !strings.Contains(word, ".") || isRandom(word)
}

// window returns the text in which to try r for a keyword at an offset, given the words that end after it.
func (r *rule) window(s string, at int, words []span) (span, bool) {
	if r.wide {
		return span{max(0, at-wideReach), min(len(s), at+wideReach)}, true
	}
	end := at
	for _, word := range words {
		if word.start > at+reach || strings.Count(s[at:max(at, word.start)], "\n") > 1 {
			break
		}
		end = word.end
		if word.end-word.start > maxToken {
			end = min(end, at+2*reach)
		}
	}
	if end == at {
		return span{}, false
	}
	start := max(0, at-reach)
	start += strings.LastIndexByte(s[start:at], '\n') + 1
	return span{start, min(len(s), end+2)}, true
}

// find returns the secrets that the rule matches in a window of s.
func (r *rule) find(s string, window span) (found []span) {
	for _, m := range compiled(r.Regex).FindAllStringSubmatchIndex(s[window.start:window.end], -1) {
		group := func(n int) span { return span{window.start + m[2*n], window.start + m[2*n+1]} }
		secret := group(r.SecretGroup)
		for n := 1; r.SecretGroup == 0 && 2*n < len(m); n++ {
			if m[2*n+1] > m[2*n] {
				secret = group(n)
				break
			}
		}
		// Some rules capture a mere part of their token, such as its version.
		if !r.named && !r.wide {
			secret.end = max(secret.end, skipBack(s[:group(0).end], group(0).end, func(c byte) bool { return !isAlnum(c) }))
		}
		if r.accepts(s, group(0), secret) {
			found = append(found, secret)
		}
	}
	return found
}

// accepts reports whether the secret that a match holds is a real one.
func (r *rule) accepts(s string, match, at span) bool {
	secret := s[at.start:at.end]
	if r.generated {
		return isRandom(secret) && !isWords(secret) && !strings.Contains(secret, Mark)
	}
	// A vendor's prefix and the right shape are proof enough, even if the rest is not random.
	if !r.named && r.hasVendorPrefix(secret) {
		return true
	}
	if r.named && isWords(secret) {
		return false
	}
	quoted := at.start > 0 && isQuote(s[at.start-1])
	if !r.wide && r.looksLikeCode(secret, quoted) {
		return false
	}
	if entropy(secret) <= r.Entropy || isPlaceholder(strings.Trim(secret, `"'`)) || strings.Contains(secret, Mark) {
		return false
	}
	before, after := s[max(0, match.start-reach):match.start], s[match.end:min(len(s), match.end+reach)]
	after, _, _ = strings.Cut(after, "\n")
	targets := map[string]string{
		"":      secret,
		"match": before[skipBack(before, len(before), isName):] + s[match.start:match.end],
		"line":  before[strings.LastIndexByte(before, '\n')+1:] + s[match.start:match.end] + after,
	}
	allows := func(list allowlist) bool { return list.allows(secret, targets[list.RegexTarget]) }
	return !allows(rules().Allowlist) && !slices.ContainsFunc(r.Allowlists, allows)
}

func (r *rule) hasVendorPrefix(secret string) bool {
	folded := lower(secret)
	return slices.ContainsFunc(r.Keywords, func(k string) bool { return len(k) >= 4 && strings.HasPrefix(folded, lower(k)) })
}

// looksLikeCode reports whether a value is more likely a name in a program than a secret.
func (r *rule) looksLikeCode(secret string, quoted bool) bool {
	if isRandom(secret) {
		return false
	}
	if !has(secret, isDigit) {
		return true
	}
	// An old Vault token starts with "s.", and so does a field of a variable named s.
	mayBeVariable := r.named || strings.HasPrefix(secret, "s.")
	return mayBeVariable && !quoted
}

// allows reports whether the list marks a secret as a false alarm. Its patterns are tried on target.
func (list allowlist) allows(secret, target string) bool {
	if list.Condition == "AND" { // Such a list also needs a path, and paths are not read.
		return false
	}
	folded := lower(secret)
	for _, word := range list.StopWords {
		if !strings.Contains(folded, word) {
			continue
		}
		// A long random value holds a short stop word by mere chance.
		if len(word) > 5 || !isRandom(secret) {
			return true
		}
	}
	return slices.ContainsFunc(list.Regexes, func(pattern string) bool { return compiled(pattern).MatchString(target) })
}
