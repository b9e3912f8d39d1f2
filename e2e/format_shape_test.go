package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

var recordShapes = flag.Bool("record-shapes", false, "write the shapes of a format that is not yet released")

// shape lists each path in a JSON value with its type. A null says only that the field is there.
func shape(path string, value any, into map[string]bool) {
	kind := ""
	switch value := value.(type) {
	case map[string]any:
		kind = "object"
		for key, inner := range value {
			shape(path+"."+key, inner, into)
		}
	case []any:
		kind = "array"
		for _, inner := range value {
			shape(path+"[]", inner, into)
		}
	case string:
		kind = "string"
	case float64:
		kind = "number"
	case bool:
		kind = "boolean"
	}
	into[path], into[strings.TrimSpace(path+" "+kind)] = false, true
}

// Commands that change something print new ids and paths each time, so only their fields and types are golden.
func TestEveryJSONOutputAndMCPToolOfFormat1KeepsItsFields(t *testing.T) {
	c := newCrew(t)
	c.Setenv("NODE_PATH", rig.Tool(t, "mcp-sdk"))
	c.Setenv("MCP_CLIENT", rig.Source("e2e/testdata/mcp/client.cjs"))
	path := rig.Source("e2e/testdata/format1/shapes.txt")
	recorded := ""
	removed := removals(t)
	for _, step := range strings.Split("\n"+page(t, path), "\n$ ")[1:] {
		command, fields, _ := strings.Cut(strings.TrimSpace(step), "\n")
		if slices.Contains(removed, strings.TrimSuffix(strings.TrimPrefix(command, "handoff "), " --json")) {
			continue
		}
		var output any
		if out := c.Run("sh", "-c", command); json.Unmarshal([]byte(out.Stdout), &output) != nil {
			t.Fatalf("no JSON: %s", out)
		}
		now := map[string]bool{}
		shape("", output, now)
		for _, field := range strings.Split(fields, "\n") {
			if _, there := now[field]; !there && !*recordShapes {
				t.Errorf("`%s` no longer prints %s", command, field)
			}
		}
		maps.DeleteFunc(now, func(_ string, typed bool) bool { return !typed })
		recorded += fmt.Sprintf("$ %s\n%s\n", command, strings.Join(slices.Sorted(maps.Keys(now)), "\n"))
	}
	if *recordShapes {
		if err := os.WriteFile(path, []byte(recorded), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
