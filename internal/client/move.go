package client

// TranscriptMover is a client that finds a conversation only from the folder that it was had in.
type TranscriptMover interface {
	// MoveTranscript puts a session's transcript where the client looks for those of s.Dir, and returns its path.
	MoveTranscript(s Session) (string, error)
}
