package codex

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"handoff/internal/client/transcript"
)

// earlierParts follows a rollout back to its beginning. After a rewind or a fork, Codex goes on in a new file, whose
// first record says how much of an earlier file still counts.
func earlierParts(path string) []transcript.Part {
	var parts []transcript.Part
	seen := map[string]bool{path: true}
	for {
		base := decodeLine(transcript.FirstLine(path)).payload.Get("history_base")
		if !base.IsObject() {
			break
		}
		path = findBase(path, base.Get("thread_id").Str)
		if path == "" || seen[path] {
			break
		}
		seen[path] = true
		parts = append(parts, transcript.Part{Path: path, End: endOfBase(path, base)})
	}
	slices.Reverse(parts)
	return parts
}

// findBase returns the rollout whose name ends in id. It looks beside another rollout, and then in the folders of all days.
func findBase(beside, id string) string {
	if id == "" {
		return ""
	}
	day := filepath.Dir(beside)
	sessions := filepath.Join(day, "..", "..", "..")
	for _, place := range [][2]string{{day, "*"}, {sessions, "*/*/*/*"}, {filepath.Join(sessions, "..", "archived_sessions"), "*"}} {
		found, _ := fs.Glob(os.DirFS(place[0]), place[1]+id+".jsonl") // An id that is no valid pattern names no file.
		if len(found) > 0 {
			return filepath.Join(place[0], found[0])
		}
	}
	return ""
}

// endOfBase returns the offset up to which a base counts. The records' numbers outrank the recorded offset, which no
// longer holds once a file has been rewritten, as by a tool that removes secrets.
func endOfBase(path string, base gjson.Result) int64 {
	end, firstDropped := base.Get("end_byte_offset").Int(), base.Get("end_ordinal_exclusive")
	if !firstDropped.Exists() {
		return end
	}
	// A file that cannot be read is reported when its entries are.
	_ = transcript.EachLine(path, func(line []byte, at transcript.Span) bool {
		ordinal := gjson.GetBytes(line, "ordinal")
		if !ordinal.Exists() {
			return true
		}
		if ordinal.Int() >= firstDropped.Int() {
			end = at.Start
			return false
		}
		end = at.End
		return true
	})
	return end
}

// rollbacks implements transcript.Rewinds for the versions that go on in the same file, after an event that counts the
// turns which were taken back.
type rollbacks struct {
	prompts []int64 // It holds the offsets of the latest prompts that still stand.
}

// mostPrompts is further than anyone rewinds.
const mostPrompts = 10_000

// TakenBack implements transcript.Rewinds.
func (b *rollbacks) TakenBack(line []byte, at transcript.Span) transcript.Span {
	const typesEnd = 400 // A record's types stand at its beginning.
	head := line[:min(len(line), typesEnd)]
	if transcript.HasAny(head, `"user_message"`, `"UserMessage"`) {
		if len(b.prompts) == 2*mostPrompts {
			b.prompts = slices.Delete(b.prompts, 0, mostPrompts)
		}
		b.prompts = append(b.prompts, at.Start)
		return transcript.Span{}
	}
	if !bytes.Contains(head, []byte(`"thread_rolled_back"`)) {
		return transcript.Span{}
	}
	r := decodeLine(line)
	turns := min(r.payload.Get("num_turns").Int(), int64(len(b.prompts)))
	if r.event != "thread_rolled_back" || turns <= 0 {
		return transcript.Span{}
	}
	kept := len(b.prompts) - int(turns)
	start := b.prompts[kept]
	b.prompts = b.prompts[:kept]
	return transcript.Span{Start: start, End: at.Start}
}
