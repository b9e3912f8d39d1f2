package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// firstScreen is what `handoff --help` prints. It stays within 40 lines of 80 columns.
const firstScreen = `handoff gives tasks to coding agents such as Claude Code and Codex, lets them
write to each other, and carries their work on when a session ends.

Usage:
  handoff [COMMAND] [flags]

Get ready:
  handoff demo                           See it work, with no account
  handoff setup                          Connect the agents that you have
  handoff doctor                         Find what is wrong, and how to fix it

Have work done, checked and merged while you are away:
  handoff do 'Add discount codes'        Run one task
  handoff plan 'Move to the new API'     Split a goal into tasks, in PLAN.md
  handoff do --plan PLAN.md              Run those tasks
  handoff                                See what needs you, and what is done
  handoff task list                      List the tasks
  handoff cost                           See what the agents have spent

Work with a team of agents, side by side in tmux:
  handoff start impl=claude audit=codex  Start two agents, and name them
  handoff send audit 'Review cart.go'    Send one of them a message
  handoff top                            Watch them live
  handoff end                            End the team

Go on when a session is full, or has reached its usage limit:
  handoff next --launch                  Start a fresh session where it stopped
  handoff export                         Write what has changed to HANDOFF.md

Learn more:
  handoff help do                        Explain one command, with examples
  handoff help all                       List every command

Flags:
  -h, --help                             Show this page, or a command's help
  -V, --version                          Print the version
`

// addHelp gives the root its short page, and keeps cobra's full one for `handoff help all`.
func addHelp(root *cobra.Command) {
	fullHelp := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd == root {
			fmt.Fprint(cmd.OutOrStdout(), firstScreen)
			return
		}
		fullHelp(cmd, args)
	})
	root.SetHelpCommand(&cobra.Command{
		Use:               "help [all | COMMAND...]",
		Short:             "Explain a command, or list them all",
		Example:           "  handoff help all\n  handoff help task add",
		ValidArgsFunction: completeHelpTopic,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 && args[0] == "all" {
				root.InitDefaultHelpFlag()
				fullHelp(root, nil)
				return nil
			}
			topic, rest, err := root.Find(args)
			if err != nil {
				return fmt.Errorf("find the command: %w", err)
			}
			if len(rest) > 0 && topic == root {
				return needsSubcommand(root, rest)
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	})
}

// completeHelpTopic offers the commands under those that are named already.
func completeHelpTopic(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	parent, rest, err := cmd.Root().Find(args)
	if err != nil || len(rest) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var words []string
	if topic := "all"; len(args) == 0 && strings.HasPrefix(topic, typed) {
		words = append(words, cobra.CompletionWithDesc(topic, "List every command"))
	}
	for _, sub := range parent.Commands() {
		if sub.IsAvailableCommand() && strings.HasPrefix(sub.Name(), typed) {
			words = append(words, cobra.CompletionWithDesc(sub.Name(), sub.Short))
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}
