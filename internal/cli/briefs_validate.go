package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/brief/export"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/project"
)

// validation is what validate reports.
type validation struct {
	Path  string `json:"path"`
	Valid bool   `json:"valid"`
	brief.Report
	Drift []string `json:"drift,omitempty"`
}

func validateCommand(a *app) *cobra.Command {
	var strict, asJSON bool
	cmd := &cobra.Command{
		Use:     "validate [FILE]",
		Short:   "Check a HANDOFF.md, and say if the branch has moved since",
		Example: "  handoff validate\n  handoff export -o - | handoff validate --strict -",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, text, err := a.readBrief(args)
			if err != nil {
				return err
			}
			v := validation{Path: path, Report: brief.Validate(text, time.Now()), Drift: briefDrift(cmd.Context(), path, text)}
			v.Valid = len(v.Errors) == 0 && (!strict || len(v.Warnings) == 0)
			if asJSON {
				err = a.printJSON(v)
			} else {
				a.printValidation(v)
			}
			if err == nil && !v.Valid {
				return fault.Silent(fault.Refused)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}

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
	if path, err = filepath.Abs(path); err == nil {
		text, err = files.ReadText(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", fault.Refuse("there is no %s", path).Coded("E201").WithHint("run `handoff export`, or name the file")
	} else if err != nil {
		return "", "", fault.Refuse("cannot read the brief: %w", err).Coded("E201").WithHint("name a file that you may read")
	}
	return path, text, nil
}

// briefDrift is advice only, so a project that cannot be opened has none.
func briefDrift(ctx context.Context, path, text string) []string {
	branch, commit := brief.RecordedPosition(text)
	if commit == "" {
		return nil
	}
	p, err := export.Open(ctx, filepath.Dir(path))
	if err != nil {
		return nil
	}
	defer p.Close()
	drift, _ := p.Drift(ctx, branch, commit)
	return drift
}

func (a *app) printValidation(v validation) {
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
			path, err := filepath.Abs(output)
			if err == nil {
				err = export.WriteFile(path, []byte(brief.Schema))
			}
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
