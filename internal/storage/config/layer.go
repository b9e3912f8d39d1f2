package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"strings"
	"syscall"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// layer is one settings file.
type layer struct {
	path   string
	text   string
	values map[string]any
	speller
	withheld []string // the keys that do not count without trust
}

// readLayer accepts comments and trailing commas. A missing or blank file is an empty layer.
func readLayer(path string) (layer, error) {
	text, err := files.ReadText(path)
	l := layer{path: path, text: text}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return l, nil
	case err != nil:
		return l, fault.Refuse("cannot read the settings: %w", err).WithHint("check the file's owner and mode")
	}
	return parseLayer(path, text)
}

func parseLayer(path, text string) (layer, error) {
	l := layer{path: path, text: text}
	if strings.TrimSpace(text) == "" {
		return l, nil
	}
	root, err := parseJSON(text)
	if err != nil {
		return l, fault.Refuse("%s: %s", path, withoutURLs(strings.TrimPrefix(err.Error(), "hujson: "))).WithHint("mend the JSON there")
	}
	// The parser has blanked the comments, whose encoding does not matter.
	if err := files.CheckUTF8(string(root.Pack())); err != nil {
		return l, fault.Refuse("%s: %w", path, err).WithHint("save the file as UTF-8")
	}
	l.object(&root, reflect.TypeFor[Config](), "")
	data := root.Pack()
	err = json.Unmarshal(data, new(Config))
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		line := 1 + bytes.Count(data[:min(int(wrong.Offset), len(data))], []byte("\n"))
		return l, fault.Refuse("%s: line %d: %s must be %s, not a JSON %s", path, line, keyOf(wrong), kindOf(wrong.Type), wrong.Value).
			WithHint("correct or remove that setting")
	}
	if err != nil {
		return l, fault.Refuse("%s: %w", path, err).WithHint("correct or remove that setting")
	}
	if err := json.Unmarshal(data, &l.values); err != nil {
		return l, fmt.Errorf("read the values of %s: %w", path, err)
	}
	return l, nil
}

// withoutURLs cuts a complaint that quotes a file at the first URL in it, since the one for notifications is a secret.
func withoutURLs(complaint string) string {
	if before, _, found := strings.Cut(complaint, "://"); found {
		return before + "://…"
	}
	return complaint
}

// keyOf names the setting without the Go names of Config's parts.
func keyOf(wrong *json.UnmarshalTypeError) string {
	part, rest, _ := strings.Cut(wrong.Field, ".")
	if field, ok := reflect.TypeFor[Config]().FieldByName(part); ok && field.Anonymous {
		return rest
	}
	if wrong.Field == "" {
		return "the file"
	}
	return wrong.Field
}

func kindOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}

func (l layer) lookup(key ...string) any {
	var value any = l.values
	for _, name := range key {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

func (l layer) strings(key string) (list []string) {
	items, _ := l.lookup(key).([]any)
	for _, item := range items {
		if s, ok := item.(string); ok {
			list = append(list, s)
		}
	}
	return list
}

// merge lays over on top of under, field by field. A null sets nothing.
func merge(under, over map[string]any) map[string]any {
	out := map[string]any{}
	maps.Copy(out, under)
	for key, value := range over {
		if object, ok := value.(map[string]any); ok {
			below, _ := out[key].(map[string]any)
			value = merge(below, object)
		}
		if value != nil {
			out[key] = value
		}
	}
	return out
}
