package client

// Gauge is a Client whose hooks and transcript tell how full the context is.
type Gauge interface {
	// Context returns the tokens in use, and how many fit. Either is zero if it is not known.
	Context(e Event) (used, window int, model string)
}
