package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// respell gives each key in values the spelling of its field in t, and returns the paths of those that have none. The JSON
// decoder ignores case, so without this a repository's "Gate" would set the gate and yet not count as that repository's.
func respell(values map[string]any, t reflect.Type, path string) (unknown []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name, inner, known := fieldFor(t, key)
		value := values[key]
		if !known {
			unknown = append(unknown, path+key)
			continue
		}
		delete(values, key)
		if _, twice := values[name]; !twice {
			values[name] = value
		}
		if object, ok := value.(map[string]any); ok && (inner.Kind() == reflect.Struct || inner.Kind() == reflect.Map) {
			unknown = append(unknown, respell(object, inner, path+name+".")...)
		}
	}
	return unknown
}

// fieldFor returns the name and type of what a key sets in a struct or a map.
func fieldFor(t reflect.Type, key string) (name string, inner reflect.Type, known bool) {
	if t.Kind() == reflect.Map {
		return key, t.Elem(), true
	}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ = strings.Cut(field.Tag.Get("json"), ","); name != "" && strings.EqualFold(name, key) {
			if inner = field.Type; inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			return name, inner, true
		}
	}
	return "", nil, false
}

// Unknown lists the keys that set nothing, each after its file: they are typing errors, or another version's.
func (c *Config) Unknown() (list []string) {
	for _, l := range []layer{c.user, c.repo} {
		if len(l.unknown) > 0 {
			list = append(list, l.path+": "+strings.Join(l.unknown, ", "))
		}
	}
	return list
}
