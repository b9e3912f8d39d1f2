package redact

import (
	"slices"
	"strings"
)

// nameKind says what sort of secret a name stands for. The kinds before header are in the order of their certainty.
type nameKind int

const (
	ordinaryName nameKind = iota
	hintingName           // The name is a key of any kind, or merely holds a telling word, so only a generated value counts.
	tokenName             // The name is that of a token or an API key, but a parser has tokens too.
	passwordName          // The name is that of a password.
	headerName            // The name is Authorization, whose value follows a scheme.
)

// kindOfName judges a name by its last words, however they are joined.
func kindOfName(name string) nameKind {
	if !holdsStem(name) {
		return ordinaryName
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
		return passwordName
	case last == "pass" && among(qualifier, "", "first", "second", "last", "next", "single", "multi", "two",
		"render", "shadow", "by", "all", "low", "high"):
		return hintingName
	case among(last, "pass", "pwd") && qualifier != "":
		return passwordName
	case ends("secret", "token", "apikey", "secretkey", "accesskey", "accountkey", "privatekey", "secretkeybase", "credentials",
		"signingkey", "encryptionkey", "masterkey", "licensekey", "authkey", "hmackey", "jwtkey"):
		return tokenName
	case last == "pwd", strings.HasSuffix(lower(name), "_auth"):
		return tokenName
	case ends("authorization"):
		return headerName
	case strings.HasSuffix(name, "_KEY"), among(last, "auth", "credential", "creds", "psk"):
		return hintingName
	case among(last, "id", "ids", "url", "uri", "file", "path", "dir", "name", "type", "hash", "ref", "arn",
		"version", "endpoint", "pattern", "regex", "chars"):
		return ordinaryName
	case strings.Contains(joined, "password"), strings.Contains(joined, "apikey"):
		return hintingName
	case slices.Contains(parts, "secret"), slices.Contains(parts, "token"):
		return hintingName
	}
	return ordinaryName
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
