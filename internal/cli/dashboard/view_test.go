package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/work/overview"
)

func crowded() *model {
	m := &model{loaded: true, board: board{overview.Board{Halts: map[string]string{"a": "why\x1b[2J\nnot"}}}}
	for i := range 50 {
		key := team.Key{Scope: fmt.Sprint("a-long-scope-", i%3), Name: fmt.Sprint(i, "-an-agent-with-a-long-name")}
		m.Agents = append(m.Agents, overview.Row{Record: team.Agent{Scope: key.Scope, Name: key.Name}, HintPercent: 80,
			Standing: overview.Standing{Ahead: 12, Behind: 34, Conflicts: map[string][]string{"main": {"商店\x1b[2J.go"}}},
			AgentStatus: delivery.AgentStatus{Scope: key.Scope, Name: key.Name, Client: "opencode", State: team.Blocked, Lane: "a-lane-with-a-long-name",
				Issue: "4711", Context: new(99), Unread: 77, Stale: 1}})
		m.Mail = append(m.Mail, &mail.Message{ID: fmt.Sprint(i), Scope: key.Scope, From: key.Name, To: "user", State: mail.Read, Body: strings.Repeat("購物車 ", 40)})
	}
	m.selectedAgent = m.Agents[37].Record.Key()
	return m
}

func TestEveryViewFitsEverySize(t *testing.T) {
	for _, show := range []func(*model){
		func(*model) {}, func(m *model) { m.help = true }, func(m *model) { m.thread = m.Mail[:2] }, func(m *model) { m.Board = overview.Board{} },
		func(m *model) {
			m.prompt = &prompt{label: "to a:", text: []rune(strings.Repeat("商\n", 200)), cursor: 300}
		},
	} {
		m := crowded()
		show(m)
		for _, m.width = range []int{1, 7, 40, 80, 149, 220} {
			for _, m.height = range []int{2, 3, 9, 24, 70} {
				content := m.View().Content
				lines := strings.Split(content, "\n")
				for _, line := range lines {
					if ansi.StringWidth(line) > m.width || len(lines) != m.height || strings.Contains(line, "\x1b[2J") {
						t.Fatalf("at %dx%d there are %d lines, and %q", m.width, m.height, len(lines), line)
					}
				}
			}
		}
	}
}

func TestEveryFactShowsAt80Columns(t *testing.T) {
	m := crowded()
	m.width, m.height = 80, 24
	_, row, _ := strings.Cut(ansi.Strip(m.View().Content), "\n> ")
	row, _, _ = strings.Cut(row, "\n")
	for _, fact := range []string{"/37-an", "blocked", "opencode", "a-lane", "↑12 ↓34 !", "#4711", "99%", "77!"} {
		if !strings.Contains(row, fact) {
			t.Errorf("%q lacks %q", row, fact)
		}
	}
}
