package standin

import (
	"time"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

// Each reply of the stand-in counts as a request of this size to a model that has its name.
const (
	inputTokens  = 1000
	outputTokens = 5
)

// TranscriptFormat implements client.Meter. It reads nothing but the usage.
func (Client) TranscriptFormat() transcript.Format {
	return transcript.Format{
		NewDecoder: func(_ *transcript.Info, emit func(transcript.Entry)) transcript.Decoder { return usageDecoder(emit) },
		UsageWords: []string{`"request"`},
	}
}

// SubagentTranscripts implements client.Meter.
func (Client) SubagentTranscripts(string, time.Time) []string { return nil }

// Model implements client.Meter.
func (Client) Model(client.Session) string { return Name }

// Stop implements client.Meter.
func (Client) Stop(_ client.Event, reason string) (client.Output, bool) {
	return client.JSON(map[string]any{"stop": reason}), true
}

type usageDecoder func(transcript.Entry)

func (emit usageDecoder) Decode(record string, at transcript.Entry) {
	if id := gjson.Get(record, "request").Str; id != "" {
		at.Time = transcript.ParseTime(gjson.Get(record, "time").Str)
		emit(at.Used(transcript.Usage{ID: id, Model: Name, Input: inputTokens, Output: outputTokens}))
	}
}

func (usageDecoder) Flush() {}
