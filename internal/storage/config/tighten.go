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
	onlyCheaper     = "cheaper" // It is a budget, and may be lowered.
	onlyMore        = "more"    // It is a list of guards, and may grow.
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
	case onlyCheaper:
		var wanted Budget
		return decode(value, &wanted) && isCheaper(wanted, Budget(current.String()))
	case onlyMore:
		var wanted List
		guards, _ := current.Interface().(List)
		return decode(value, &wanted) && keepsAll(wanted, guards)
	case checkedAtUse:
		command, _ := value.(string)
		return !t.inLane && strings.TrimSpace(command) != ""
	}
	return false
}

// decode reports whether a value from a file could be read as a setting's type.
func decode(value, into any) bool {
	data, err := json.Marshal(value)
	return err == nil && json.Unmarshal(data, into) == nil
}

func isCheaper(wanted, current Budget) bool {
	limit, err := current.Amount()
	if err != nil {
		return false
	}
	amount, err := wanted.Amount()
	return err == nil && amount.isWithin(limit)
}

// keepsAll reports whether a list of patterns has all the guards, and takes none of them back with a "!".
func keepsAll(wanted, guards List) bool {
	isMissing := func(guard string) bool { return !slices.Contains(wanted, guard) }
	negates := func(pattern string) bool { return strings.Contains(pattern, "!") }
	return !slices.ContainsFunc(guards, isMissing) && !slices.ContainsFunc(wanted, negates)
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
