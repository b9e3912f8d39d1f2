// Package skills holds the short Markdown pages that teach an agent a part of handoff.
package skills

import (
	"embed"
	"io/fs"
)

//go:embed */SKILL.md
var pages embed.FS

// FS holds one folder for each skill, named after it, with its SKILL.md.
func FS() fs.FS { return pages }
