package client

// Approved lists the commands that an agent may run without a question. They run no configured command, send no keys
// and open no path outside the caller's lane.
func Approved() []string {
	return []string{"send", "reply", "ask", "done", "inbox", "show", "log", "status", "conflicts", "issue", "lane list", "verdict", "halt"}
}
