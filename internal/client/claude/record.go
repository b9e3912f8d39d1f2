package claude

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"time"

	"handoff/internal/client"
)

// Record parses the line, since hook output is also copied into records that the model never sees.
func (Client) Record(line []byte, chain bool) client.Record {
	has := func(word string) bool { return bytes.Contains(line, []byte(word)) }
	if !chain && !has(`"assistant"`) && !has(`"hook_additional_context"`) && !has(`"compact_boundary"`) {
		return client.Record{}
	}
	var r struct {
		Type, Subtype, UUID, ParentUUID string
		Timestamp                       time.Time
		IsSidechain, IsAPIErrorMessage  bool
		Error                           any
		Attachment                      struct {
			Type    string
			Content json.RawMessage
		}
		Message struct {
			Model   string
			Content json.RawMessage
		}
		CompactMetadata struct{ Trigger string }
	}
	if json.Unmarshal(line, &r) != nil || r.IsSidechain {
		return client.Record{}
	}
	record := client.Record{ID: r.UUID, Parent: r.ParentUUID}
	switch {
	case r.Type == "attachment" && r.Attachment.Type == "hook_additional_context":
		var texts []string
		if json.Unmarshal(r.Attachment.Content, &texts) == nil {
			record.Mark, record.Text = client.Given, strings.Join(texts, "\n")
		}
	case r.Type == "assistant" && r.IsAPIErrorMessage:
		record.Mark, record.Limited = client.Errored, r.Error == "rate_limit" || r.Error == "billing_error"
		record.Resets = resetTime(string(r.Message.Content), r.Timestamp)
	case r.Type == "assistant" && r.Message.Model != "<synthetic>":
		record.Mark = client.Replied
	case r.Subtype == "compact_boundary" && r.CompactMetadata.Trigger == "manual": // automatic compaction keeps unanswered mail
		record.Mark = client.Forgotten
	}
	return record
}

var resets = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`resets (?:at )?(\d{1,2})(:\d\d)? ?([ap]m)(?: \(([\w/+-]+)\))?`)
})

// resetTime reads "resets 3pm (Europe/Berlin)" as the next such time after the record was written.
func resetTime(text string, written time.Time) time.Time {
	m := resets().FindStringSubmatch(text)
	if m == nil {
		return time.Time{}
	}
	if m[2] == "" {
		m[2] = ":00"
	}
	zone := time.Local
	if named, err := time.LoadLocation(m[4]); err == nil && m[4] != "" {
		zone = named
	}
	clock, err := time.Parse("3:04pm", m[1]+m[2]+m[3])
	if err != nil {
		return time.Time{}
	}
	day := written.In(zone)
	at := time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), 0, 0, zone)
	if at.Before(written) {
		at = at.AddDate(0, 0, 1)
	}
	return at
}
