package transcript

import "strings"

// recentKeys is how many keys a Recent is sure to remember. No model has as many calls running at once.
const recentKeys = 256

// Recent is a map that forgets its oldest keys, so that a decoder's memory does not grow with the transcript.
// The zero Recent is empty.
type Recent[V any] struct{ newer, older map[string]V }

// Put sets the value of a key.
func (r *Recent[V]) Put(key string, value V) {
	if r.newer == nil || len(r.newer) >= recentKeys {
		r.older, r.newer = r.newer, map[string]V{}
	}
	r.newer[strings.Clone(key)] = value
}

// Get returns the value of a key, and reports whether there is one.
func (r *Recent[V]) Get(key string) (V, bool) {
	if value, ok := r.newer[key]; ok {
		return value, true
	}
	value, ok := r.older[key]
	return value, ok
}

// Take is Get, and also removes the key.
func (r *Recent[V]) Take(key string) (V, bool) {
	value, ok := r.Get(key)
	delete(r.newer, key)
	delete(r.older, key)
	return value, ok
}

// IsNew reports whether a key is not known, and remembers it.
func (r *Recent[V]) IsNew(key string) bool {
	if _, known := r.Get(key); known {
		return false
	}
	var zero V
	r.Put(key, zero)
	return true
}
