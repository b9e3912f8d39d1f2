package client

// Keymapper is a Client whose user can choose the key that submits a prompt.
type Keymapper interface {
	// SubmitKeys returns the bindings that do so by the session's settings, such as "f5" or "ctrl+x ctrl+s", best first.
	SubmitKeys(s Session) []string
}

// UsualSubmitKey submits a prompt unless the user has chosen otherwise.
const UsualSubmitKey = "enter"

// SubmitKeys returns the bindings that submit a prompt in a session of any client.
func SubmitKeys(c Client, s Session) []string {
	if keymapper, ok := c.(Keymapper); ok {
		return keymapper.SubmitKeys(s)
	}
	return []string{UsualSubmitKey}
}
