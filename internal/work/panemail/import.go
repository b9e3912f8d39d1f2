package panemail

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// OldMail is the unread mail of the older tools that has not been imported.
type OldMail struct {
	messages []foundMessage
	env      proc.Env
	Warnings []string // Each says what cannot be imported.
}

// foundMessage is an old message, and where it was found.
type foundMessage struct {
	oldMessage
	file    string
	project string // It is set for mail that is addressed to a name, and not to a pane.
}

// id stays the same wherever the mailbox is moved, and differs for a new message on a line that was cleared.
func (f foundMessage) id() string {
	identity := fmt.Appendf(nil, "%q %d %d %q %q", filepath.Base(f.file), f.Line, f.Sent.Unix(), f.From, f.Body)
	return fmt.Sprintf("%x", sha256.Sum256(identity))
}

// FindOldMail reads claude-multipane's mailboxes, and those that the Node CLI has in a project. It writes nothing.
func FindOldMail(h home.Home, env proc.Env, project string) OldMail {
	old := OldMail{env: env}
	old.readPaneMailboxes(cmp.Or(env.Get("PANE_MSG_HOME"), filepath.Join(env.Get("HOME"), ".claude", "tmux-state", "mailbox")))
	old.readBridgeMailboxes(project, time.Now())
	old.dropImported(h)
	return old
}

func (old *OldMail) readPaneMailboxes(dir string) {
	const suffix = ".inbox.jsonl"
	for _, file := range pathsIn(dir, suffix) {
		text, err := files.ReadText(file)
		if err != nil {
			old.warn("Old mail was not imported: %v", err)
		}
		offset, _ := files.ReadText(strings.TrimSuffix(file, suffix) + ".offset") // Without it, nothing has been read.
		unread, garbled := parsePaneInbox(text, offset)
		for _, m := range unread {
			old.add(foundMessage{oldMessage: m, file: file})
		}
		for _, line := range garbled {
			old.warn("%s, line %d was not imported: it is not a message", file, line)
		}
	}
}

func (old *OldMail) readBridgeMailboxes(project string, now time.Time) {
	for _, agentDir := range pathsIn(filepath.Join(project, ".handoff", "ipc", "agents"), "") {
		for _, file := range pathsIn(filepath.Join(agentDir, "inbox"), ".json") {
			text, _ := files.ReadText(file) // That tool skips an unreadable file too.
			if m, ok := parseBridgeMessage(text, now); ok && team.CheckName("agent name", m.To) == nil {
				old.add(foundMessage{oldMessage: m, file: file, project: project})
			}
		}
	}
}

func (old *OldMail) add(f foundMessage) {
	if err := mail.CheckBody(f.Body); err != nil {
		old.warn("%s, line %d was not imported: %v", f.file, f.Line, err)
		return
	}
	old.messages = append(old.messages, f)
}

func (old *OldMail) warn(format string, args ...any) {
	old.Warnings = append(old.Warnings, fmt.Sprintf(format, args...))
}

// pathsIn lists the entries of a folder whose names end in suffix.
func pathsIn(dir, suffix string) []string {
	entries, _ := os.ReadDir(dir) // Most people have none of these folders.
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// dropImported only keeps the count right that setup shows. Import asks again, within its transaction.
func (old *OldMail) dropImported(h home.Home) {
	db, err := store.Peek(h, time.Second)
	if err != nil {
		return
	}
	defer db.Close()
	old.messages = slices.DeleteFunc(old.messages, func(f foundMessage) bool {
		imported, _ := store.First(db, store.Column[bool], "SELECT 1 FROM imported WHERE key = ?", f.id())
		return imported
	})
}

// Len counts the messages.
func (old OldMail) Len() int { return len(old.messages) }

// Import queues each message once, as from a file and labelled with its sender. Agents that are in the panes get theirs at once.
func (old OldMail) Import(ctx context.Context, service *delivery.Service) error {
	err := service.DB.Write(func(tx store.Q) error {
		for _, f := range old.messages {
			if err := f.queue(tx); err != nil {
				return fmt.Errorf("importing %s, line %d: %w", f.file, f.Line, err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = openView(ctx, &delivery.Request{Service: service, Caller: delivery.Caller{Kind: delivery.KindPerson, Env: old.env}})
	return err
}

func (f foundMessage) queue(tx store.Q) error {
	isNew, err := store.First(tx, store.Column[bool], "INSERT OR IGNORE INTO imported VALUES (?) RETURNING 1", f.id())
	if err != nil || !isNew {
		return err
	}
	to, err := f.recipient(tx)
	if err != nil {
		return err
	}
	const maxField = 50 // A field of mail holds 200 bytes, and a character has up to four.
	m := &mail.Message{
		Scope: to.Scope, To: to.Name, From: team.File, Body: f.Body, Hops: 1,
		Label: plain.Line(f.From, maxField), Type: plain.Line(f.Type, maxField), Ref: plain.Line(f.Ref, maxField),
	}
	if _, err := mail.Add(tx, m); err != nil {
		return err
	}
	if f.Sent.IsZero() {
		return nil
	}
	return mail.Backdate(tx, m, mail.Time{Time: f.Sent})
}

func (f foundMessage) recipient(tx store.Q) (mail.Box, error) {
	if f.project == "" {
		return ensureKeptBox(tx, f.To, "")
	}
	scope, err := team.CreateScope(tx, f.project)
	return mail.Box{Scope: scope.Name, Name: f.To}, err
}
