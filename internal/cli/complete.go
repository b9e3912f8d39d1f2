package cli

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/client/clients"
	"handoff/internal/client/standin"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// Root returns the command tree, from which the manual is made.
func Root() *cobra.Command { return newRoot(&app{in: os.Stdin, out: os.Stdout, err: os.Stderr}) }

// complete has the shells complete each command's first argument, by what its usage line calls it.
func complete(a *app, root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if cmd.Flags().Lookup("scope") != nil {
			_ = cmd.RegisterFlagCompletionFunc("scope", a.offer(scopeNames)) // it fails only if the command has its own
		}
		words := append(strings.Fields(cmd.Use), "")
		if cmd.ValidArgsFunction != nil || cmd.ValidArgs != nil {
			continue
		}
		var offer cobra.CompletionFunc
		switch strings.Trim(words[1], "[].") {
		case "TO":
			offer = a.offer(recipients)
		case "NAME", "AGENT":
			offer = a.offer(agentNames)
		case "ID":
			offer = a.offer(messageIDs)
		case "SCOPE":
			offer = a.offer(scopeNames)
		case "NAME=]CLIENT":
			cmd.ValidArgsFunction = clientNames
			continue
		default:
			continue
		}
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 && !strings.Contains(words[1], "...") {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return offer(cmd, args, typed)
		}
	}
}

// offer reads the store, and creates nothing: neither a store, nor a scope, nor a courier.
func (a *app) offer(list func(d *delivery.Request, typed string) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		h, err := home.Find()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		db, err := store.Peek(h, time.Second)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer db.Close()
		o := &delivery.Service{Home: h, DB: db}
		caller, _ := o.Identify(os.Environ())
		dir := "."
		if _, inRepository := git.Find(dir); inRepository {
			if scope, _ := team.ScopeAt(db, dir); scope.Name == "" {
				dir = string(os.PathSeparator)
			}
		}
		caller.Dir = dir
		d, err := o.NewRequest(caller, a.scope)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return slices.DeleteFunc(list(d, typed), func(word string) bool { return !strings.HasPrefix(word, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}

// agentNames lists the scope's agents, and those of others once there is a slash or no scope.
func agentNames(d *delivery.Request, typed string) (names []string) {
	scope := d.Scope
	if strings.Contains(typed, "/") {
		scope = ""
	}
	agents, _ := team.List(d.DB, scope)
	for _, a := range agents {
		names = append(names, cobra.CompletionWithDesc(a.Address(scope), a.Client))
	}
	return names
}

func recipients(d *delivery.Request, typed string) []string {
	return append(agentNames(d, typed), cobra.CompletionWithDesc(team.User, "the person"))
}

func scopeNames(d *delivery.Request, _ string) (names []string) {
	scopes, _ := team.Scopes(d.DB)
	for _, s := range scopes {
		names = append(names, s.Name)
	}
	return names
}

func messageIDs(d *delivery.Request, _ string) (ids []string) {
	messages, _ := mail.Latest(d.DB, d.Scope, 30)
	for _, m := range messages {
		ids = append(ids, cobra.CompletionWithDesc(m.ID, m.Type+" from "+m.From+" to "+m.To))
	}
	return ids
}

func clientNames(_ *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	agent := typed[:strings.IndexByte(typed, '=')+1]
	for _, c := range clients.All() {
		if name := c.Traits().Name; name != standin.Name && strings.HasPrefix(agent+name, typed) {
			names = append(names, agent+name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
