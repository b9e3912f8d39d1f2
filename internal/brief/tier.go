package brief

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/platform/fault"
)

// Tier is how much a file matters to the next reader. The first matters most.
type Tier int

// The tiers.
const (
	Critical Tier = iota
	High
	Medium
	Low
)

const tierNames = "critical high medium low"

func (t Tier) String() string { return strings.Fields(tierNames)[t] }

// ParseTier reads the priority_threshold setting.
func ParseTier(text string) (Tier, error) {
	if i := slices.Index(strings.Fields(tierNames), strings.ToLower(text)); i >= 0 {
		return Tier(i), nil
	}
	return Low, fault.Refuse("compression.priority_threshold is %q", text).WithHint("set it to critical, high, medium or low")
}

// anyOf reports whether the space-separated list holds one of the words.
func anyOf(list string, words ...string) bool {
	for item := range strings.FieldsSeq(list) {
		if slices.Contains(words, item) {
			return true
		}
	}
	return false
}

// words splits at punctuation and where a capital follows a small letter, and lowers the case.
func words(text string) []string {
	var spaced strings.Builder
	last := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// The words that decide a file's tier, in lower case.
const (
	sourceExtensions = `.go .py .pyi .ts .tsx .mts .cts .js .jsx .mjs .cjs .rs .java .kt .kts .cs .c .h .cc .cpp .cxx .hh .hpp .rb .php
		.swift .sh .bash .zsh .sql .vue .svelte .scala .ex .exs .erl .hs .lua .m .mm .dart .zig .sol .proto .tf .pl .r .clj .ml .s`
	manifestNames  = "package.json go.mod cargo.toml pyproject.toml requirements.txt gemfile pom.xml nginx.conf .env"
	buildToolStems = "dockerfile docker-compose tsconfig webpack vite"
	sensitiveWords = `auth authn authz oauth oauth2 authentication authorization crypto security secret secrets password passwords
		token tokens credential credentials migration migrations`
	proseExtensions = ".md .mdx .rst .adoc .txt"
	proseStems      = "readme changelog license licence copying notice authors"
	testDirs        = "test tests __tests__ spec specs testdata fixtures e2e"
	testWords       = "test tests spec conftest"
)

// tierOf judges a file by its path. The first rule that applies decides, so the test of a login is a test.
func tierOf(file string) Tier {
	lower := strings.ToLower(file)
	dirs, base, ext := strings.Split(path.Dir(lower), "/"), path.Base(lower), path.Ext(lower)
	stem, _, _ := strings.Cut(base, ".")

	isSource := anyOf(sourceExtensions, ext)
	isProse := anyOf(proseExtensions, ext) && base != "cmakelists.txt"
	isInDocs := anyOf("doc docs", dirs...) || anyOf(proseStems, stem)
	isTest := anyOf(testDirs, dirs...) || anyOf(testWords, words(path.Base(file))...)
	isBuildSetting := dirs[0] == ".github" || strings.HasPrefix(base, ".env.") || anyOf(buildToolStems, stem)
	switch {
	case anyOf(manifestNames, base):
		return Critical
	case isGeneratedPath(file), isLockFile(base), isProse, isInDocs && !isSource:
		return Low
	case isTest:
		return Medium
	case isBuildSetting, anyOf(sensitiveWords, words(file)...):
		return Critical
	case isSource:
		return High
	}
	return Medium
}

func isLockFile(base string) bool {
	return anyOf(".lock .lockb .lockfile", path.Ext(base)) ||
		anyOf("package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum packages.lock.json package.resolved", base)
}

func isGeneratedPath(file string) bool {
	dirs, nameParts := strings.Split(path.Dir(file), "/"), strings.Split(path.Base(file), ".")
	inOutputDir := anyOf("dist vendor node_modules __pycache__ __snapshots__ __generated__ generated", dirs...)
	hasInfix := len(nameParts) > 2 && anyOf("min generated gen pb", nameParts[1:len(nameParts)-1]...)
	return inOutputDir || hasInfix || anyOf(".snap .map .pyc", path.Ext(file)) || strings.HasSuffix(nameParts[0], "_pb2")
}

// isGeneratedText looks for the comment that generators put at the top of a file.
func isGeneratedText(data []byte) bool {
	for line := range bytes.Lines(data[:min(len(data), 1024)]) {
		if isComment := strings.IndexByte("/#*-;<", line[0]) >= 0; !isComment {
			continue
		}
		forbidsEditing := bytes.Contains(line, []byte("DO NOT EDIT")) && bytes.Contains(bytes.ToLower(line), []byte("generated"))
		if forbidsEditing || bytes.Contains(line, []byte("@generated")) {
			return true
		}
	}
	return false
}
