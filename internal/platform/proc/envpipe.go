package proc

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"handoff/internal/platform/files"
)

// EnvPipe is an environment that waits in a named pipe for a process that is not our child. It may hold secrets,
// so it goes neither to the disk nor into an argument list. It lasts only as long as we do.
type EnvPipe struct {
	Path string
	pipe *os.File
}

// OfferEnv makes the pipe at path and writes env to it. The caller must close the pipe.
func OfferEnv(path string, env Env) (*EnvPipe, error) {
	pipe, err := makePipe(path)
	if err != nil {
		return nil, fmt.Errorf("making the pipe %s: %w", path, err)
	}
	// A large environment fills the pipe until it is read. If the write fails, the reader reports that.
	go func() { _ = writeEnv(pipe, env) }()
	return &EnvPipe{Path: path, pipe: pipe}, nil
}

// Wait returns once the environment has been read.
func (p *EnvPipe) Wait(ctx context.Context) error {
	for files.Exists(p.Path) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(2 * time.Millisecond):
		}
	}
	return nil
}

// Close removes the pipe, whether or not it was read.
func (p *EnvPipe) Close() {
	_ = os.Remove(p.Path) // A reader has removed it already.
	_ = p.pipe.Close()
}

// TakeEnv reads the environment from the pipe at path, and removes the pipe. It fails at once if the offering process has ended.
func TakeEnv(path string) (Env, error) {
	pipe, err := openPipe(path)
	if err != nil {
		return nil, fmt.Errorf("opening the pipe %s: %w", path, err)
	}
	defer pipe.Close()
	env, err := readEnv(pipe)
	if removeErr := os.Remove(path); removeErr != nil {
		return nil, fmt.Errorf("removing the pipe: %w", removeErr)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the pipe %s: %w", path, err)
	}
	return env, nil
}

// writeEnv ends each variable with NUL and the list with another, so that values which are not UTF-8 arrive as they are.
func writeEnv(w io.Writer, env Env) error {
	var text strings.Builder
	for _, variable := range env {
		if variable != "" {
			text.WriteString(variable + "\x00")
		}
	}
	_, err := io.WriteString(w, text.String()+"\x00")
	return err
}

func readEnv(r io.Reader) (Env, error) {
	var env Env
	for in := bufio.NewReader(r); ; {
		variable, err := in.ReadString(0)
		if err != nil {
			return nil, err
		}
		if variable == "\x00" {
			return env, nil
		}
		env = append(env, strings.TrimSuffix(variable, "\x00"))
	}
}
