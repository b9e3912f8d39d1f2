package succession

import (
	"errors"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/transcript"
	"handoff/internal/work/succession/recap"
)

// history is what a successor needs of a transcript, in bounded memory. It is not yet cleared of secrets.
type history struct {
	transcript.State
	transcript.Info
	kept recap.Keeper

	firstPrompt   string    // It is the person's, or the one that started a successor.
	lastRequestAt time.Time // It is zero if the client recorded no time.
	planFile      string    // It holds the approved plan, if the client keeps that in a file.
	// isWorking says that the agent has not spoken since the last prompt or tool call.
	isWorking bool
}

func readerOf(clientName string) (client.TranscriptReader, bool) {
	reader, ok := clients.Named(clientName).(client.TranscriptReader)
	return reader, ok
}

// readHistory reads a transcript. With an error it returns what it had read by then.
func readHistory(clientName, path string) (*history, error) {
	h := &history{}
	reader, ok := readerOf(clientName)
	if !ok {
		return h, errors.ErrUnsupported
	}
	var err error
	h.Info, err = reader.TranscriptFormat().Read(path, transcript.Options{}, func(e transcript.Entry) bool {
		h.add(e)
		return true
	})
	return h, err
}

// add takes the next entry into account. Mail and the output of tools never enter the dialogue.
func (h *history) add(e transcript.Entry) {
	h.Add(e)
	switch e.Kind {
	case transcript.Prompt:
		h.addPrompt(e)
	case transcript.Refusal:
		h.kept.Add(recap.Message{Kind: recap.Refusal, Text: e.Text})
	case transcript.Answer:
		h.kept.Add(recap.Message{Kind: recap.Answer, Text: e.Text, Question: e.Question})
	case transcript.Reply:
		h.kept.Add(recap.Message{Kind: recap.Reply, Text: e.Text})
		h.isWorking = false
	case transcript.ApprovedPlan:
		h.kept.Add(recap.Message{Kind: recap.Plan, Text: e.Text})
		h.planFile = transcript.Head(e.File)
	case transcript.Summary:
		h.kept.Add(recap.Message{Kind: recap.Summary, Text: e.Text})
	case transcript.CallBegan:
		h.isWorking = true
	}
}

func (h *history) addPrompt(e transcript.Entry) {
	if h.firstPrompt == "" {
		h.firstPrompt = transcript.Head(e.Text)
	}
	// A Starting Prompt that was pasted below the person's own words is not theirs either.
	if e.Speaker != transcript.Person || documentIn(e.Text) != "" {
		h.kept.Add(recap.Message{Kind: recap.Handover, Text: e.Text})
		return
	}
	h.kept.Add(recap.Message{Kind: recap.Prompt, Text: e.Text, Interjected: h.isWorking})
	h.lastRequestAt, h.isWorking = e.Time, true
}
