// Command manual generates what describes the command tree.
//
//	manual share DIR   man pages and shell completions, laid out as under /usr/share
//	manual reference   docs/commands.md, on standard output
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"handoff/internal/cli"
)

func main() {
	log.SetFlags(0)
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "share":
		if err := share(cli.Root(), args[1]); err != nil {
			log.Fatal(err)
		}
	case len(args) == 1 && args[0] == "reference":
		reference(os.Stdout, cli.Root())
	default:
		log.Fatal("usage: manual share DIR | manual reference")
	}
}

func share(root *cobra.Command, dir string) error {
	man, bash := filepath.Join(dir, "man", "man1"), filepath.Join(dir, "bash-completion", "completions")
	zsh, fish := filepath.Join(dir, "zsh", "site-functions"), filepath.Join(dir, "fish", "vendor_completions.d")
	for _, folder := range []string{man, bash, zsh, fish} {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}
	err := errors.Join(root.GenBashCompletionFileV2(filepath.Join(bash, "handoff"), true),
		root.GenZshCompletionFile(filepath.Join(zsh, "_handoff")), root.GenFishCompletionFile(filepath.Join(fish, "handoff.fish"), true))
	walk(root, func(cmd *cobra.Command) {
		cmd.DisableAutoGenTag, cmd.Long = true, prose(cmd.Long)
		// The name must stay as it is, since the file is named after it.
		name, arguments, _ := strings.Cut(cmd.Use, " ")
		cmd.Use = strings.TrimSpace(name + " " + strings.NewReplacer("[", `\[`, "_", `\_`, "<", `\<`).Replace(arguments))
	})
	return errors.Join(err, doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "handoff", Manual: "handoff manual"}, man))
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	if cmd.IsAvailableCommand() {
		visit(cmd)
		for _, sub := range cmd.Commands() {
			walk(sub, visit)
		}
	}
}

// prose keeps help text from being read as markup. What stands in backticks stays code.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("*", `\*`, "<", `\<`, "__", `\_\_`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func reference(w io.Writer, root *cobra.Command) {
	fmt.Fprint(w, "# Commands\n\n`make reference` generates this page from the text of `handoff COMMAND --help`.\n\n| Job | Commands |\n|---|---|\n")
	members := map[string][]*cobra.Command{}
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			members[cmd.GroupID] = append(members[cmd.GroupID], cmd)
		}
	}
	for _, group := range root.Groups() {
		var links []string
		for _, cmd := range members[group.ID] {
			links = append(links, fmt.Sprintf("[%s](#handoff-%[1]s)", cmd.Name()))
		}
		fmt.Fprintf(w, "| %s | %s |\n", group.ID, strings.Join(links, ", "))
	}
	for _, group := range root.Groups() {
		fmt.Fprintf(w, "\n## %s\n", group.ID)
		for _, cmd := range members[group.ID] {
			walk(cmd, func(cmd *cobra.Command) { describe(w, cmd) })
		}
	}
}

func describe(w io.Writer, cmd *cobra.Command) {
	fmt.Fprintf(w, "\n### %s\n", cmd.CommandPath())
	if !strings.HasPrefix(cmd.Long, cmd.Short+".") {
		fmt.Fprintf(w, "\n%s.\n", prose(cmd.Short))
	}
	if cmd.Long != "" {
		fmt.Fprintf(w, "\n%s\n", prose(cmd.Long))
	}
	fmt.Fprintf(w, "\n```text\n%s\n%s", cmd.UseLine(), cmd.LocalFlags().FlagUsages())
	if cmd.Example != "" {
		fmt.Fprintf(w, "\nExamples:\n%s\n", cmd.Example)
	}
	fmt.Fprint(w, "```\n")
}
