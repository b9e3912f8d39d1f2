// Package e2e drives the built binary as a user would. It is one package so
// that the binary is built once.
package e2e

import (
	"testing"

	"handoff/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
