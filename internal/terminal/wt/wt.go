// Package wt opens tabs in Windows Terminal, which can start a program but neither read a screen nor type.
package wt

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"handoff/internal/platform/proc"
)

// Here reports whether wt is at hand and is Windows Terminal: elsewhere other programs have that name.
// WSL inherits the variable, but knows the program only as wt.exe.
func Here(env proc.Env) bool {
	if _, err := env.Find("wt"); err != nil {
		return false
	}
	return runtime.GOOS == "windows" || env.Get("WT_SESSION") != ""
}

// Command returns the argument list that runs argv in a new tab of the current window.
func Command(title, dir string, argv []string) []string {
	if strings.HasSuffix(dir, `\`) {
		dir += "." // A last backslash would escape the closing quote.
	}
	command := append([]string{"wt", "-w", "0", "new-tab", "--title", title, "-d", dir, "--"}, argv...)
	for i, arg := range command {
		command[i] = strings.ReplaceAll(arg, ";", `\;`) // Even inside quotes, a semicolon starts another wt command.
	}
	return command
}

// Run runs a Command, with no shell between.
func Run(ctx context.Context, env proc.Env, command []string) error {
	if out, err := proc.Output(ctx, "", env, command...); err != nil {
		return fmt.Errorf("wt: %w: %s", err, strings.TrimSpace(out))
	}
	return nil
}
