//go:build unix

package proc

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAnOfferCarriesAnyEnvironmentOnce(t *testing.T) {
	env := Env{"PLAIN=a b", "LINES=one\ntwo", "LATIN=caf\xe9", "LARGE=" + strings.Repeat("x", 200<<10)}
	offer, err := OfferEnv(filepath.Join(t.TempDir(), "pipe"), env)
	if err != nil {
		t.Fatal(err)
	}
	defer offer.Close()
	if got, err := TakeEnv(offer.Path); err != nil || !slices.Equal(got, env) {
		t.Fatalf("took %d variables: %v", len(got), err)
	}
	if err := offer.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := TakeEnv(offer.Path); err == nil {
		t.Error("it was taken twice")
	}
}

func TestAnOfferEndsWithItsMaker(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	pipe, err := makePipe(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := pipe.Close(); err != nil {
		t.Fatal(err)
	}
	if env, err := TakeEnv(path); err == nil {
		t.Errorf("took %q from nobody", env)
	}
}

func TestTheEnvironmentIsFoundInTheAnswerOfMacOS(t *testing.T) {
	for answer, want := range map[string][]string{
		"\x02\x00\x00\x00/bin/codex\x00\x00\x00codex\x00A=argument\x00HOME=/h\x00KEY=v\x00\x00ptr_munge=1\x00": {"HOME=/h", "KEY=v"},
		"\x01\x00\x00\x00/bin/node\x00title\x00\x00\x00\x00HOME=/h\x00\x00":                                    {"HOME=/h"},
		"\x09\x00\x00\x00/bin/sh\x00sh\x00":                                                                    nil,
		"\x01":                                                                                                 nil,
	} {
		if got := environInArgs([]byte(answer)); !slices.Equal(got, want) {
			t.Errorf("%q gives %q", answer, got)
		}
	}
}
