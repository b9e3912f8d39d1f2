package workspace

import (
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
)

// TrustQuestion asks whether to trust a repository's settings.
type TrustQuestion struct {
	Path, Text string       // of the settings
	Reason     string       // why the person is asked, if they did not run `handoff trust`
	Accept     func() error // records the trust
}

// TrustPrompt puts the question to a person, and calls its Accept if they agree.
type TrustPrompt func(TrustQuestion) (trusted bool, err error)

// NewTrustQuestion returns the question whether to trust these settings.
func NewTrustQuestion(h home.Home, settings *config.Config, reason string) TrustQuestion {
	path, text := settings.RepoFile()
	return TrustQuestion{Path: path, Text: text, Reason: reason, Accept: func() error { return settings.Trust(h) }}
}

// TrustResult is what Trust found.
type TrustResult struct {
	Path           string // of the repository's settings
	Missing        bool
	AlreadyTrusted bool
}

// Trust has a person review the settings of the main worktree. ask is nil if the caller has no terminal.
func Trust(r *delivery.Request, ask TrustPrompt) (TrustResult, error) {
	root := project.Root(r.Dir)
	if w, inGit := git.Find(r.Dir); inGit {
		root = w.Main()
	}
	settings, err := config.Load(r.Home, root)
	if err != nil {
		return TrustResult{}, err
	}
	path, text := settings.RepoFile()
	switch {
	case text == "":
		return TrustResult{Path: path, Missing: true}, nil
	case settings.Trusted(r.Home):
		return TrustResult{Path: path, AlreadyTrusted: true}, nil
	case !r.IsPerson() || ask == nil:
		return TrustResult{}, fault.Refuse("only a person at a terminal can trust %s", path).WithHint("run `handoff trust` in your own shell")
	}
	trusted, err := ask(NewTrustQuestion(r.Home, settings, ""))
	if err != nil {
		return TrustResult{}, err
	}
	if !trusted {
		return TrustResult{}, fault.Refuse("%s is not trusted", path)
	}
	return TrustResult{Path: path}, nil
}

// offerTrust asks a person about a gate or set-up command that may not run yet. If it then still may not, it returns a note.
func offerTrust(r *delivery.Request, opts StartOptions) ([]string, error) {
	settings, reason := lane.UntrustedCommand(r.Home, opts.Dir)
	if reason == "" {
		return nil, nil
	}
	if opts.AskTrust != nil && r.IsPerson() && !opts.DryRun {
		trusted, err := opts.AskTrust(NewTrustQuestion(r.Home, settings, reason))
		if err != nil || trusted {
			return nil, err
		}
	}
	return []string{UntrustedNote(reason)}, nil
}

// UntrustedNote adds what to do to the reason why a command of the repository's settings may not run.
func UntrustedNote(reason string) string { return reason + ". Review it with `handoff trust`" }
