package redact

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type fileKind int

const (
	ordinaryFile   fileKind = iota
	secretSettings          // Its names may be shown.
	secretAlone             // A word on a line of its own is the secret.
	secretWhole
)

// IsSecretFile reports whether a file exists to hold secrets, as .env and id_rsa do. File shows no value from one.
func IsSecretFile(path string) bool { return kindOfFile(path) != ordinaryFile }

func kindOfFile(file string) fileKind {
	file = lower(strings.ReplaceAll(file, `\`, "/"))
	name := originalName(path.Base(file))
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	switch {
	case among(ext, ".go", ".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".md"):
		return ordinaryFile
	case among(ext, ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".netrc", ".pgpass", ".htpasswd",
		".git-credentials", ".vault-token"),
		among(name, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "_netrc", "pgpass.conf", "htpasswd"):
		return secretWhole
	case isEnvFile(name), among(ext, ".envrc", ".flaskenv", ".npmrc", ".pypirc", ".tfvars", ".tfstate", ".dockercfg", ".s3cfg", ".secrets"),
		strings.HasSuffix(name, ".tfvars.json"), name == ".dev.vars":
		return secretSettings
	case among(ext, "", ".json", ".yml", ".yaml", ".toml", ".ini", ".properties", ".conf") && namesSecrets(stem):
		return secretSettings
	case among(ext, "", ".txt") && path.Base(path.Dir(file)) == "secrets":
		return secretAlone
	case among(ext, ".secret", ".token", ".password"), ext == name && kindOfName(name) > hintingName:
		return secretAlone
	case among(ext, "", ".txt") && kindOfName(strings.TrimSuffix(stem, "s")) > hintingName:
		return secretAlone
	}
	return ordinaryFile
}

// originalName takes off what a copy or a backup adds to a file's name.
func originalName(name string) string {
	for {
		name = strings.TrimSuffix(strings.TrimRight(name, "~"), " copy")
		ext := path.Ext(name)
		numbered := len(ext) > 1 && all(ext[1:], isDigit)
		added := numbered || among(ext, ".bak", ".backup", ".old", ".orig", ".save", ".copy", ".tmp")
		if ext == name || !added {
			return name
		}
		name = strings.TrimSuffix(name, ext)
	}
}

// isEnvFile matches .env, .env.test, prod.env and env.local.
func isEnvFile(name string) bool {
	if path.Ext(name) == ".env" || strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || strings.HasPrefix(name, ".env_") {
		return true
	}
	ext := path.Ext(name)
	stage := among(ext, ".local", ".dev", ".development", ".test", ".stage", ".staging", ".prod", ".production", ".list", ".txt")
	return stage && slices.Contains(strings.Split(name, "."), "env")
}

// namesSecrets matches secrets, secrets.prod and app-credentials, and not the tools that only refer to secrets.
func namesSecrets(stem string) bool {
	words := nameParts(stem)
	if slices.ContainsFunc(words, func(word string) bool {
		return among(word, "external", "sealed", "schema", "detect", "scan", "check", "rotate", "sync")
	}) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool { return among(word, "secrets", "credentials", "creds") })
}

// loneWords finds the lines that are one word. A file named for a password may also be the text of a mail about one.
func loneWords(content string) (found []span) {
	at, lines := 0, strings.Count(strings.TrimSpace(content), "\n")+1
	for line := range strings.Lines(content) {
		word := strings.TrimSpace(line)
		sentence := isSpaced(word) && isLabel(word)
		whole := lines == 1 && word != "" && !sentence
		if whole || isLoneSecret(word) {
			start := at + strings.Index(line, word)
			found = append(found, span{start, start + len(word)})
		}
		at += len(line)
	}
	return found
}

func isLoneSecret(word string) bool {
	return !isSpaced(word) && isMixed(word) && !isPlaceholder(word) && !isLocation(word)
}

var (
	setting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\x{FEFF}?\s*(?:[#;]\s*)?(?:export\s+)?(?:([\w.-]+)\s*=|"([\w.-]+)"\s*[:=]|([\w.-]+):(?:\s|$))[ \t]*`)
	})
	structure = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(?:\[[\w .-]+\]|[-\[\]{},#]*)\s*$`) })
)

// namesOnly keeps the names and the structure of a settings file. Comments go too: old values end up in them.
func namesOnly(content string) string {
	var out strings.Builder
	closing := "" // It holds the quote that a value opened on an earlier line.
	for line := range strings.Lines(content) {
		text := strings.TrimRight(line, "\r\n")
		kept := 0
		switch {
		case closing != "":
			if closes(text, closing) {
				closing = ""
			}
		case structure().MatchString(text):
			kept = len(text)
		default:
			kept = nameLength(text)
			if value := text[kept:]; kept > 0 && structure().MatchString(value) && !has(value, isAlnum) {
				kept = len(text)
			} else if kept > 0 && !strings.ContainsAny(text[:kept], "#;") {
				closing = openQuote(value)
			}
		}
		out.WriteString(text[:kept])
		if kept < len(text) {
			out.WriteString(Mark)
		}
		out.WriteString(line[len(text):])
	}
	return out.String()
}

// nameLength measures a line up to its value. Padded base64 looks like a name with no value, and is none.
func nameLength(line string) int {
	m := setting().FindStringSubmatch(line[:min(len(line), 256)])
	if m == nil {
		return 0
	}
	name := m[1] + m[2] + m[3]
	if strings.Trim(line[len(m[0]):], "=") == "" && m[1] != "" && name != strings.ToUpper(name) && !strings.ContainsAny(name, "_.-") {
		return 0
	}
	return len(m[0])
}

// openQuote returns the quote that a value opens and does not close, or "".
func openQuote(value string) string {
	for _, quote := range []string{`"""`, `'''`, `"`, `'`, "`"} {
		if rest, ok := strings.CutPrefix(value, quote); ok {
			if closes(rest, quote) {
				return ""
			}
			return quote
		}
	}
	return ""
}

func closes(text, quote string) bool {
	return strings.Contains(strings.ReplaceAll(strings.ReplaceAll(text, `\\`, ""), `\"`, ""), quote)
}
