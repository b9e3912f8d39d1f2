package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// Parts that gitleaks' patterns share.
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

	named     bool // it knows a secret by the name that it is assigned to
	generated bool // its shape is so loose that only a generated value counts
	wide      bool // its match may span lines, and its secret may be a plain word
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
	set.Rules = append(set.Rules,
		&rule{ID: "bearer", Regex: `(?i)\bbearer +([\w.~+/-]{16,}=*)`, Keywords: []string{"bearer "}},
		&rule{ID: "prose", Regex: `(?i)\bpassword (?:is|was) ["'\x60]?([^\s"'\x60]*[a-z][^\s"'\x60]*\d[^\s"'\x60]*)`, Keywords: []string{"password is", "password was"}, wide: true},
		// The rule of gitleaks lets through any password that merely begins with x, test or pass.
		&rule{ID: "curl", Regex: `\bcurl\b.*\s(?:-u|--user)[ =]?["']?[^\s:"']+:([^\s"'\x60]{6,})`, Keywords: []string{"curl"}, wide: true},
		// Vendors change the length of their tokens more often than the prefix.
		&rule{ID: "prefixed", Regex: `\b((?:sk-(?:ant|proj|svcacct|or)-|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-)[\w-]{20,}|A[KS]IA[A-Z0-9]{16}\b)`,
			Keywords: []string{"sk-ant-", "sk-proj-", "sk-svcacct-", "sk-or-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_",
				"glpat-", "xoxa", "xoxb", "xoxe", "xoxp", "xoxr", "xoxs", "akia", "asia"}})
	set.Rules = append(set.Rules, newerRules()...)
	for _, r := range set.Rules {
		// We do better than these two: one takes any code between two markers for a key, the other only a Secret's first value.
		if r.ID != "private-key" && r.ID != "kubernetes-secret-yaml" && r.Regex != "" {
			set.add(r)
		}
	}
	return set
})

// newerRules know the tokens that gitleaks has no rule for.
func newerRules() []*rule {
	prefixes := []string{"gsk_", "xai-", "whsec_", "GOCSPX-", "ya29.", "dckr_pat_", "dckr_oat_", "hf_", "r8_", "pplx-", "tvly-", "nvapi-", "csk-", "sk-",
		"sbp_", "sb_secret_", "lsv2_", "pcsk_", "fw_", "figd_", "tskey-", "ntn_", "lin_api_", "xapp-", "rk_live_", "sntrys_", "sntryu_", "glrt-", "phx_",
		"re_", "npg_", "napi_", "nfp_", "vcp_", "fo1_", "ATATT", "ATBB", "AVNS_", "1//0"}
	quoted := make([]string, len(prefixes))
	for i, prefix := range prefixes {
		quoted[i] = regexp.QuoteMeta(prefix)
	}
	return []*rule{
		{ID: "newer", Regex: `(?:^|[^\w/-])((?:` + strings.Join(quoted, "|") + `)[\w-]{12,}(?:\.[\w-]{12,})*=*)`, Keywords: prefixes, generated: true},
		{ID: "webhook", Regex: `(?:discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+|hooks\.zapier\.com/hooks/catch/\d+|hooks\.slack\.com/\w+/\w+/\w+)/([\w-]{6,})`,
			Keywords: []string{"webhooks/", "hooks."}, wide: true, generated: true},
		{ID: "telegram", Regex: `\d{6,12}:(AA[\w-]{30,})`, Keywords: []string{":aa"}, generated: true},
		{ID: "signed-url", Regex: `(?i)[?&;](?:sig|signature|x-amz-signature|x-goog-signature|x-amz-security-token|key|code)=([\w%+/=.-]{20,})`,
			Keywords: []string{"sig=", "signature=", "security-token=", "key=", "code="}, generated: true},
	}
}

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

func compiled(pattern string) *regexp.Regexp {
	re, ok := patterns.Load(pattern)
	if !ok {
		re, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return re.(*regexp.Regexp)
}

// How far from its keyword a secret is sought, and the length beyond which a word is data and no token.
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
		word := s[start:i]
		if len(word) >= 10 && (has(word, isDigit) || len(word) >= 20 && (!strings.Contains(word, ".") || random(word))) {
			words = append(words, span{start, i})
		}
	}
	return words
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

func (r *rule) accepts(s string, match, at span) bool {
	secret := s[at.start:at.end]
	folded := lower(secret)
	if r.generated {
		return random(secret) && !isWords(secret) && !strings.Contains(secret, Mark)
	}
	// A vendor's prefix and the right shape are proof enough, however dull the rest.
	if !r.named && slices.ContainsFunc(r.Keywords, func(k string) bool { return len(k) >= 4 && strings.HasPrefix(folded, lower(k)) }) {
		return true
	}
	if r.named && isWords(secret) {
		return false
	}
	quoted := at.start > 0 && isQuote(s[at.start-1])
	if !r.wide && !random(secret) && (!has(secret, isDigit) || !quoted && (r.named || strings.HasPrefix(secret, "s."))) {
		return false
	}
	if entropy(secret) <= r.Entropy || placeholder(strings.Trim(secret, `"'`)) || strings.Contains(secret, Mark) {
		return false
	}
	before, after := s[max(0, match.start-reach):match.start], s[match.end:min(len(s), match.end+reach)]
	after, _, _ = strings.Cut(after, "\n")
	targets := map[string]string{
		"":      secret,
		"match": before[skipBack(before, len(before), isName):] + s[match.start:match.end],
		"line":  before[strings.LastIndexByte(before, '\n')+1:] + s[match.start:match.end] + after,
	}
	allows := func(list allowlist) bool {
		// A long random value holds a short stop word by mere chance.
		stopped := slices.ContainsFunc(list.StopWords, func(word string) bool {
			return strings.Contains(folded, word) && (len(word) > 5 || !random(secret))
		})
		return list.Condition != "AND" && (stopped || slices.ContainsFunc(list.Regexes, func(pattern string) bool {
			return compiled(pattern).MatchString(targets[list.RegexTarget])
		}))
	}
	return !allows(rules().Allowlist) && !slices.ContainsFunc(r.Allowlists, allows)
}
