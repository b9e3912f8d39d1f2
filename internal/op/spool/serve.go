package spool

import (
	"context"
	"encoding/json"
	"errors"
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

// maxRequest holds the largest body however JSON escapes it.
const maxRequest = 7 * mail.MaxBody

// maxRunning bounds the requests that run at once for one agent, so that none starves another. The rest wait in its spool.
const maxRunning = 64

// Handler runs one request of an agent. id is the same when a new courier runs the request again.
type Handler func(ctx context.Context, from team.Key, id string, r Request) (any, error)

// Server answers the requests in every agent's spool. The directory alone says who is asking.
type Server struct {
	Home   home.Home
	Handle Handler

	running sync.Map
	work    sync.WaitGroup
}

// Serve runs until ctx ends. What is unanswered then stays taken, and the next courier runs it again.
func (s *Server) Serve(ctx context.Context) {
	top := s.Home.Path("spool")
	if err := os.MkdirAll(top, 0o700); err != nil {
		log.Printf("spool: %v", err)
	}
	changes := watch.On(ctx, top)
	slots := map[team.Key]chan struct{}{}
	for ok := true; ok; ok = changes.Sleep(ctx, time.Minute) == nil {
		for _, scope := range folders(top) {
			changes.Add(filepath.Join(top, scope))
			for _, name := range folders(filepath.Join(top, scope)) {
				changes.Add(filepath.Join(top, scope, name))
				key := team.Key{Scope: scope, Name: name}
				if slots[key] == nil {
					slots[key] = make(chan struct{}, maxRunning)
				}
				s.scan(ctx, key, slots[key])
			}
		}
	}
	s.work.Wait()
}

// folders lists the directories in dir, and no link to one.
func folders(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (s *Server) scan(ctx context.Context, key team.Key, slots chan struct{}) {
	dir := s.Home.Spool(key.Scope, key.Name)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		ext := filepath.Ext(entry.Name())
		name := strings.TrimSuffix(entry.Name(), ext)
		if info, err := entry.Info(); err == nil && ext == answeredExt && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
		if ext != askedExt && ext != takenExt || !entry.Type().IsRegular() || team.CheckName("request", name) != nil || len(slots) == cap(slots) {
			continue
		}
		if _, busy := s.running.LoadOrStore(filepath.Join(dir, name), true); busy {
			continue
		}
		slots <- struct{}{}
		s.work.Go(func() {
			defer func() { s.running.Delete(filepath.Join(dir, name)); <-slots }()
			if err := s.answer(ctx, key, name, ext); err != nil && !errors.Is(err, fs.ErrNotExist) {
				log.Printf("spool of %s/%s: %v", key.Scope, key.Name, err)
			}
		})
	}
}

// answer works through an os.Root, since the agent may swap any file for a link at any time.
func (s *Server) answer(ctx context.Context, key team.Key, name, ext string) error {
	dir, err := os.OpenRoot(s.Home.Spool(key.Scope, key.Name))
	if err != nil {
		return err
	}
	defer dir.Close()
	if ext == askedExt {
		if err := dir.Rename(name+askedExt, name+takenExt); err != nil {
			return err
		}
	}
	data, err := read(dir, name+takenExt)
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	alive, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for watch.Pause(alive, takeTime) == nil {
			_ = dir.Chtimes(name+takenExt, time.Now(), time.Now())
		}
	}()
	var a answer
	// A request that ended the courier would be run again by the next, and end that one too.
	var out any
	err = fault.Caught(func() (err error) {
		out, err = s.run(ctx, key, name, data)
		return err
	})
	if ctx.Err() != nil {
		return nil
	}
	if err == nil {
		a.Out, err = json.Marshal(out)
	}
	if err != nil {
		f := fault.Of(err)
		a = answer{Exit: f.Exit, Code: f.Code, Hint: f.Hint, Error: err.Error()}
	}
	return errors.Join(write(dir, name+answeredExt, a), dir.Remove(name+takenExt))
}

func (s *Server) run(ctx context.Context, key team.Key, name string, data []byte) (any, error) {
	var r Request
	if json.Unmarshal(data, &r) != nil {
		return nil, NotUnderstood()
	}
	return s.Handle(ctx, key, name, r)
}

// read opens without blocking, in case the file has become a pipe, and reads only a regular one that is no link.
func read(dir *os.Root, name string) ([]byte, error) {
	f, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	opened, err := f.Stat()
	if listed, listErr := dir.Lstat(name); err != nil || listErr != nil || !opened.Mode().IsRegular() || !os.SameFile(opened, listed) {
		return nil, NotUnderstood()
	}
	return io.ReadAll(io.LimitReader(f, maxRequest))
}

func write(dir *os.Root, name string, a answer) error {
	tmp := "." + mail.NewID()
	f, err := dir.OpenFile(tmp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(json.NewEncoder(f).Encode(a), f.Close()); err == nil {
		err = dir.Rename(tmp, name)
	}
	if err != nil {
		_ = dir.Remove(tmp)
	}
	return err
}
