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
	secretSettings          // names may be shown
	secretWhole
)

// IsSecretFile reports whether a file exists to hold secrets, as .env and id_rsa do. File shows no value from one.
func IsSecretFile(path string) bool { return kindOf(path) != ordinaryFile }

func kindOf(file string) fileKind {
	name := path.Base(lower(strings.ReplaceAll(file, `\`, "/")))
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	among := func(s string, list ...string) bool { return slices.Contains(list, s) }
	switch {
	case among(ext, ".go", ".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".md"):
		return ordinaryFile
	case among(ext, ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".netrc", ".pgpass", ".htpasswd",
		".git-credentials", ".vault-token"),
		among(name, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "_netrc"):
		return secretWhole
	case among(ext, ".env", ".envrc", ".flaskenv", ".npmrc", ".pypirc", ".tfvars", ".dockercfg", ".s3cfg"),
		strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || strings.HasPrefix(name, ".env_"),
		among(name, ".dev.vars", ".secrets", ".env~"),
		among(stem, "secrets", "credentials", ".credentials") && among(ext, "", ".json", ".yml", ".yaml", ".toml", ".ini", ".properties"):
		return secretSettings
	}
	return ordinaryFile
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
	closing := "" // the quote that a value opened on an earlier line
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
