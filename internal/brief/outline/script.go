package outline

import "strings"

// script reads a statement or a member in JavaScript or TypeScript.
func (s statement) script(in place) declaration {
	if in == member || in == object || in == inline {
		return s.scriptMember(in)
	}
	n := 0
	for s.isStatementModifier(n) {
		n++
	}
	key, name := s.at(n), ""
	if key == "function" && s.at(n+1) == "*" {
		n++
	}
	if s.isWord(n+1) && s.at(n+1) != "extends" {
		name = s.at(n + 1)
	}
	isDefault := s.at(1) == "default"
	if name == "" && isDefault {
		name = "default"
	}
	switch {
	case key == "function":
		return declaration{name: name, function: true, inside: local}
	case key == "class" && name != "":
		return declaration{name: name, inside: member}
	case name != "" && among(key, " interface enum type ") && !isDefault, key == "interface" && name != "":
		return declaration{name: name, opaque: true}
	case among(key, " namespace module global ") && s.at(len(s.head)-1) == "{" && s.find(" = ") == len(s.head):
		name, _ = s.path(n + 1)
		return declaration{name: name, silent: true}
	case isDefault:
		return s.value("default", n, true)
	}
	return s.scriptAssignment(n, in)
}

func (s statement) isStatementModifier(n int) bool {
	if s.at(n) == "const" {
		return s.at(n+1) == "enum"
	}
	return among(s.at(n), " export default declare abstract async ")
}

// scriptAssignment reads a variable or an assignment from the nth token on.
func (s statement) scriptAssignment(n int, in place) declaration {
	declares := among(s.at(n), " const let var ")
	if declares {
		n++
	}
	name, next := s.path(n)
	equals := s.find(" = ")
	hasType := declares && s.at(next) == ":"
	assignsToName := next == equals || hasType
	if name == "" || !assignsToName || s.at(equals+1) == "require" {
		return declaration{inside: local}
	}
	exported := name == "module.exports" || strings.HasPrefix(strings.TrimPrefix(name, "module."), "exports.")
	if name != "module.exports" {
		for _, prefix := range []string{"module.exports.", "exports.", "this."} {
			name = strings.TrimPrefix(name, prefix)
		}
	}
	followsComma := s.f.text(s.from-1) == "," // It is the b of `const a = 1, b = 2`.
	isDeclared := declares || exported || followsComma
	return s.value(name, equals+1, in == top && isDeclared)
}

// path reads a.b.c from the nth token on, leaving out prototype.
func (s statement) path(n int) (name string, next int) {
	for ; s.isWord(n); n += 2 {
		if s.at(n) != "prototype" {
			name = qualify(name, s.at(n))
		}
		if s.at(n+1) != "." {
			return name, n + 1
		}
	}
	return "", n
}

// value declares name by the expression at the nth token. Anything but a function or a class counts only if always is set.
func (s statement) value(name string, n int, always bool) declaration {
	switch {
	case s.isFunction(n):
		return declaration{name: name, function: true, inside: local}
	case s.at(n) == "class":
		return declaration{name: name, inside: member}
	case !always:
		return declaration{inside: local}
	case s.at(n) == "{":
		return declaration{name: name, inside: object}
	}
	return declaration{name: name, inside: local}
}

func (s statement) isFunction(n int) bool {
	if s.at(n) == "async" {
		n++
	}
	if s.at(n) == "<" {
		n++
	}
	hasReturnType := s.at(n) == "(" && s.at(n+1) == ":"
	return s.at(n) == "function" || s.at(n+1) == "=>" || hasReturnType
}

// isMemberModifier reports whether the nth token modifies a member. A member may itself be named get or static.
func (s statement) isMemberModifier(n int) bool {
	if s.at(n) == "*" {
		return true
	}
	isKeyword := among(s.at(n), " public private protected static readonly abstract override declare async get set accessor ")
	return isKeyword && !among(s.at(n+1), " ( < = : ? ")
}

// scriptMember reads a member of a class or an object literal.
func (s statement) scriptMember(in place) declaration {
	n := 0
	for s.isMemberModifier(n) {
		n++
	}
	if s.at(n) == "" {
		return declaration{inside: local}
	}
	if isComputedName := s.at(n) == "["; !isComputedName && s.f.tokens[s.head[n]].kind == punct {
		return declaration{inside: local}
	}
	name := ""
	for i := s.head[n]; i <= s.f.tokens[s.head[n]].end && len(name) <= maxName; i++ {
		name += strings.Trim(s.f.text(i), `"'`)
	}
	n++
	if s.at(n) == "?" {
		n++
	}
	switch {
	case s.at(n) == "(" || s.at(n) == "<":
		return declaration{name: name, function: true, inside: local}
	case in == member:
		return s.value(name, s.find(" = ")+1, false)
	case s.at(n+1) == "{" && in == inline:
		return declaration{inside: inline}
	case s.at(n+1) == "{": // This is a group of methods, such as a component's.
		return declaration{name: name, inside: object}
	}
	return s.value(name, n+1, false)
}
