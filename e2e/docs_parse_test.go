package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"handoff/internal/cli"
	"handoff/internal/rig"
)

// handoffCalls returns the arguments of each call of handoff in a script.
func handoffCalls(script string) (calls [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, fmt.Errorf("parse the script: %w", err)
	}
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 || call.Args[0].Lit() != "handoff" {
			continue
		}
		args, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=/home/you")}, call.Args[1:]...)
		if err != nil {
			return nil, fmt.Errorf("expand the arguments: %w", err)
		}
		calls = append(calls, args)
	}
	return calls, nil
}

// parseCall finds the command and reads its flags, and runs nothing.
func parseCall(args []string) (*cobra.Command, error) {
	root := cli.Root()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args)
	if err != nil {
		return nil, fmt.Errorf("find the command: %w", err)
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.Flags().Parse(rest); err != nil {
		return nil, fmt.Errorf("read the flags: %w", err)
	}
	if cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
		return nil, fmt.Errorf("%s has no command %s", cmd.CommandPath(), cmd.Flags().Arg(0))
	}
	return cmd, nil
}

// checkExample demands whole command lines, with every argument and flag that their commands need.
func checkExample(script string) error {
	calls, err := handoffCalls(script)
	if err != nil {
		return err
	}
	for _, args := range calls {
		cmd, err := parseCall(args)
		if err != nil {
			return err
		}
		if err := errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return fmt.Errorf("check %s: %w", cmd.CommandPath(), err)
		}
	}
	return nil
}

// checkMention checks a command in a sentence, which may leave out arguments and values or have placeholders for them.
func checkMention(span string) error {
	calls, err := handoffCalls(span)
	if err != nil {
		return err
	}
	_, err = parseCall(calls[0])
	_, lacksValue := errors.AsType[*pflag.ValueRequiredError](err)
	_, hasPlaceholder := errors.AsType[*pflag.InvalidValueError](err)
	if lacksValue || hasPlaceholder {
		return nil
	}
	return err
}

func TestEveryCommandLineInTheManualParses(t *testing.T) {
	t.Parallel()
	var names []string
	for _, cmd := range cli.Root().Commands() {
		names = append(names, cmd.Name())
	}
	// A sentence may leave out the program's name, as in `task retry` or `start --project`.
	mention := regexp.MustCompile("`(handoff )?((?:" + strings.Join(names, "|") + ") [^`\n]+)`")
	pages, _ := filepath.Glob(rig.Source("docs", "*.md"))
	for _, path := range append(pages, rig.Source("README.md")) {
		text := page(t, path)
		for _, block := range fenced(text, "sh") {
			if err := checkExample(block); err != nil {
				t.Errorf("%s: %v, in:\n%s", path, err, block)
			}
		}
		for _, span := range mention.FindAllStringSubmatch(text, -1) {
			if span[1] == "" && filepath.Base(path) == "moving-in.md" {
				continue // That page also quotes the older tools' commands.
			}
			if err := checkMention("handoff " + span[2]); err != nil {
				t.Errorf("%s: %v, in %s", path, err, span[0])
			}
		}
	}
}

func TestAWrongExampleIsNoticed(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"handoff sned impl hello",
		"handoff task aprove form",
		"handoff task show",
		"handoff do --jobs many",
		"handoff export -z",
		"true && handoff status --no-such-flag",
		"handoff send impl 'unclosed",
	} {
		if checkExample(script) == nil {
			t.Errorf("%q passes", script)
		}
	}
}
