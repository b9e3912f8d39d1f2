package client

import (
	"context"
	"crypto/rand"
	"strings"
	"time"
)

// RingKind is a way to ring. It is the first letter of the ring's nonce, so that even a stale ring tells how it came.
type RingKind string

// The ways to ring.
const (
	BySocket RingKind = "s"
	ByFile   RingKind = "f"
	ByQueue  RingKind = "q"
	ByKeys   RingKind = "k"
	ByLaunch RingKind = "l"
)

// RingMethod is one way to ring a session.
type RingMethod struct {
	Kind    RingKind
	Timeout time.Duration // The session may take this long to answer.
	// Ring is nil for a typed ring, which goes through the typing guard.
	Ring func(ctx context.Context, line string) error
	// IgnoredAfterEsc says that the client ignores such a ring from an interruption until the person's next prompt.
	IgnoredAfterEsc bool
}

// TypedRing returns the way to ring that needs nothing of a client but its screen rule.
func TypedRing() RingMethod { return RingMethod{Kind: ByKeys, Timeout: 5 * time.Second} }

const (
	ringHead    = "handoff ring "
	ringTail    = ": if no mail comes with this, run handoff inbox"
	nonceLength = 8
)

// NewRing returns the fixed line with a fresh nonce. Clients drop a line that repeats.
func NewRing(kind RingKind) string {
	return ringHead + string(kind) + strings.ToLower(rand.Text()[:nonceLength-1]) + ringTail
}

// RingsIn returns the rings that a text may show. The text has no white space, so it does not matter how they were wrapped.
func RingsIn(squeezed string) []string {
	var rings []string
	for _, rest := range strings.Split(squeezed, strings.ReplaceAll(ringHead, " ", ""))[1:] {
		if ring := ringHead + rest[:min(nonceLength, len(rest))] + ringTail; RingKindOf(ring) != "" {
			rings = append(rings, ring)
		}
	}
	return rings
}

// RingKindOf returns the kind of a prompt that is exactly a ring, and "" for any other.
func RingKindOf(prompt string) RingKind {
	rest, head := strings.CutPrefix(strings.TrimSpace(prompt), ringHead)
	nonce, tail := strings.CutSuffix(rest, ringTail)
	if !head || !tail || len(nonce) != nonceLength || strings.Trim(nonce, "abcdefghijklmnopqrstuvwxyz234567") != "" {
		return ""
	}
	return RingKind(nonce[:1])
}
