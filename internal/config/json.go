package config

import (
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// maxBrackets bounds the nesting. The parser has no limit of its own, and running out of stack is no panic that could be caught.
const maxBrackets = 100_000

// Standard turns JSON with comments and trailing commas into plain JSON, with every byte in its place.
func Standard(text string) ([]byte, error) {
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, fmt.Errorf("it is past the limit of %d lists and objects", maxBrackets)
	}
	return hujson.Standardize([]byte(text + "\n"))
}
