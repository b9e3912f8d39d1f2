package config

import (
	"github.com/tailscale/hujson"

	"handoff/internal/platform/settings"
)

// Standard turns JSON with comments and trailing commas into plain JSON, with every byte in its place.
func Standard(text string) ([]byte, error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	return root.Pack(), nil
}

func parseJSON(text string) (hujson.Value, error) {
	if err := settings.CheckJSONSize(text); err != nil {
		return hujson.Value{}, err
	}
	root, err := hujson.Parse([]byte(text + "\n")) // The newline ends a comment on the last line.
	if err != nil {
		return hujson.Value{}, err
	}
	root.Standardize()
	return root, nil
}
