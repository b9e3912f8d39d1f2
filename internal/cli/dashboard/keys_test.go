package dashboard

import (
	"errors"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/core/mail"
	"handoff/internal/work/overview"
)

func TestLeavingWaitsForTheMessage(t *testing.T) {
	for _, failure := range []error{nil, errors.New("the disk is full")} {
		m := &model{prompt: &prompt{types: []string{"note"}, submit: func(p *prompt) outcome { return outcome{err: failure, unsent: p} }}}
		if m.press(tea.KeyPressMsg{Code: tea.KeyEnter}) != nil || m.prompt == nil {
			t.Fatal("an empty message was sent")
		}
		m.prompt.insert("hello")
		send := m.press(tea.KeyPressMsg{Code: tea.KeyEnter})
		if m.press(tea.KeyPressMsg{Code: 'q', Text: "q"}) != nil {
			t.Fatal("top left before the message was stored")
		}
		_, next := m.Update(send())
		lostText := failure != nil && string(m.prompt.text) != "hello"
		if (next != nil) != (failure == nil) || lostText {
			t.Errorf("after %v, leaves: %v; the prompt: %+v", failure, next != nil, m.prompt)
		}
	}
}

func TestTheSelectionFollowsItsAgentWhenTheOrderChanges(t *testing.T) {
	m := crowded()
	name := m.selected().Name
	reordered := overview.Board{Agents: slices.Clone(m.Agents)}
	slices.Reverse(reordered.Agents)
	if m.Update(boardMsg{board: reordered}); m.selected().Name != name {
		t.Errorf("the selection went from %s to %s", name, m.selected().Name)
	}
}

func TestOnlyYConfirmsAHandOff(t *testing.T) {
	for _, key := range []tea.KeyPressMsg{{Code: 'y', Text: "y"}, {Code: 'n', Text: "n"}, {Code: tea.KeyEnter}} {
		m := &model{prompt: &prompt{confirm: true}}
		if confirmed := m.press(key) != nil; confirmed != (key.Text == "y") || m.prompt != nil {
			t.Errorf("%s confirms: %v; the prompt: %+v", key, confirmed, m.prompt)
		}
	}
}

func TestAThreadOpensAtWhatWaitsForThePersonBeforeNewerMail(t *testing.T) {
	newestFirst := []*mail.Message{
		{ID: "elsewhere", Scope: "blog", From: "impl", To: "user", State: mail.Queued},
		{ID: "newest", Scope: "shop", From: "audit", To: "impl", State: mail.Read},
		{ID: "waiting", Scope: "shop", From: "impl", To: "user", State: mail.Read, Owed: true},
	}
	for agent, want := range map[string]string{"impl": "waiting", "audit": "newest"} {
		if got := latestMessage(newestFirst, "shop", agent); got.ID != want {
			t.Errorf("the thread of %s opens at %s", agent, got.ID)
		}
	}
}

func TestThePromptEditsLikeAShellsLine(t *testing.T) {
	for keys, want := range map[string]string{
		"ctrl+w": "fix the ", "left ctrl+u": "車", "home backspace delete": "ix the 購物車", "right delete backspace": "fix the 購物",
	} {
		p := &prompt{}
		p.insert("fix the 購物車")
		for key := range strings.FieldsSeq(keys) {
			p.edit(key, "")
		}
		if string(p.text) != want {
			t.Errorf("after %s the text is %q", keys, string(p.text))
		}
	}
}
