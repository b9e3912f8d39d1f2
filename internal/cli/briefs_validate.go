package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/brief/export"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/project"
)

func validateCommand(a *app) *cobra.Command {
	var strict, asJSON bool
	cmd := &cobra.Command{
		Use:   "validate [FILE]",
		Short: "Check a HANDOFF.md, and say if the branch has moved since",
		Long: `Check a HANDOFF.md, and say if the branch has moved since.

It checks the frontmatter of FILE, or of standard input for -, and exits 1 on an error. It warns of a broken budget, of a
brief with no changes, and of an init that was over 48 hours ago.`,
		Example: "  handoff validate\n  handoff export -o - | handoff validate --strict -",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, text, err := a.readBrief(args)
			if err != nil {
				return err
			}
			options := export.ValidateOptions{Path: path, Text: text, Strict: strict}
			result, err := op.Run(cmd.Context(), a.at(filepath.Dir(path)), op.ValidateBrief, options)
			if err != nil {
				return err
			}
			if !asJSON {
				a.printValidation(result)
			} else if err := a.printJSON(result); err != nil {
				return err
			}
			if !result.Valid {
				return fault.Silent(fault.Refused)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}

// readBrief reads the file that args name, or standard input for "-". Without args it reads the HANDOFF.md of
// the current folder, or else that of the project.
func (a *app) readBrief(args []string) (path, text string, err error) {
	switch {
	case len(args) > 0 && args[0] == "-":
		data, err := files.ReadAtMost(a.in, files.MaxText)
		if err != nil {
			return "", "", fault.Refuse("cannot read the brief: %w", err).Coded("E201").WithHint("pipe in one HANDOFF.md")
		}
		return "-", files.Text(data), nil
	case len(args) > 0:
		path = args[0]
	case files.Exists("HANDOFF.md"):
		path = "HANDOFF.md"
	default:
		path = filepath.Join(project.Root("."), "HANDOFF.md")
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return "", "", fault.Refuse("cannot read the brief: %w", err).Coded("E201").WithHint("name the file by its whole path")
	}
	text, err = files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", fault.Refuse("there is no %s", path).Coded("E201").WithHint("run `handoff export`, or name the file")
	}
	if err != nil {
		return "", "", fault.Refuse("cannot read the brief: %w", err).Coded("E201").WithHint("name a file that you may read")
	}
	return path, text, nil
}

func (a *app) printValidation(v export.ValidateResult) {
	list := func(say func(string, ...any), title, mark string, findings []brief.Finding) {
		for i, f := range findings {
			if i == 0 {
				say("%s", title)
			}
			say("  %s %s: %s (line %d)", mark, f.Field, plain.Text(f.Text), f.Line)
		}
	}
	switch path := plain.Text(v.Path); {
	case len(v.Errors) > 0:
		a.remark("FAIL %s", path)
	case len(v.Warnings) > 0:
		a.print("WARN %s", path)
	default:
		a.print("PASS %s\nThe brief is valid.", path)
	}
	list(a.remark, "Errors:", "[error]", v.Errors)
	list(a.print, "Warnings:", "[warn] ", v.Warnings)
	for _, drift := range v.Drift {
		a.remark("note: The brief is out of date. %s", drift)
	}
}

func schemaCommand(a *app) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of HANDOFF.md's frontmatter",
		Example: "  handoff schema -o handoff.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if output == "" || output == export.Stdout {
				_, err := fmt.Fprint(a.out, brief.Schema)
				return err
			}
			path, err := writeSchema(output)
			if err != nil {
				return fault.Refuse("cannot write %s: %w", output, err).Coded("E203").WithHint("name another file, or leave out --output")
			}
			a.print("Schema written to %s", plain.Text(path))
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `file`")
	return cmd
}

// writeSchema returns the absolute path of the file that it wrote.
func writeSchema(output string) (string, error) {
	path, err := filepath.Abs(output)
	if err != nil {
		return "", err
	}
	return path, export.WriteFile(path, []byte(brief.Schema))
}
