package claude

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// projectDir is where Claude Code keeps what belongs to a directory. It is named as Claude Code names it in JavaScript:
// by the path's letters and digits, and if that is too long, by a hash of the path as well.
func projectDir(env proc.Env, dir string) string {
	const longest = 200
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(files.Real(dir))) {
		hash = hash*31 + int32(unit)
		if !isASCIIAlphanumeric(rune(unit)) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) > longest {
		name = strconv.AppendInt(append(name[:longest], '-'), max(int64(hash), -int64(hash)), 36)
	}
	return filepath.Join(ConfigDir(env), "projects", string(name))
}

func isASCIIAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && unicode.In(r, unicode.Letter, unicode.Digit)
}

// MemoryDir returns the directory of a project's memory. root is its main worktree, whose memory all others share.
func MemoryDir(env proc.Env, root string) string {
	return filepath.Join(projectDir(env, root), "memory")
}

// Transcripts implements client.TranscriptReader.
func (Client) Transcripts(env proc.Env, dir string, limit int) (all []client.Transcript) {
	folder := projectDir(env, dir)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		id, isTranscript := strings.CutSuffix(entry.Name(), ".jsonl")
		if !isTranscript || strings.HasPrefix(id, "agent-") { // Older versions keep a subagent's transcript here too.
			continue
		}
		if info, err := entry.Info(); err == nil && info.Size() > 0 {
			all = append(all, client.Transcript{Session: id, Path: filepath.Join(folder, entry.Name()), Written: info.ModTime()})
		}
	}
	return client.Latest(all)[:min(limit, len(all))]
}

// TranscriptOf implements client.TranscriptReader.
func (Client) TranscriptOf(env proc.Env, session string) string {
	top := filepath.Join(ConfigDir(env), "projects")
	entries, _ := os.ReadDir(top)
	for _, entry := range entries {
		if path := filepath.Join(top, entry.Name(), filepath.Base(session)+".jsonl"); files.Exists(path) {
			return path
		}
	}
	return ""
}

// FreshArgs implements client.TranscriptReader.
func (Client) FreshArgs(args []string) []string {
	flags := client.Flags{
		Switches: strings.Fields(`--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome
			--continue -c --dangerously-skip-permissions --disable-slash-commands --exclude-dynamic-system-prompt-sections --fork-session
			--ide --no-chrome --restricted --safe-mode --strict-mcp-config --tmux --verbose`),
		Lists: strings.Fields(`--add-dir --allowedTools --allowed-tools --betas --channels --dangerously-load-development-channels
			--disallowedTools --disallowed-tools --file --mcp-config --tools`),
	}
	return flags.Without(args, "--resume", "-r", "--continue", "-c", "--fork-session", "--session-id", "--from-pr", "--worktree", "-w")
}
