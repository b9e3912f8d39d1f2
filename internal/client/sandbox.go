package client

import "handoff/internal/platform/proc"

// Sandbox is what a client lets a session's commands do.
type Sandbox struct {
	Dir string // It is the session's folder, if the client says. A command of the session may run elsewhere.
	Off bool   // The session has no sandbox.
}

// SandboxReader is a Client that runs our approved commands outside its sandbox, in whatever folder the model names.
type SandboxReader interface {
	// Sandbox reads the client's own record of a session, which the model cannot write.
	Sandbox(env proc.Env, session string) Sandbox
	// ApprovesAnyClaim reports whether the rules of an earlier setup still let `claim --force` run without a question.
	ApprovesAnyClaim(env proc.Env) bool
}
