package mail

import (
	"io"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// ReadBody keeps line endings as they are, and reads no further than it takes to know that the text is too long.
func ReadBody(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, 2*MaxBody+4))
	if err != nil {
		return "", fault.Refuse("cannot read the text: %w", err).WithHint("give a readable file")
	}
	return string(files.Decode(data)), nil
}
