package redact

import (
	"regexp"
	"strings"
)

// looserRules find secrets for which the rules of gitleaks are too strict.
func looserRules() []*rule {
	return []*rule{
		{ID: "bearer", Regex: `(?i)\bbearer +([\w.~+/-]{16,}=*)`, Keywords: []string{"bearer "}},
		{ID: "prose", Regex: `(?i)\bpassword (?:is|was) ["'\x60]?([^\s"'\x60]*[a-z][^\s"'\x60]*\d[^\s"'\x60]*)`,
			Keywords: []string{"password is", "password was"}, wide: true},
		// The rule of gitleaks lets through any password that merely begins with x, test or pass.
		{ID: "curl", Regex: `\bcurl\b.*\s(?:-u|--user)[ =]?["']?[^\s:"']+:([^\s"'\x60]{6,})`, Keywords: []string{"curl"}, wide: true},
		// Vendors change the length of their tokens more often than the prefix.
		{ID: "prefixed",
			Regex: `\b((?:sk-(?:ant|proj|svcacct|or)-|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-)[\w-]{20,}|A[KS]IA[A-Z0-9]{16}\b)`,
			Keywords: []string{"sk-ant-", "sk-proj-", "sk-svcacct-", "sk-or-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_",
				"glpat-", "xoxa", "xoxb", "xoxe", "xoxp", "xoxr", "xoxs", "akia", "asia"}},
	}
}

// newerRules know the tokens that gitleaks has no rule for.
func newerRules() []*rule {
	prefixes := strings.Fields(`gsk_ xai- whsec_ GOCSPX- ya29. dckr_pat_ dckr_oat_ hf_ r8_ pplx- tvly- nvapi- csk- sk- sbp_ sb_secret_
		lsv2_ pcsk_ fw_ figd_ tskey- ntn_ lin_api_ xapp- rk_live_ sntrys_ sntryu_ glrt- phx_ re_ npg_ napi_
		nfp_ vcp_ fo1_ ATATT ATBB AVNS_ 1//0`)
	quoted := make([]string, len(prefixes))
	for i, prefix := range prefixes {
		quoted[i] = regexp.QuoteMeta(prefix)
	}
	return []*rule{
		{ID: "newer", Regex: `(?:^|[^\w/-])((?:` + strings.Join(quoted, "|") + `)[\w-]{12,}(?:\.[\w-]{12,})*=*)`,
			Keywords: prefixes, generated: true},
		{ID: "webhook", Regex: `(?:discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+|` +
			`hooks\.zapier\.com/hooks/catch/\d+|hooks\.slack\.com/\w+/\w+/\w+)/([\w-]{6,})`,
			Keywords: []string{"webhooks/", "hooks."}, wide: true, generated: true},
		{ID: "telegram", Regex: `\d{6,12}:(AA[\w-]{30,})`, Keywords: []string{":aa"}, generated: true},
		{ID: "signed-url", Regex: `(?i)[?&;](?:sig|signature|x-amz-signature|x-goog-signature|x-amz-security-token|key|code)=([\w%+/=.-]{20,})`,
			Keywords: []string{"sig=", "signature=", "security-token=", "key=", "code="}, generated: true},
	}
}
