package cli

import (
	"context"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"handoff/internal/cli/dashboard"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/digest"
)

// digestFlags are the flags of a bare `handoff`.
type digestFlags struct{ all, asJSON bool }

func addDigestFlags(a *app, root *cobra.Command) *digestFlags {
	flags := &digestFlags{}
	root.Flags().BoolVar(&flags.all, "all", false, "leave nothing out, even if it takes more than one screen")
	root.Flags().BoolVar(&flags.asJSON, "json", false, "print JSON")
	scoped(a, root)
	return flags
}

// showDigest is a bare `handoff`. Someone who has no team gets no store and no courier from it.
func (a *app) showDigest(ctx context.Context, flags digestFlags) error {
	d := digest.Empty()
	if a.here().HasTeams() {
		var err error
		if d, err = op.Run(ctx, a.here(), op.Digest, digest.Options{All: flags.all, NameScope: a.scope != ""}); err != nil {
			return err
		}
	}
	if flags.asJSON {
		return a.printJSON(d)
	}
	options := dashboard.DigestOptions{Width: a.width(), Colour: a.hasColour(), All: flags.all, Scope: a.scope}
	if err := a.printScreen(dashboard.Digest(d, options)); err != nil {
		return err
	}
	// What goes to a file or a pipe may never be read.
	if d.Landed.Total == 0 || !isTerminal(a.out) {
		return nil
	}
	if _, err := op.Run(ctx, a.here(), op.NoteLook, digest.Look{Scopes: d.Scopes, LastEvent: d.LastEvent}); err != nil {
		a.remark("What has landed will show again: %s", plain.Text(err.Error()))
	}
	return nil
}

// printScreen prints text of our own, whose colours stay.
func (a *app) printScreen(text string) error {
	_, err := a.out.WriteString(text + "\n")
	return err
}

// width returns the columns of the terminal, or those that COLUMNS names, or zero.
func (a *app) width() int {
	if width, _, err := term.GetSize(int(a.out.Fd())); err == nil && width > 0 {
		return width
	}
	width, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return width
}

func (a *app) hasColour() bool {
	return isTerminal(a.out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
