package lane

import (
	"context"
	"maps"
	"os"
	"path/filepath"

	"handoff/internal/storage/trash"
)

// outputFile, in a lane's git directory, lists the files that handoff's own commands have made there.
const outputFile = "handoff-output"

// watchFile lists what lay in an idle lane before a command began, until what that has made is noted.
const watchFile = "handoff-watching"

// madeFile is a file that appeared while the set-up or a gate ran. No commit of a task takes it, unless it is changed.
type madeFile struct {
	Stamp string `json:"stamp"`
	// Disposable says that nobody else was in the lane yet, or that git ignores the file and it is named like build output.
	Disposable bool `json:"disposable"`
}

// output maps paths in a lane to what is known of them.
type output map[string]madeFile

// readOutput returns the noted files that are still as they were made.
func readOutput(l Lane) output {
	var noted output
	if l.gitDir == "" || !readJSON(filepath.Join(l.gitDir, outputFile), &noted) || noted == nil {
		return output{}
	}
	maps.DeleteFunc(noted, func(name string, f madeFile) bool { return stampOf(l, name) != f.Stamp })
	return noted
}

// stampOf is empty for a file that is gone.
func stampOf(l Lane, name string) string {
	info, err := os.Lstat(filepath.Join(l.Dir, name))
	if err != nil {
		return ""
	}
	return trash.Stamp(info)
}

// outputWatcher remembers what lay in a lane before a command ran.
type outputWatcher struct {
	lane   Lane
	before map[string]bool
	noted  output
}

// watchOutput begins to watch a lane. If the lane is idle, the watch outlasts a kill.
func watchOutput(l Lane, idle bool) outputWatcher {
	finishKilledWatch(l)
	before := takeInventory(l.Dir, nil).loose
	if idle {
		_ = writeJSON(os.WriteFile, filepath.Join(l.gitDir, watchFile), before, 0o644) // Without the list, the files count as work.
	}
	return outputWatcher{lane: l, before: setOf(before), noted: readOutput(l)}
}

// finishKilledWatch notes what a killed command has made. Somebody may have been in the lane since, so none of it is disposable.
func finishKilledWatch(l Lane) {
	var before []string
	if !readJSON(filepath.Join(l.gitDir, watchFile), &before) {
		return
	}
	w := outputWatcher{lane: l, before: setOf(before), noted: readOutput(l)}
	for _, name := range w.newFiles() {
		w.noted[name] = madeFile{}
	}
	w.save()
}

func (w outputWatcher) newFiles() []string {
	return without(takeInventory(w.lane.Dir, nil).loose, w.before)
}

// noteSetUp notes what the set-up has made, before anybody was given the lane.
func (w outputWatcher) noteSetUp() {
	for _, name := range w.newFiles() {
		w.noted[name] = madeFile{Disposable: true}
	}
	w.save()
}

// noteGate notes what a gate has made. Unless the lane was idle, a new file may be its agent's, so those that git does not
// ignore are returned instead.
func (w outputWatcher) noteGate(ctx context.Context, g gitRunner, idle bool) (left []string) {
	made := w.newFiles()
	ignored, _ := g.findIgnored(ctx, made) // If git cannot tell, nothing is disposable.
	for _, name := range made {
		switch {
		case ignored[name]:
			w.noted[name] = madeFile{Disposable: ignored.looksBuilt(w.lane.Dir, name)}
		case isOurs(w.lane.Dir, name):
		case idle:
			w.noted[name] = madeFile{}
		default:
			left = append(left, name)
		}
	}
	w.save()
	return left
}

// save stamps the files afresh, since the command may have written its earlier output again.
func (w outputWatcher) save() {
	defer func() { _ = os.Remove(filepath.Join(w.lane.gitDir, watchFile)) }() // Only an idle lane has it.
	if len(w.noted) == 0 {
		return
	}
	for name, f := range w.noted {
		f.Stamp = stampOf(w.lane, name)
		w.noted[name] = f
	}
	_ = writeJSON(os.WriteFile, filepath.Join(w.lane.gitDir, outputFile), w.noted, 0o644) // Without the list, the files count as work.
}
