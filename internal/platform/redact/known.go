package redact

import (
	"cmp"
	"slices"
	"strings"
)

// shortestKnown keeps a short value from taking every word that happens to hold it.
const shortestKnown = 6

// SecretsIn returns the secrets that Text would remove, so that they can also be removed where they stand without their name.
func SecretsIn(text string) []string {
	var secrets []string
	cleared := strings.Split(Text(text), "\n")
	for i, line := range strings.Split(text, "\n") {
		before, after, found := strings.Cut(cleared[min(i, len(cleared)-1)], Mark)
		secret := strings.Trim(strings.TrimSuffix(strings.TrimPrefix(line, before), after), "\"' \r")
		if found && len(secret) >= shortestKnown && !strings.Contains(secret, Mark) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// ValuesIn is SecretsIn for the contents of files that exist to hold secrets. There a value under a harmless name
// counts too, unless it reads like a plain word or a path.
func ValuesIn(contents ...string) []string {
	var secrets []string
	for _, content := range contents {
		secrets = append(secrets, SecretsIn(content)...)
		for line := range strings.Lines(content) {
			_, value, _ := strings.Cut(line, "=")
			value = strings.Trim(value, "\"' \r\n")
			if len(value) >= 2*shortestKnown && !strings.ContainsAny(value, ` /\`) && !all(value, isLower) {
				secrets = append(secrets, value)
			}
		}
	}
	return secrets
}

// SecretsOfEnv returns the secrets among variables of the form NAME=VALUE, which a command may print without their names.
func SecretsOfEnv(variables []string) []string {
	var secrets []string
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		c := candidate{kind: kindOfName(name), value: value, quoted: true, variable: true}
		// Such a word, like the password "postgres", is mostly printed in its ordinary sense.
		isShortWord := len(value) < 2*shortestKnown && all(value, isLetter)
		if c.kind != ordinaryName && len(value) >= shortestKnown && !isShortWord && c.isSecret() {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// Replacer returns a replacer that puts Mark in place of each of the secrets.
func Replacer(secrets []string) *strings.Replacer {
	// The longest comes first, since one secret may begin with another.
	longestFirst := slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range longestFirst {
		pairs = append(pairs, secret, Mark)
	}
	return strings.NewReplacer(pairs...)
}
