// Package statusline is the command that a client's status line runs. It starts no process and waits for nothing.
package statusline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"handoff/internal/client"
	"handoff/internal/client/claude"
	"handoff/internal/core/activity"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/work/summary"
)

const (
	maxInput = 1 << 20
	margin   = 4 // Claude Code keeps these columns for itself.
)

// Main runs `handoff statusline`. Whatever happens, it prints a line and exits 0.
func Main(args []string) int {
	defer func() {
		if failure := recover(); failure != nil {
			fmt.Print("handoff statusline failed: ", plain.Line(fmt.Sprint(failure), 80))
		}
	}()
	h, _ := home.Find() // With no home there is no team, and the other segments still show.
	if slices.Contains(args, "--reset") {
		reset(h)
		return 0
	}
	var input []byte
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		input, _ = io.ReadAll(io.LimitReader(os.Stdin, maxInput))
	}
	facts := gather(h, claude.ReadLineInput(input))
	facts.AddProgress(h)
	asked, rest := client.Option(args, "--segments")
	if len(rest) > 0 {
		fmt.Fprintf(os.Stderr, "handoff statusline: %q is ignored; see `handoff statusline --help`\n", rest)
	}
	if asked != "" {
		facts.Settings.Segments = strings.Fields(strings.ReplaceAll(asked, ",", " "))
	}
	printLine(facts)
	return 0
}

func printLine(facts summary.Facts) {
	names := facts.Settings.Segments
	if len(names) == 0 {
		names = summary.Order()
	}
	width, _ := strconv.Atoi(os.Getenv("COLUMNS")) // Without it, the line has no limit.
	if width > 0 {
		width = max(1, width-margin)
	}
	line := facts.Line(names, width)
	if os.Getenv("NO_COLOR") != "" {
		fmt.Print(line.String())
	} else {
		fmt.Print(line.Painted())
	}
	if term.IsTerminal(int(os.Stdout.Fd())) {
		fmt.Println()
	}
}

func gather(h home.Home, in claude.LineInput) summary.Facts {
	here, _ := os.Getwd()
	facts := summary.FactsAt(h, in.Session, cmp.Or(in.Dir, here))
	settings, err := config.LoadLenient(h, facts.Own.Main())
	if err != nil {
		fmt.Fprintln(os.Stderr, "handoff statusline: the defaults stand in:", plain.Text(err.Error()))
	}
	facts.UserHome, _ = os.UserHomeDir() // Without it, the whole path shows.
	facts.Settings, facts.Model, facts.Context = settings.StatusLine, in.Model, in.Context
	if !activity.IsSafeFileName(in.Session) {
		return facts
	}
	if facts.UserHome != "" {
		in.NoteModel(facts.UserHome)
	}
	db, err := store.Peek(h, 0)
	if err != nil {
		return facts
	}
	_ = usage.SaveWindows(h, claude.Client{}.Traits().Name, in.Windows) // The next call tries again.
	// The store is not closed: the last to close it would write its log back, and wait for the disk.
	if a, _ := team.KeyBySession(db, in.Session); a.Name != "" {
		facts.AddAgent(&delivery.Service{Home: h, DB: db}, a, settings)
		use := activity.ContextUse{Session: in.Session, Percent: in.Context, Model: plain.Line(in.Model, 40), Stated: true}
		_ = activity.SaveContextUse(h, a.Scope, a.Name, use) // The next call tries again.
	}
	return facts
}

// reset drops the arrow of every session in this worktree, and that of the calling session wherever it began.
func reset(h home.Home) {
	_, session := delivery.SessionIn(os.Environ())
	own, _ := git.Find(".")
	sessionErr := activity.ForgetTouch(h, session)
	worktreeErr := activity.ForgetTouchesFrom(h, own.Root)
	if err := errors.Join(sessionErr, worktreeErr); err != nil {
		fmt.Fprintf(os.Stderr, "The arrow stays: %v\n", err)
		return
	}
	fmt.Println("The status line points at no other worktree now.")
}
