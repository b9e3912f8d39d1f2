package client

// LoginShellUser is a client that runs its commands in a login shell unless we start it. A profile may replace PATH there.
type LoginShellUser interface{ UsesLoginShell() }
