package outline

import "strings"

// typed reads a statement of C, C++, Java or C#, where a function is known by its shape.
func (s statement) typed(in scope) declaration {
	lang := s.f.lang
	stop := s.find(" = => { ")
	braced := s.at(stop) == "{"
	isExternBlock := s.at(0) == "extern" && stop == 2 && !s.isWord(1)
	switch {
	case braced && isExternBlock, braced && s.find(" namespace ") < stop:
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
	if name := s.typedFunctionName(stop); name != "" {
		// In Java, A(1) and A(1) { } at the head of an enum are its constants.
		isEnumConstant := lang == java && s.at(1) == "(" && in.name != name && !strings.HasSuffix(in.name, "."+name)
		if !isEnumConstant {
			return declaration{name: name, function: true, opaque: true}
		}
	}
	switch {
	case lang == csharp && in.place == member:
		return s.csharpProperty(stop)
	case lang == cpp && in.place == top && s.at(stop) == "=":
		return s.cppGlobal(stop)
	}
	return declaration{opaque: true}
}

// csharpProperty reads an indexer, or a property whose body starts at stop. A field gets no name.
func (s statement) csharpProperty(stop int) declaration {
	switch {
	case s.at(stop-2) == "this":
		return declaration{name: "this[]", function: true, opaque: true}
	case among(s.at(stop), " { => ") && s.isWord(stop-1):
		return declaration{name: s.at(stop - 1), function: true, opaque: true}
	}
	return declaration{opaque: true}
}

// cppGlobal reads a variable or an array whose = is at the given place.
func (s statement) cppGlobal(equals int) declaration {
	n := equals - 1
	for s.at(n) == "[" {
		n--
	}
	if !s.isWord(n) {
		return declaration{opaque: true}
	}
	return declaration{name: s.qualified(n, s.at(n)), opaque: true}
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
	if s.at(stop) != "{" {
		return ""
	}
	return s.cppTypeName(n+1, stop)
}

// cppTypeName returns the last name before the base classes or the body at stop. Macros and attributes may precede it.
func (s statement) cppTypeName(n, stop int) string {
	name := ""
	for ; n < stop && s.at(n) != ":"; n++ {
		if s.at(n) == "(" {
			belongsToAttribute := isMacro(s.at(n-1)) || s.at(n-1) == "alignas"
			if !belongsToAttribute || n == stop-1 {
				return "" // This is a function that returns a struct.
			}
		}
		if s.isWord(n) && s.at(n) != "final" {
			name = s.qualified(n, s.at(n))
		}
	}
	return name
}

// typedefName returns the first name that a typedef declares.
func (s statement) typedefName() string {
	name := ""
	for n, i := range s.head {
		if s.at(n) == "(" && s.f.text(i+1) == "*" {
			return s.f.text(i + 2)
		}
		isFinalAttribute := s.at(n) == "__attribute__" && s.at(n+2) == ""
		if s.at(n) == "," || isFinalAttribute {
			break
		}
		if s.isWord(n) {
			name = s.at(n)
		}
	}
	return name
}

// typedFunctionName names the function that the statement declares. Macros with arguments may stand before and after it.
func (s statement) typedFunctionName(stop int) string {
	name, sure := "", false
	for n := 0; n < stop && !among(s.at(n), " : -> where throws , "); n++ {
		if s.at(n) == "requires" && name != "" {
			break
		}
		if s.at(n) == "operator" && s.f.lang != java {
			return s.operatorName(n)
		}
		if i := s.head[n]; s.at(n) == "(" && s.f.text(i+1) == "*" && s.f.text(i+3) == "(" {
			return s.f.text(i + 2) // This function returns a pointer to a function.
		}
		parameters, found := s.parametersAfter(n)
		if !found {
			continue
		}
		macro := s.f.lang == cpp && isMacro(s.at(n))
		isOnlyMacro := macro && n == 0 && stop == 2
		hasNoBody := s.at(stop) == ""
		switch {
		case s.f.lang != cpp && n == 0 && hasNoBody, isOnlyMacro && hasNoBody:
			return "" // This is a call.
		case isOnlyMacro && s.at(stop) == "{" && !strings.HasPrefix(s.at(0), "__"):
			return s.macroCall()
		case !macro || !sure:
			name = s.qualified(n, s.at(n))
			// A name in capitals is the function's own if it has a type before it and a macro after it.
			isBetweenTypeAndMacro := n > 0 && isMacro(s.at(parameters+1))
			sure = !macro || isBetweenTypeAndMacro
		}
	}
	return name
}

// notFunctionNames are the keywords that a bracket may follow.
const notFunctionNames = " __attribute__ __declspec __asm__ asm alignas decltype noexcept throw requires explicit" +
	" void int public private protected internal static async "

// parametersAfter returns the place of the parameter list, if the nth token is a name that has one.
func (s statement) parametersAfter(n int) (int, bool) {
	next := n + 1
	if s.at(next) == "<" {
		next++
	}
	if !s.isWord(n) || s.at(next) != "(" || among(s.at(n), notFunctionNames) {
		return 0, false
	}
	isPointerToFunction := s.f.text(s.head[next]+1) == "*" && s.at(next+1) == "("
	return next, !isPointerToFunction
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
	for i := s.head[n] + 1; i < s.to && len(name) <= maxName; i++ {
		// The parameters end the name, but in operator() the first bracket is the name.
		if s.f.text(i) == "(" && name != "operator" {
			break
		}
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
		n -= 2
		if s.at(n) == "<" {
			n--
		}
		if !s.isWord(n) {
			break
		}
		name = s.at(n) + "." + name
	}
	return name
}
