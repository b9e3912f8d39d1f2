package hookless

// Aider is described from its documentation and source. It has no first prompt that leaves it running.
// Its prompt names the chat mode; in multi-line mode Enter would not submit, so that one is left out.
func Aider() Client {
	return Client{Name: "aider", Program: []string{"aider"}, Install: "python -m pip install aider-install && aider-install",
		Ready: `^(ask|architect|context|help|whole|patch|u?diff(-fenced|-simple)?)?>$`}
}

// Cursor is described from its documentation. Its other name, `agent`, is too common to tell a process by.
func Cursor() Client {
	return Client{Name: "cursor", Program: []string{"cursor-agent"}, Install: "install Cursor CLI (https://cursor.com/cli)",
		Ready:  `^[ │]*→ (Plan, search, build anything|Add a follow-up)[ │]*$`,
		Prompt: func(text string) []string { return []string{"--", text} }}
}
