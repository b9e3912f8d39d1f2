package review

import (
	"os"
	"path/filepath"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

func TestAnApprovalHoldsForOneTree(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", t.TempDir())
	o, err := delivery.Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	must(err)
	defer o.DB.Close()
	ctx, d, repo := t.Context(), &delivery.Request{Service: o, Caller: delivery.Caller{Kind: delivery.KindPerson}, Scope: "shop"}, git.Repo{Dir: t.TempDir()}
	run := func(args ...string) string {
		t.Helper()
		out, err := repo.Run(ctx, append([]string{"-c", "user.name=dev", "-c", "user.email=dev@example.com"}, args...)...)
		must(err)
		return out
	}
	commit := func() string {
		run("add", ".")
		run("commit", "-m", "Work")
		return run("rev-parse", "HEAD^{tree}")
	}
	judge := func(verdict string) {
		t.Helper()
		_, err := Handback(ctx, d, Report{Dir: repo.Dir})
		must(err)
		_, err = Verdict(ctx, d, VerdictOptions{Verdict: verdict, Text: "so be it"})
		must(err)
	}
	approved := func(scope, tree string, want bool) {
		t.Helper()
		if got, err := IsApproved(o.DB, scope, tree); got != want || err != nil {
			t.Fatalf("approved is %v, %v", got, err)
		}
	}
	run("init")
	must(os.WriteFile(filepath.Join(repo.Dir, "cart.go"), []byte("one"), 0o600))
	judge(Approve)
	first := commit()
	approved("shop", first, true)
	approved("blog", first, false)
	judge(Changes)
	approved("shop", first, false)
	judge(Approve)
	must(os.WriteFile(filepath.Join(repo.Dir, "cart.go"), []byte("two"), 0o600))
	approved("shop", commit(), false)
}
