package install

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"handoff/internal/core/lane"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/service"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/store"
	"handoff/internal/storage/trash"
)

// largeTrash is the size in bytes from which doctor mentions the trash.
const largeTrash = 1_000_000_000

// checkTrash names the size of the trash once it is large, since only the person empties it.
func (m Machine) checkTrash() []Finding {
	entries, err := trash.In(m.Home.Dir).List()
	if err != nil {
		return []Finding{fromError("trash", Warn, err)}
	}
	total := trash.Total(entries)
	if total < largeTrash {
		return nil
	}
	text := fmt.Sprintf("it holds %s in %s", trash.Size(total), plain.Count(len(entries), "entry"))
	return []Finding{warning("trash", text, "look through `handoff trash`, then run `handoff trash empty`")}
}

// checkGates names a gate of the caller's project that may not run, and every gate or set-up command that is under way.
func (m Machine) checkGates(now time.Time) []Finding {
	var found []Finding
	if _, reason := lane.UntrustedCommand(m.Home, m.Dir); reason != "" {
		found = append(found, warning("gate", reason, "handoff trust"))
	}
	for _, running := range lane.AllRunning(m.Home) {
		finding := Finding{Check: "gate", Status: OK, Text: running.Describe(now), Fix: "wait for it, or if it hangs: " + running.EndNow()}
		if running.Quiet(now) {
			finding.Status = Warn
		}
		found = append(found, finding)
	}
	return found
}

// checkStore checks all of the store, and then has tryWrite open it and write to it.
func (m Machine) checkStore(tryWrite func() error) Finding {
	damaged, err := store.IsDamaged(m.Home)
	if damaged {
		return Finding{Check: "store", Status: Fail, Text: m.Home.Store() + " is damaged", Fix: "handoff repair"}
	}
	if err != nil {
		return fromError("store", Fail, err)
	}
	if err := tryWrite(); err != nil {
		return fromError("store", Fail, err)
	}
	return passed("store", m.Home.Store())
}

// checkRoundTrip has runDemo pass mail between stand-in agents. They need tmux, which mail to Claude Code and Codex does not.
func (m Machine) checkRoundTrip(runDemo func() error) Finding {
	if !m.hasProgram("tmux") {
		return warning("round trip", "it was not tried, since the stand-in agents need tmux", "handoff doctor NAME  # tries a running agent")
	}
	began := time.Now()
	if err := runDemo(); err != nil {
		return fromError("round trip", Fail, err)
	}
	return passed("round trip", fmt.Sprintf("two stand-in agents passed a task and its answer in %.1f s", time.Since(began).Seconds()))
}

// checkCourier checks the background process, and starts it as any command would.
func (m Machine) checkCourier(ctx context.Context) []Finding {
	found := []Finding{m.checkCourierStarts(ctx)}
	if manager := service.Current(m.Env); files.Exists(manager.File()) && !manager.Running(ctx) {
		found = append(found, warning("courier", "its service is installed but not running", "handoff setup --only service"))
	}
	return found
}

func (m Machine) checkCourierStarts(ctx context.Context) Finding {
	if _, running := daemon.Running(m.Home); !running && m.Env.Get("HANDOFF_COURIER") == "off" {
		return Finding{Check: "courier", Status: Fail, Text: "HANDOFF_COURIER is off, so idle agents are not rung", Fix: "handoff courier start"}
	}
	id, err := daemon.Start(ctx, m.Home)
	if err != nil {
		return fromError("courier", Fail, err)
	}
	return passed("courier", fmt.Sprintf("it is running (pid %d)", id.PID))
}

// checkHookLog quotes the last failure of a hook, if there was one in the day before now.
func (m Machine) checkHookLog(now time.Time) []Finding {
	path := m.Home.Path("hook.log")
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 || now.Sub(info.ModTime()) >= 24*time.Hour {
		return nil
	}
	text, _ := files.ReadText(path) // The finding names the file in any case.
	text = strings.TrimSpace(text)
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	return []Finding{warning("hooks", "one failed in the last day: "+plain.Line(lastLine, 200), "tail "+plain.Shell(path))}
}
