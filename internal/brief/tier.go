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

func tierOf(file string) Tier {
	lower := strings.ToLower(file)
	dirs, base, ext := strings.Split(path.Dir(lower), "/"), path.Base(lower), path.Ext(lower)
	source := anyOf(`.go .py .pyi .ts .tsx .mts .cts .js .jsx .mjs .cjs .rs .java .kt .kts .cs .c .h .cc .cpp .cxx .hh .hpp .rb .php
		.swift .sh .bash .zsh .sql .vue .svelte .scala .ex .exs .erl .hs .lua .m .mm .dart .zig .sol .proto .tf .pl .r .clj .ml .s`, ext)
	stem, _, _ := strings.Cut(base, ".")
	switch {
	case anyOf("package.json go.mod cargo.toml pyproject.toml requirements.txt gemfile pom.xml nginx.conf .env", base):
		return Critical
	case generatedPath(file), isLock(base), anyOf(".md .mdx .rst .adoc .txt", ext) && base != "cmakelists.txt",
		!source && (anyOf("doc docs", dirs...) || anyOf("readme changelog license licence copying notice authors", stem)):
		return Low
	case anyOf("test tests __tests__ spec specs testdata fixtures e2e", dirs...), anyOf("test tests spec conftest", words(path.Base(file))...):
		return Medium
	case dirs[0] == ".github", strings.HasPrefix(base, ".env."), anyOf("dockerfile docker-compose tsconfig webpack vite", stem),
		anyOf(`auth authn authz oauth oauth2 authentication authorization crypto security secret secrets password passwords
			token tokens credential credentials migration migrations`, words(file)...):
		return Critical
	case source:
		return High
	}
	return Medium
}

func isLock(base string) bool {
	return anyOf(".lock .lockb .lockfile", path.Ext(base)) ||
		anyOf("package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum packages.lock.json package.resolved", base)
}

func generatedPath(file string) bool {
	dirs, parts := strings.Split(path.Dir(file), "/"), strings.Split(path.Base(file), ".")
	return anyOf("dist vendor node_modules __pycache__ __snapshots__ __generated__ generated", dirs...) ||
		len(parts) > 2 && anyOf("min generated gen pb", parts[1:len(parts)-1]...) ||
		anyOf(".snap .map .pyc", path.Ext(file)) || strings.HasSuffix(parts[0], "_pb2")
}

// generatedText looks for the comment that generators put at the top.
func generatedText(data []byte) bool {
	for line := range bytes.Lines(data[:min(len(data), 1024)]) {
		if strings.IndexByte("/#*-;<", line[0]) >= 0 && (bytes.Contains(line, []byte("@generated")) ||
			bytes.Contains(line, []byte("DO NOT EDIT")) && bytes.Contains(bytes.ToLower(line), []byte("generated"))) {
			return true
		}
	}
	return false
}
