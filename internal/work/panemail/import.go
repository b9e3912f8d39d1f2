package panemail

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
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
	letters  []letter
	Warnings []string // what cannot be imported
}

type letter struct {
	oldMessage
	file    string
	project string // for mail that is addressed to a name
}

// id stays the same wherever the mailbox is moved, and differs for a new message on a line that was cleared.
func (l letter) id() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %d %d %q %q", filepath.Base(l.file), l.Line, l.Sent.Unix(), l.From, l.Body)))
}

// FindOldMail reads claude-multipane's mailboxes, and those that the Node CLI has in a project. It writes nothing.
func FindOldMail(h home.Home, env proc.Env, project string) (old OldMail) {
	add := func(l letter) {
		if err := mail.CheckBody(l.Body); err != nil {
			old.Warnings = append(old.Warnings, fmt.Sprintf("%s, line %d was not imported: %v", l.file, l.Line, err))
		} else {
			old.letters = append(old.letters, l)
		}
	}
	mailbox := cmp.Or(env.Get("PANE_MSG_HOME"), filepath.Join(env.Get("HOME"), ".claude", "tmux-state", "mailbox"))
	for _, file := range entries(mailbox, ".inbox.jsonl") {
		text, err := files.ReadText(file)
		if err != nil {
			old.Warnings = append(old.Warnings, "Old mail was not imported: "+err.Error())
		}
		offset, _ := files.ReadText(strings.TrimSuffix(file, ".inbox.jsonl") + ".offset")
		unread, garbled := parsePaneInbox(text, offset)
		for _, l := range unread {
			add(letter{oldMessage: l, file: file})
		}
		for _, line := range garbled {
			old.Warnings = append(old.Warnings, fmt.Sprintf("%s, line %d was not imported: it is not a message", file, line))
		}
	}
	for _, agent := range entries(filepath.Join(project, ".handoff", "ipc", "agents"), "") {
		for _, file := range entries(filepath.Join(agent, "inbox"), ".json") {
			text, _ := files.ReadText(file)
			if l, ok := parseBridgeMessage(text, time.Now()); ok && team.CheckName("agent name", l.To) == nil {
				add(letter{l, file, project})
			}
		}
	}
	old.dropImported(h)
	return old
}

func entries(dir, suffix string) (paths []string) {
	all, _ := os.ReadDir(dir) // most people have none of these folders
	for _, e := range all {
		if strings.HasSuffix(e.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}

// dropImported only serves the plan: Import asks again, within its transaction.
func (old *OldMail) dropImported(h home.Home) {
	db, err := store.Peek(h, time.Second)
	if err != nil {
		return
	}
	defer db.Close()
	var fresh []letter
	for _, l := range old.letters {
		if known, _ := store.First(db, store.Column[bool], "SELECT 1 FROM imported WHERE key = ?", l.id()); !known {
			fresh = append(fresh, l)
		}
	}
	old.letters = fresh
}

// Len counts the messages.
func (old OldMail) Len() int { return len(old.letters) }

// Import queues each message once, as from a file and labelled with its sender.
func (old OldMail) Import(ctx context.Context, o *delivery.Service) error {
	err := o.DB.Write(func(tx store.Q) error {
		for _, l := range old.letters {
			if err := l.queue(tx); err != nil {
				return fmt.Errorf("importing %s, line %d: %w", l.file, l.Line, err)
			}
		}
		return nil
	})
	if err == nil {
		_, err = look(ctx, &delivery.Request{Service: o, Caller: delivery.Caller{Kind: delivery.KindPerson}})
	}
	return err
}

func (l letter) queue(tx store.Q) error {
	fresh, err := store.First(tx, store.Column[bool], "INSERT OR IGNORE INTO imported VALUES (?) RETURNING 1", l.id())
	if !fresh {
		return err
	}
	to, err := l.box(tx)
	if err != nil {
		return err
	}
	const field = 50 // characters, each of up to four bytes
	m := &mail.Message{Scope: to.Scope, To: to.Name, From: team.File, Body: l.Body, Hops: 1,
		Label: plain.Line(l.From, field), Type: plain.Line(l.Type, field), Ref: plain.Line(l.Ref, field)}
	if _, err := mail.Add(tx, m); err != nil || l.Sent.IsZero() {
		return err
	}
	return mail.Backdate(tx, m, mail.Time{Time: l.Sent})
}

func (l letter) box(tx store.Q) (mail.Box, error) {
	if l.project == "" {
		return keep(tx, l.To, "")
	}
	scope, err := team.CreateScope(tx, l.project)
	return mail.Box{Scope: scope.Name, Name: l.To}, err
}
