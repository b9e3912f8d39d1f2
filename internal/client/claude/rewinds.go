package claude

import (
	"bytes"
	"hash/maphash"

	"handoff/internal/client/transcript"
)

// rewinds implements transcript.Rewinds. Claude Code keeps what the person took back, and writes the next prompt with the
// parent of the first prompt that was taken back. Parallel calls and late records share parents too, so only prompts count.
type rewinds struct {
	seed maphash.Seed
	// prompts holds the prompts so far, by the hash of their parent's id.
	prompts map[uint64]pastPrompt
	// branches holds the records that stand between a rewind and its prompt, such as a command that the client ran
	// itself. The key is a record's id, and the value is where the part that is taken back begins.
	branches transcript.Recent[int64]
}

type pastPrompt struct {
	start int64
	id    uint64
}

// mostPrompts bounds the memory of the search. Beyond it, only the prompts from there on can be taken back.
const mostPrompts = 100_000

func newRewinds() transcript.Rewinds {
	return &rewinds{seed: maphash.MakeSeed(), prompts: map[uint64]pastPrompt{}}
}

// TakenBack implements transcript.Rewinds.
func (w *rewinds) TakenBack(line []byte, at transcript.Span) transcript.Span {
	parent, hasParent := peekParent(line)
	if !hasParent {
		return transcript.Span{}
	}
	key := maphash.Bytes(w.seed, parent)
	sibling, hasSibling := w.prompts[key]
	start, onBranch := w.branches.Get(string(parent))
	if hasSibling {
		start, onBranch = sibling.start, true
	}
	mayBePrompt := !bytes.Contains(line, []byte(`tool_use_id":`)) && bytes.Contains(line, []byte(`"user"`))
	if !onBranch && !mayBePrompt {
		return transcript.Span{}
	}
	r := decodeLine(line)
	if r.isSidechain || r.kind == "assistant" || r.subtype == "compact_boundary" {
		return transcript.Span{}
	}
	if !r.isPrompt() {
		if onBranch && r.id != "" {
			w.branches.Put(r.id, start)
		}
		return transcript.Span{}
	}
	id := maphash.String(w.seed, r.id)
	if hasSibling && sibling.id == id {
		return at // It is the same prompt, written a second time.
	}
	if len(w.prompts) >= mostPrompts {
		clear(w.prompts)
	}
	w.prompts[key] = pastPrompt{start: at.Start, id: id}
	if !onBranch {
		return transcript.Span{}
	}
	return transcript.Span{Start: start, End: at.Start}
}

// peekParent finds a record's parent without decoding it. The first record of a conversation has the empty parent.
func peekParent(line []byte) ([]byte, bool) {
	_, rest, found := bytes.Cut(line, []byte(`parentUuid":`))
	if !found {
		return nil, false
	}
	rest, isString := bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte(`"`))
	if !isString {
		return nil, true
	}
	parent, _, _ := bytes.Cut(rest, []byte(`"`))
	return parent, true
}

// isPrompt reports whether the person can go back to the record: it is a prompt or a command of theirs.
func (r *record) isPrompt() bool {
	if r.kind != "user" || !r.hasParent || r.isMeta || r.isCompactSummary {
		return false
	}
	text := typedText(r.message.content, blocksOf(r.message.content))
	return text != "" && !hasAnyPrefix(text, "<local-command-", "[Request interrupted", "<bash-std", taskNotification)
}
