package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/client/clients"
	"handoff/internal/client/standin"
	"handoff/internal/op"
)

// addCompletions has the shells complete --scope, and each command's first argument by what its usage line calls it.
func addCompletions(a *app, root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if cmd.Flags().Lookup("scope") != nil {
			// This fails only if the command has a completion of its own.
			_ = cmd.RegisterFlagCompletionFunc("scope", a.completeWord(op.ScopeWord))
		}
		usage := strings.Fields(cmd.Use)
		if len(usage) > 1 && cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil {
			cmd.ValidArgsFunction = a.completeArgument(usage[1])
		}
	}
}

// completeArgument returns the completion for a placeholder of a usage line, such as [NAME] or ID..., or nil.
func (a *app) completeArgument(placeholder string) cobra.CompletionFunc {
	var kind op.WordKind
	switch strings.Trim(placeholder, "[].") {
	case "TO":
		kind = op.RecipientWord
	case "NAME", "AGENT":
		kind = op.AgentWord
	case "ID":
		kind = op.MessageWord
	case "SCOPE":
		kind = op.ScopeWord
	case "NAME=]CLIENT":
		return completeClient
	default:
		return nil
	}
	repeats := strings.Contains(placeholder, "...")
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 && !repeats {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.completeWord(kind)(cmd, args, typed)
	}
}

func (a *app) completeWord(kind op.WordKind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		// A shell has no place for an error, so a failure offers nothing.
		found, _ := op.Run(cmd.Context(), a.here(), op.Complete, op.CompleteOptions{Kind: kind, Typed: typed, Scope: a.scope})
		var words []string
		for _, c := range found {
			if c.Description == "" {
				words = append(words, c.Word)
			} else {
				words = append(words, cobra.CompletionWithDesc(c.Word, c.Description))
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeClient completes the client in [NAME=]CLIENT.
func completeClient(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	prefix := typed[:strings.IndexByte(typed, '=')+1]
	var words []string
	for _, c := range clients.All() {
		if name := c.Traits().Name; name != standin.Name && strings.HasPrefix(prefix+name, typed) {
			words = append(words, prefix+name)
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}
