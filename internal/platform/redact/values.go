package redact

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// place is what the name of a file says of the values in it.
type place struct {
	settings bool // A bare word is a value, and runs to the end of its line.
	source   bool // A bare word is a name.
	locale   bool // A value is a text for the screen.
}

var localeFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|/)(?:locales?|_locales|i18n|l10n|lang|translations?|values(?:-\w+)?)/|` +
		`(?:^|[/._])(?:en|de|fr|es|it|pt|nl|sv|da|nb|fi|pl|cs|tr|ru|uk|ja|ko|zh)(?:[-_][a-z]{2,4})?\.(?:json|ya?ml|properties|arb|toml)$`)
})

func placeOf(file string) place {
	if file == "" {
		return place{}
	}
	ext := lower(path.Ext(file))
	return place{
		settings: among(ext, ".yml", ".yaml", ".ini", ".cfg", ".cnf", ".conf", ".properties"),
		source: among(ext, ".go", ".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".rs", ".java", ".kt", ".scala", ".swift", ".c", ".h",
			".cc", ".cpp", ".hpp", ".cs", ".rb", ".php", ".dart", ".ex", ".exs", ".lua", ".vue", ".svelte", ".proto", ".graphql"),
		locale: localeFile().MatchString(file),
	}
}

// candidate is a value that follows a telling name.
type candidate struct {
	kind     nameKind
	value    string
	quoted   bool
	variable bool // Its name is a variable of the environment.
	tight    bool // It follows = with no blank, as in a connection string.
	place
}

func (c candidate) isSecret() bool {
	value := c.value
	switch {
	case len(value) < 4, isPlaceholder(value), isKeyword(value), isVersion(value), isLocation(value):
		return false
	case c.kind == headerName:
		encoded := isMixed(value) || isRandom(value) || strings.HasSuffix(value, "=")
		return len(value) >= 8 && encoded
	case c.locale && !isGenerated(value):
		return false
	case c.kind == hintingName:
		return c.isLiteral() && isGenerated(value)
	case c.kind == passwordName:
		return c.isPassword()
	case isSpaced(value), len(value) < 8, !c.isLiteral():
		return false
	case c.variable:
		return true
	case c.quoted:
		return isMixed(value) || isRandom(value)
	}
	return isMixed(value) && isRandom(value) && !isWords(value)
}

func (c candidate) isLiteral() bool { return c.quoted || !isExpression(c.value) }

func (c candidate) isPassword() bool {
	value := c.value
	switch {
	case c.variable:
		return c.isLiteral() || !strings.ContainsAny(value[len(value)-1:], ",)([")
	case c.settings && !isSpaced(value) && all(value, isName) && !isUpper(value[0]):
		return true
	case isLabel(value):
		return false
	case c.quoted:
		betweenLiterals := strings.HasPrefix(value, " ") || strings.HasPrefix(value, "+")
		sentence := isSpaced(value) && !isMixed(value)
		return !betweenLiterals && !sentence
	case c.settings:
		return true
	case c.source && !c.tight && isIdentifier(value):
		return false
	}
	return c.isLiteral() && isMixed(value) && len(value) >= 6
}

// isIdentifier matches a name of several words. One word and a number is as likely a password in a comment.
func isIdentifier(value string) bool {
	value = strings.TrimRight(value, ";")
	snake := all(value, isName) && strings.Contains(value, "_") && !has(value, isUpper)
	readable := snake || isWords(value)
	return readable && len(nameParts(value)) > 2
}

func isMixed(value string) bool  { return has(value, isDigit) && has(value, isLetter) }
func isSpaced(value string) bool { return strings.ContainsAny(value, " \t") }

// isGenerated matches a value that no person would write as a name.
func isGenerated(value string) bool {
	if len(value) < 8 || isSpaced(value) || isWords(value) {
		return false
	}
	longAndMixed := isMixed(value) && len(value) >= 16
	return isRandom(value) || longAndMixed
}

// isKeyword matches what says something about a value in place of being one.
func isKeyword(value string) bool {
	return among(lower(strings.TrimRight(value, ",;")), "true", "false", "null", "none", "undefined", "string", "text", "boolean",
		"required", "optional", "hidden", "enabled", "disabled", "include", "omit", "same-origin")
}

// isVersion matches the version of a package such as hash-password.
func isVersion(value string) bool {
	return strings.Count(value, ".") == 2 && strings.Trim(value, "^~.0123456789") == ""
}

// isLocation matches a path, a route or an address, unless a part of it could itself be a secret.
func isLocation(value string) bool {
	opens := func(opening string) bool { return strings.HasPrefix(value, opening) }
	if !slices.ContainsFunc([]string{"/", "./", "../", "~/", "$HOME/", "http://", "https://", "file://"}, opens) {
		return false
	}
	for part := range strings.SplitSeq(value, "/") {
		strange := has(part, func(c byte) bool { return !isName(c) && !strings.ContainsRune("~$:{}<>,;", rune(c)) })
		if strange || isGenerated(part) {
			return false
		}
	}
	return true
}

// isLabel matches what a form calls a password, and a sentence about one.
func isLabel(value string) bool {
	if slices.ContainsFunc(strings.Fields(value), isGenerated) {
		return false
	}
	if isSpaced(value) {
		if isUpper(value[0]) || value[0] >= utf8.RuneSelf {
			return true
		}
	} else if has(value, isDigit) {
		return false
	}
	folded := strings.ToLower(value)
	return slices.ContainsFunc([]string{"pass", "kennwort", "contraseña", "senha", "wachtwoord", "lösenord", "adgangskode",
		"salasana", "hasło", "heslo", "jelszó", "şifre", "parola", "пароль", "パスワード", "密码", "密碼", "비밀번호"}, func(word string) bool {
		readable := isSpaced(value) || isWords(value) || !all(word, isLetter)
		return readable && strings.Contains(folded, word)
	})
}

// isWords matches a name as people make them, such as Base64UrlString or todo-app-v1. Generated text breaks into
// many short parts, and has few vowels.
func isWords(value string) bool {
	value = strings.TrimRight(value, ";,:")
	if has(value, func(c byte) bool { return !isName(c) && c != ':' && c != '/' }) {
		return false
	}
	const longestWord, longestNumber = 14, 5
	var numbers, short, letters, vowels int
	for _, part := range nameParts(value) {
		if isDigit(part[0]) {
			numbers++
			if len(part) > longestNumber {
				return false
			}
			continue
		}
		if len(part) > longestWord {
			return false
		}
		if len(part) <= 2 && !among(part, "id", "db", "at", "to", "by", "of", "in", "on", "my", "is", "if", "or", "up", "no", "ui", "v") {
			short++
		}
		letters += len(part)
		for _, vowel := range "aeiouy" {
			vowels += strings.Count(part, string(vowel))
		}
	}
	separated := strings.ContainsAny(value, "_-.:/")
	if separated {
		return letters > 0 && numbers <= 2 && short <= 1 && vowels*5 >= letters
	}
	if short == 1 && letters >= 12 {
		return numbers <= 1 && vowels*3 >= letters
	}
	return letters > 0 && numbers <= 2 && short == 0 && vowels*4 >= letters
}

// isExpression matches a call, an index, an argument or a qualified name.
func isExpression(value string) bool {
	head := value[:skip(value, 0, isName)]
	if isRandom(head) && !isWords(head) {
		return false
	}
	if len(head) == len(value) {
		return strings.Contains(strings.TrimRight(head, "."), ".")
	}
	if head == "" && strings.ContainsAny(value[:1], "&*") {
		return true
	}
	return strings.ContainsAny(value[len(head):][:1], "([{,)")
}
