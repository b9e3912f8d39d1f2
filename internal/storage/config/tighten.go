package config

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A field's tag "untrusted" says what a file that nobody has trusted may do to it. A field without the tag cannot be
// changed by such a file at all, so a new setting is safe until someone decides otherwise. A struct's tag covers its fields.
const (
	anyValue        = "any"     // It guards nothing.
	onlyOn          = "on"      // It may be switched on.
	onlyLower       = "lower"   // It is a limit, of which 0 is none, and may be lowered.
	checkedAtUse    = "command" // It is taken unless it is blank, and MayRun then refuses it by name.
	checkedAtLaunch = "launch"  // It is taken even if blank, since every launch asks MayRun.
)

// tightener takes from an untrusted file what loosens nothing.
type tightener struct {
	inLane   bool
	withheld []string
}

// filter returns the allowed part of values, which would set the struct or map now. rule is the one that they inherit.
func (t *tightener) filter(values map[string]any, now reflect.Value, prefix, rule string) map[string]any {
	kept, fields := map[string]any{}, fieldsOf(now.Type())
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		f, known := fieldFor(now.Type(), fields, key)
		if !known || value == nil {
			continue
		}
		if f.rule == "" {
			f.rule = rule
		}
		current := valueOf(now, f)
		if object, isObject := value.(map[string]any); isObject && holdsKeys(f.kind) {
			if inner := t.filter(object, current, prefix+key+".", f.rule); len(inner) > 0 {
				kept[key] = inner
			}
			continue
		}
		if t.allows(f.rule, current, value) {
			kept[key] = value
		} else if !sameValue(current, value) {
			t.withheld = append(t.withheld, prefix+key)
		}
	}
	return kept
}

func valueOf(parent reflect.Value, f field) reflect.Value {
	if parent.Kind() == reflect.Struct {
		return parent.FieldByIndex(f.index)
	}
	if value := parent.MapIndex(reflect.ValueOf(f.name)); value.IsValid() {
		return value
	}
	return reflect.Zero(f.kind)
}

func (t *tightener) allows(rule string, current reflect.Value, value any) bool {
	switch rule {
	case anyValue:
		return true
	case checkedAtLaunch:
		return !t.inLane
	case onlyOn:
		return value == true
	case onlyLower:
		limit, _ := value.(float64)
		lower := current.Int() == 0 || limit <= float64(current.Int())
		return limit > 0 && lower
	case checkedAtUse:
		command, _ := value.(string)
		return !t.inLane && strings.TrimSpace(command) != ""
	}
	return false
}

func sameValue(current reflect.Value, value any) bool {
	if list, isList := value.([]any); isList && len(list) == 0 {
		return current.Len() == 0
	}
	// Both came from JSON, so both can be written as JSON.
	was, _ := json.Marshal(current.Interface())
	wanted, _ := json.Marshal(value)
	return string(was) == string(wanted)
}
