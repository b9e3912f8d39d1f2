package outline

import "strings"

// keyworded reads a statement of Rust, Kotlin, Swift or PHP, where a keyword starts each declaration.
func (s statement) keyworded(in place) declaration {
	for n := 0; n < len(s.head) && !among(s.at(n), " = { . -> :: => new "); n++ {
		if d, found := s.declaredAt(n, in); found {
			return d
		}
	}
	// A namespace, an extern block and a macro that wraps items all hold what the place around them holds.
	if s.f.lang == rust || s.at(0) == "namespace" {
		return declaration{inside: in}
	}
	return declaration{inside: local}
}

// declaredAt returns the declaration that the nth token starts, if that is a keyword.
func (s statement) declaredAt(n int, in place) (declaration, bool) {
	lang, keyword, name := s.f.lang, s.at(n), ""
	if s.isWord(n + 1) {
		name = strings.Trim(s.at(n+1), "`")
	}
	modifiesNextKeyword := among(name, " fn fun func function var let class interface ") && among(keyword, " const static class enum fun ")
	switch {
	case modifiesNextKeyword:
		return declaration{}, false
	case keyword == lang.functionKeyword():
		return declaration{name: s.functionName(n + 1), function: true, inside: local}, true
	case in == member && lang.isSpecialMethod(keyword):
		return declaration{name: keyword, function: true, inside: local}, true
	case keyword == "impl" && lang == rust, keyword == "extension" && lang == swift:
		return declaration{name: s.extended(n + 1), inside: member, silent: true}, true
	case keyword == "mod" && lang == rust:
		return declaration{name: name, silent: true}, true
	case keyword == "object" && s.at(n-1) == "companion":
		return declaration{inside: member}, true
	case keyword == "macro_rules" && s.isWord(n+2):
		return declaration{name: s.at(n + 2), function: true, opaque: true}, true
	case keyword == "use" || keyword == "import":
		return declaration{opaque: true}, true
	case name != "" && among(keyword, " class struct enum union trait interface object protocol actor "):
		return declaration{name: name, inside: member}, true
	case name != "" && name != "val" && lang.declaresValue(keyword):
		return s.namedValue(n+1, in), true
	}
	return declaration{}, false
}

// namedValue reads a constant, variable or type alias whose name starts at the nth token. Below the top level,
// one is a symbol only if it has code of its own.
func (s statement) namedValue(n int, in place) declaration {
	lang, equals := s.f.lang, s.find(" = ")
	isComputed := lang.is(kotlin|swift) && in == member && s.find(" { get ") < equals
	isObject := lang == kotlin && in != local && s.at(equals+1) == "object"
	if in != top && !isComputed && !isObject {
		return declaration{opaque: true}
	}
	for among(s.at(n), " mut ref . ") || s.at(n+1) == "." { // This skips modifiers and a receiver.
		n++
	}
	return declaration{name: s.at(n), function: isComputed, inside: member, opaque: !isObject}
}

// isSpecialMethod reports whether a keyword is itself the name of a method.
func (l language) isSpecialMethod(keyword string) bool {
	switch l {
	case swift:
		return among(keyword, " init deinit subscript ")
	case kotlin:
		return among(keyword, " init constructor ")
	default:
		return false
	}
}

func (l language) declaresValue(keyword string) bool {
	if l == php {
		return keyword == "const"
	}
	return among(keyword, " const static type typealias val var let ")
}

func (l language) functionKeyword() string {
	switch l {
	case rust:
		return "fn"
	case kotlin:
		return "fun"
	case swift:
		return "func"
	default:
		return "function"
	}
}

// functionName joins what stands between the keyword and the parameters: a name, an operator, or a receiver and a name.
func (s statement) functionName(n int) string {
	name := ""
	for ; n < len(s.head) && s.at(n) != "(" && len(name) <= maxName; n++ {
		isBracket := s.f.tokens[s.head[n]].end != s.head[n]
		mayBeInName := s.f.lang == swift || s.isWord(n) || s.at(n) == "."
		if mayBeInName && !isBracket {
			name += strings.Trim(s.at(n), "`")
		}
	}
	return name
}

// extended names the type that an impl or an extension is for.
func (s statement) extended(n int) string {
	name := ""
	for ; n < len(s.head) && !among(s.at(n), " { where : + "); n++ {
		switch {
		case s.at(n-1) == ".":
			name = qualify(name, s.at(n))
		case s.isWord(n) && s.at(n) != "for" && s.at(n-1) != "'":
			name = s.at(n)
		}
	}
	return name
}
