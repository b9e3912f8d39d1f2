package dashboard

import (
	"errors"
	"testing"

	tea "charm.land/bubbletea/v2"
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
