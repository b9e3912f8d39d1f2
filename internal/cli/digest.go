package cli

import (
	"context"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"handoff/internal/cli/dashboard"
	"handoff/internal/op"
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
		// What goes to a file or a pipe may never be read, so it is no look.
		options := digest.Options{All: flags.all, NameScope: a.scope != "", Look: isTerminal(a.out) && !flags.asJSON}
		var err error
		if d, err = op.Run(ctx, a.here(), op.Digest, options); err != nil {
			return err
		}
	}
	if flags.asJSON {
		return a.printJSON(d)
	}
	a.print("%s", dashboard.Digest(d, dashboard.DigestOptions{Width: a.width(), Colour: a.hasColour(), All: flags.all, Scope: a.scope}))
	return nil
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
