package outline

import "strings"

// keyworded reads a statement of Rust, Kotlin, Swift or PHP, where a keyword starts each declaration.
func (s statement) keyworded(in place) declaration {
	lang := s.f.lang
	for n := 0; n < len(s.head) && !among(s.at(n), " = { . -> :: => new "); n++ {
		name := ""
		if s.isWord(n + 1) {
			name = strings.Trim(s.at(n+1), "`")
		}
		switch key := s.at(n); {
		case among(name, " fn fun func function var let class interface ") && among(key, " const static class enum fun "):
			// Here the keyword only modifies the next one.
		case key == lang.functionKeyword():
			return declaration{name: s.functionName(n + 1), function: true, inside: local}
		case in == member && (lang == swift && among(key, " init deinit subscript ") || lang == kotlin && among(key, " init constructor ")):
			return declaration{name: key, function: true, inside: local}
		case key == "impl" && lang == rust, key == "extension" && lang == swift:
			return declaration{name: s.extended(n + 1), inside: member, silent: true}
		case key == "mod" && lang == rust:
			return declaration{name: name, silent: true}
		case key == "object" && s.at(n-1) == "companion":
			return declaration{inside: member}
		case key == "macro_rules" && s.isWord(n+2):
			return declaration{name: s.at(n + 2), function: true, opaque: true}
		case key == "use" || key == "import":
			return declaration{opaque: true}
		case name != "" && among(key, " class struct enum union trait interface object protocol actor "):
			return declaration{name: name, inside: member}
		case among(key, " const static type typealias val var let ") && name != "" && name != "val" && (lang != php || key == "const"):
			computed := lang.is(kotlin|swift) && in == member && s.find(" { get ") < s.find(" = ")
			implements := lang == kotlin && in != local && s.at(s.find(" = ")+1) == "object"
			if in != top && !computed && !implements {
				return declaration{opaque: true}
			}
			for n++; s.at(n) == "mut" || s.at(n) == "ref" || s.at(n) == "." || s.at(n+1) == "."; {
				n++
			}
			return declaration{name: s.at(n), function: computed, inside: member, opaque: !implements}
		}
	}
	if lang == rust || s.at(0) == "namespace" { // extern "C" { and macros that wrap items
		return declaration{inside: in}
	}
	return declaration{inside: local}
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
		if s.f.tokens[s.head[n]].end == s.head[n] && (s.f.lang == swift || s.isWord(n) || s.at(n) == ".") {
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

// typed reads a statement of C, C++, Java or C#, where a function is known by its shape.
func (s statement) typed(in scope) declaration {
	lang := s.f.lang
	stop := s.find(" = => { ")
	braced := s.at(stop) == "{"
	switch {
	case braced && (s.find(" namespace ") < stop || s.at(0) == "extern" && stop == 2 && !s.isWord(1)):
		return declaration{inside: top}
	case s.find(" typedef ") < stop && in.place == top:
		return declaration{name: s.typedefName(), opaque: true}
	case among(s.at(0), " using import package namespace typedef static_assert return if else for foreach while switch "),
		s.find(" friend ") < stop && !braced:
		return declaration{opaque: true}
	}
	if name := s.typeName(stop); name != "" {
		return declaration{name: name, inside: member}
	}
	if name := s.calleeName(stop); name != "" {
		// In Java, A(1) and A(1) { } at the head of an enum are its constants.
		constant := lang == java && s.at(1) == "(" && in.name != name && !strings.HasSuffix(in.name, "."+name)
		if !constant {
			return declaration{name: name, function: true, opaque: true}
		}
	}
	switch {
	case lang == csharp && in.place == member && s.at(stop-2) == "this":
		return declaration{name: "this[]", function: true, opaque: true}
	case lang == csharp && in.place == member && (braced || s.at(stop) == "=>") && s.isWord(stop-1):
		return declaration{name: s.at(stop - 1), function: true, opaque: true}
	case lang == cpp && in.place == top && s.at(stop) == "=":
		for stop--; s.at(stop) == "["; {
			stop--
		}
		if s.isWord(stop) {
			return declaration{name: s.qualified(stop, s.at(stop)), opaque: true}
		}
	}
	return declaration{opaque: true}
}

// typeName names the class, struct or the like that the statement defines.
func (s statement) typeName(stop int) string {
	n := s.find(" class struct union enum interface record ")
	if n >= stop || !s.isWord(n+1) {
		return ""
	}
	if s.f.lang != cpp {
		if s.at(n) == "union" || s.at(n-1) == ":" {
			return ""
		}
		if among(s.at(n+1), " class struct ") {
			n++
		}
		return s.at(n + 1)
	}
	name := ""
	for n++; n < stop && s.at(n) != ":" && s.at(stop) == "{"; n++ {
		switch {
		case s.at(n) == "(" && (!isMacro(s.at(n-1)) && s.at(n-1) != "alignas" || n == stop-1):
			return "" // a function that returns a struct
		case s.isWord(n) && s.at(n) != "final":
			name = s.qualified(n, s.at(n))
		}
	}
	return name
}

func (s statement) typedefName() string {
	name := ""
	for n, i := range s.head {
		if s.at(n) == "(" && s.f.text(i+1) == "*" {
			return s.f.text(i + 2)
		}
		if s.at(n) == "," || s.at(n) == "__attribute__" && s.at(n+2) == "" {
			break
		}
		if s.isWord(n) {
			name = s.at(n)
		}
	}
	return name
}

// calleeName names the function that the statement declares. Macros with arguments may stand before and after it.
func (s statement) calleeName(stop int) string {
	name, sure := "", false
	for n := 0; n < stop && !among(s.at(n), " : -> where throws , ") && (s.at(n) != "requires" || name == ""); n++ {
		if s.at(n) == "operator" && s.f.lang != java {
			return s.operatorName(n)
		}
		if i := s.head[n]; s.at(n) == "(" && s.f.text(i+1) == "*" && s.f.text(i+3) == "(" {
			return s.f.text(i + 2) // it returns a pointer to a function
		}
		next := n + 1
		if s.at(next) == "<" {
			next++
		}
		if !s.isWord(n) || s.at(next) != "(" || s.f.text(s.head[next]+1) == "*" && s.at(next+1) == "(" ||
			among(s.at(n), " __attribute__ __declspec __asm__ asm alignas decltype noexcept throw requires explicit void int public private protected internal static async ") {
			continue
		}
		macro := s.f.lang == cpp && isMacro(s.at(n))
		switch {
		case s.f.lang != cpp && n == 0 && s.at(stop) == "":
			return "" // a call
		case macro && n == 0 && stop == 2 && s.at(stop) == "{" && !strings.HasPrefix(s.at(0), "__"):
			return s.macroCall()
		case macro && n == 0 && stop == 2 && s.at(stop) == "":
			return ""
		case !macro || !sure:
			name, sure = s.qualified(n, s.at(n)), !macro || n > 0 && s.at(next+1) != "" && isMacro(s.at(next+1))
		}
	}
	return name
}

// macroCall names a function that a macro defines, such as TEST(Store,Get).
func (s statement) macroCall() string {
	name := ""
	for i := s.head[0]; i < s.head[2] && len(name) <= maxName; i++ {
		name += s.f.text(i)
	}
	return strings.Join(strings.Fields(name), " ")
}

func (s statement) operatorName(n int) string {
	name := "operator"
	for i := s.head[n] + 1; i < s.to && len(name) <= maxName && (s.f.text(i) != "(" || name == "operator"); i++ {
		if s.f.tokens[i].kind == word {
			name += " "
		}
		name += s.f.text(i)
	}
	return s.qualified(n, name)
}

// qualified puts the classes written before the nth token in front of name, as in Store<T>::~Store.
func (s statement) qualified(n int, name string) string {
	if s.at(n-1) == "~" {
		name = "~" + name
		n--
	}
	for s.at(n-1) == "::" && len(name) <= maxName {
		if n -= 2; s.at(n) == "<" {
			n--
		}
		if !s.isWord(n) {
			break
		}
		name = s.at(n) + "." + name
	}
	return name
}
