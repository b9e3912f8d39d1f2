package spool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/home"
)

const (
	// maxRequest holds the largest body however JSON escapes it.
	maxRequest = 7 * mail.MaxBody
	// maxRunning bounds the requests that run at once for one agent, so that none starves another. The rest wait in its spool.
	maxRunning = 64
	// keepAnswers is how long an answer waits for a command that may have been killed.
	keepAnswers = time.Hour
)

// Handler runs one request of an agent. id stays the same when a new courier runs the request again.
type Handler func(ctx context.Context, from team.Key, id string, r Request) (any, error)

// Server answers the requests in every agent's spool. The directory alone says who is asking.
type Server struct {
	Home   home.Home
	Handle Handler

	running sync.Map // the requests that are being answered, by their path without its extension
	workers sync.WaitGroup
}

// Serve runs until ctx ends. What is unanswered then stays taken, and the next courier runs it again.
func (s *Server) Serve(ctx context.Context) {
	defer s.workers.Wait()
	top := s.Home.Path("spool")
	if err := os.MkdirAll(top, 0o700); err != nil {
		log.Printf("spool: %v", err)
	}
	changes := watch.On(ctx, top)
	slots := map[team.Key]chan struct{}{}
	for {
		for _, scope := range folders(top) {
			changes.Add(filepath.Join(top, scope))
			for _, name := range folders(filepath.Join(top, scope)) {
				changes.Add(filepath.Join(top, scope, name))
				agent := team.Key{Scope: scope, Name: name}
				if slots[agent] == nil {
					slots[agent] = make(chan struct{}, maxRunning)
				}
				s.scan(ctx, agent, slots[agent])
			}
		}
		if changes.Sleep(ctx, time.Minute) != nil {
			return
		}
	}
}

// folders lists the directories in dir, and no link to one.
func folders(dir string) []string {
	var names []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// scan starts a worker for each request in one agent's spool, as far as that agent's slots allow.
func (s *Server) scan(ctx context.Context, agent team.Key, slots chan struct{}) {
	dir := s.Home.Spool(agent.Scope, agent.Name)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if isOldAnswer(entry) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
		id, ext, isRequest := parseRequestName(entry.Name())
		if !isRequest || !entry.Type().IsRegular() || len(slots) == cap(slots) {
			continue
		}
		base := filepath.Join(dir, id)
		if _, busy := s.running.LoadOrStore(base, true); busy {
			continue
		}
		slots <- struct{}{}
		s.workers.Go(func() {
			defer func() {
				s.running.Delete(base)
				<-slots
			}()
			// A request that no longer exists was withdrawn by its sender.
			if err := s.answer(ctx, agent, id, ext); err != nil && !errors.Is(err, fs.ErrNotExist) {
				log.Printf("spool of %s/%s: %v", agent.Scope, agent.Name, err)
			}
		})
	}
}

func isOldAnswer(entry fs.DirEntry) bool {
	if filepath.Ext(entry.Name()) != answeredExt {
		return false
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > keepAnswers
}

// parseRequestName splits a file's name, and reports whether it is that of a request, new or taken.
func parseRequestName(name string) (id, ext string, ok bool) {
	ext = filepath.Ext(name)
	id = strings.TrimSuffix(name, ext)
	isUnanswered := ext == askedExt || ext == takenExt
	return id, ext, isUnanswered && team.CheckName("request", id) == nil
}

// answer takes a request, runs it and writes the answer. It works through an os.Root, since the agent may swap any
// file for a link at any time.
func (s *Server) answer(ctx context.Context, agent team.Key, id, ext string) error {
	dir, err := os.OpenRoot(s.Home.Spool(agent.Scope, agent.Name))
	if err != nil {
		return err
	}
	defer dir.Close()
	if ext == askedExt {
		if err := dir.Rename(id+askedExt, id+takenExt); err != nil {
			return fmt.Errorf("take the request: %w", err)
		}
	}
	// After any other failure there is no data, which is answered as a request that is not understood.
	data, err := readRequest(dir, id+takenExt)
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	working, stopTouching := context.WithCancel(ctx)
	defer stopTouching()
	go keepTouching(working, dir, id+takenExt)

	result := s.run(ctx, agent, id, data)
	if ctx.Err() != nil {
		return nil
	}
	// The request goes even if the answer cannot be written, or it would be run again and again.
	writeErr := writeAnswer(dir, id+answeredExt, result)
	removeErr := dir.Remove(id + takenExt)
	return errors.Join(writeErr, removeErr)
}

// keepTouching shows the sender that its request is still being worked on.
func keepTouching(ctx context.Context, dir *os.Root, name string) {
	for watch.Pause(ctx, takeTime) == nil {
		_ = dir.Chtimes(name, time.Now(), time.Now())
	}
}

// run answers a panic too: a request that ended the courier would be run again by the next, and end that one as well.
func (s *Server) run(ctx context.Context, agent team.Key, id string, data []byte) answer {
	var result answer
	err := fault.Caught(func() error {
		var r Request
		if json.Unmarshal(data, &r) != nil {
			return NotUnderstood()
		}
		out, err := s.Handle(ctx, agent, id, r)
		if err != nil {
			return err
		}
		result.Out, err = json.Marshal(out)
		return err
	})
	if err != nil {
		f := fault.Of(err)
		return answer{Exit: f.Exit, Code: f.Code, Hint: f.Hint, Error: err.Error()}
	}
	return result
}

// readRequest opens without blocking, in case the file has become a pipe, and reads only a regular file that is no link.
func readRequest(dir *os.Root, name string) ([]byte, error) {
	f, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	opened, err := f.Stat()
	if err != nil || !opened.Mode().IsRegular() {
		return nil, NotUnderstood()
	}
	listed, err := dir.Lstat(name)
	if err != nil || !os.SameFile(opened, listed) {
		return nil, NotUnderstood()
	}
	return io.ReadAll(io.LimitReader(f, maxRequest))
}

// writeAnswer puts the answer in place whole.
func writeAnswer(dir *os.Root, name string, a answer) error {
	data, err := json.Marshal(a)
	if err != nil {
		return fmt.Errorf("encode the answer: %w", err)
	}
	temporary := "." + mail.NewID()
	f, err := dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("create the answer: %w", err)
	}
	defer func() { _ = dir.Remove(temporary) }() // After the rename there is nothing to remove.
	if _, err := f.Write(data); err != nil {
		_ = f.Close()
		return fmt.Errorf("write the answer: %w", err)
	}
	if err := f.Close(); err != nil {
		return fmt.Errorf("write the answer: %w", err)
	}
	return dir.Rename(temporary, name)
}
