package workspace

import (
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/redact"
)

// A command such as `API_KEY=$WORK_KEY claude` takes a secret from the environment. What we store of the command has
// the variable's name between these marks in its place, and the next launch fills that in from its own environment.
const (
	secretOpen  = "<secret from $"
	secretClose = ">"
)

// hideSecrets replaces the values of env's secret variables in the words by their names.
func hideSecrets(env proc.Env, words ...string) []string {
	const shortestSecret = 8
	words = slices.Clone(words)
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if len(value) < shortestSecret {
			continue
		}
		for i, word := range words {
			if strings.Contains(word, value) && isSecret(variable, word) {
				words[i] = strings.ReplaceAll(word, value, secretOpen+name+secretClose)
			}
		}
	}
	return words
}

// HoldsSecret reports whether a text has the value of one of env's secret variables in it.
func HoldsSecret(env proc.Env, text string) bool { return hideSecrets(env, text)[0] != text }

// isSecret reports whether the redactor would hide the variable's value, there or in the word that holds it.
func isSecret(variable, word string) bool {
	_, value, _ := strings.Cut(variable, "=")
	return redact.Text(variable) != variable || !strings.Contains(redact.Text(word), value)
}

// fillSecrets undoes hideSecrets. It refuses if env lacks one of the variables.
func fillSecrets(env proc.Env, words ...string) ([]string, error) {
	words = slices.Clone(words)
	for i, word := range words {
		parts := strings.Split(word, secretOpen)
		words[i] = parts[0]
		for _, part := range parts[1:] {
			name, rest, closed := strings.Cut(part, secretClose)
			switch {
			case !closed:
				words[i] += secretOpen + part
			case env.Get(name) == "":
				return nil, fault.Refuse("its command needs the secret in $%s, which is never stored", name).
					WithHint("export %s, and run this again", name)
			default:
				words[i] += env.Get(name) + rest
			}
		}
	}
	return words, nil
}

// withSecrets returns the member with the secrets that its stored command names.
func withSecrets(m Member) (Member, error) {
	words, err := fillSecrets(m.Env, append([]string{m.Client}, m.Args...)...)
	if err != nil {
		return m, err
	}
	m.Client, m.Args = words[0], words[1:]
	return m, nil
}

// storedSession returns the launch's session without its secrets, so that it may be stored.
func (l Launch) storedSession() client.Session {
	s := l.Session
	s.GivenName = hideSecrets(l.Env, s.GivenName)[0]
	s.Program = hideSecrets(l.Env, s.Program...)
	s.Args = hideSecrets(l.Env, s.Args...)
	return s
}
