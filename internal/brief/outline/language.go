package outline

import (
	"path/filepath"
	"strings"
)

// language is one language or, with several bits set, a family.
type language uint

const (
	golang language = 1 << iota
	python
	typescript
	jsx // JavaScript, JSX and TSX: wherever <a> can open an element
	rust
	java
	kotlin
	csharp
	cpp // C too, since a header can be either
	ruby
	php
	swift
	shell

	unknown language = 0
	script           = typescript | jsx
)

// is reports whether the language is one of a family.
func (l language) is(family language) bool { return l&family != 0 }

func languageOf(path string) language {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".go":
		return golang
	case ".py", ".pyi", ".pyw":
		return python
	case ".ts", ".mts", ".cts":
		return typescript
	case ".js", ".mjs", ".cjs", ".jsx", ".tsx":
		return jsx
	case ".rs":
		return rust
	case ".java":
		return java
	case ".kt", ".kts":
		return kotlin
	case ".cs":
		return csharp
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx":
		return cpp
	case ".rb", ".rake":
		return ruby
	case ".php":
		return php
	case ".swift":
		return swift
	case ".sh", ".bash", ".zsh", ".ksh":
		return shell
	}
	return unknown
}
