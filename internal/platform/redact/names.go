package redact

import (
	"slices"
	"strings"
)

// worth is how surely a name stands for a secret.
type worth int

const (
	ordinary worth = iota
	perhaps        // a key of any kind, or a name that merely holds a telling word: only a generated value counts
	maybe          // a token or an API key, which a parser has too
	surely         // a password
	header         // Authorization, whose value follows a scheme
)

// worthOf judges a name by its last words, however they are joined.
func worthOf(name string) worth {
	if !holdsStem(name) {
		return ordinary
	}
	parts := nameParts(name)
	for len(parts) > 1 && all(parts[len(parts)-1], isDigit) {
		parts = parts[:len(parts)-1]
	}
	joined, last, qualifier := strings.Join(parts, ""), parts[len(parts)-1], ""
	if len(parts) > 1 {
		qualifier = parts[len(parts)-2]
	}
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(joined, suffix) })
	}
	switch {
	case ends("password", "passwd", "passphrase", "passwort", "passcode", "requirepass", "storepass", "sshpass"), name == "Pwd":
		return surely
	case last == "pass" && among(qualifier, "", "first", "second", "last", "next", "single", "multi", "two", "render", "shadow", "by", "all", "low", "high"):
		return perhaps
	case among(last, "pass", "pwd") && qualifier != "":
		return surely
	case ends("secret", "token", "apikey", "secretkey", "accesskey", "accountkey", "privatekey", "secretkeybase", "credentials",
		"signingkey", "encryptionkey", "masterkey", "licensekey", "authkey", "hmackey", "jwtkey"), last == "pwd", strings.HasSuffix(lower(name), "_auth"):
		return maybe
	case ends("authorization"):
		return header
	case strings.HasSuffix(name, "_KEY"), among(last, "auth", "credential", "creds", "psk"):
		return perhaps
	case among(last, "id", "ids", "url", "uri", "file", "path", "dir", "name", "type", "hash", "ref", "arn", "version", "endpoint", "pattern", "regex", "chars"):
		return ordinary
	case strings.Contains(joined, "password"), strings.Contains(joined, "apikey"), slices.Contains(parts, "secret"), slices.Contains(parts, "token"):
		return perhaps
	}
	return ordinary
}

// holdsStem is the quick test that lets nearly every word of a text pass unexamined.
func holdsStem(name string) bool {
	for i := 0; i+3 <= len(name); i++ {
		switch string([]byte{name[i] | 0x20, name[i+1] | 0x20, name[i+2] | 0x20}) {
		case "pas", "pwd", "psk", "cre", "tok", "key", "uth":
			return true
		}
	}
	return false
}

// nameParts splits a name into its words and numbers, in small letters.
func nameParts(name string) (parts []string) {
	for i := 0; i < len(name); {
		start := i
		switch {
		case isDigit(name[i]):
			i = skip(name, i, isDigit)
		case isLetter(name[i]):
			i = wordEnd(name, i)
		default:
			i++
			continue
		}
		parts = append(parts, lower(name[start:i]))
	}
	return parts
}

// wordEnd reads "APIKey" as API and Key.
func wordEnd(name string, start int) int {
	capitals := skip(name, start, isUpper)
	end := skip(name, capitals, isLower)
	if capitals-start > 1 && end > capitals {
		return capitals - 1
	}
	return end
}

func among(s string, list ...string) bool { return slices.Contains(list, s) }
