package client

// TrustKeeper is a client that asks whether the person trusts a folder before it works there.
type TrustKeeper interface {
	// Trusts reports whether the person has said so for the session's folder, or for the repository that holds it.
	Trusts(s Session) bool
}
