package team

import "strings"

// Folded returns the key in lower case. Names match whatever their case, so a map of agents needs folded keys.
func (k Key) Folded() Key {
	return Key{Scope: strings.ToLower(k.Scope), Name: strings.ToLower(k.Name)}
}
