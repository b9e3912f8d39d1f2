package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"handoff/internal/client/transcript"
)

// toolUse is a call that waits for its result.
type toolUse struct {
	transcript.Call
	arguments gjson.Result
}

func (d *decoder) responseItem(r record, at transcript.Entry) {
	switch r.event {
	case "function_call":
		d.beginCall(at, r.payload, gjson.Parse(r.payload.Get("arguments").Str))
	case "custom_tool_call":
		d.beginCall(at, r.payload, gjson.Result{})
	case "local_shell_call":
		d.beginCall(at, r.payload, r.payload.Get("action"))
	case "function_call_output", "custom_tool_call_output":
		d.output(at, r.payload)
	}
}

func (d *decoder) beginCall(at transcript.Entry, payload, arguments gjson.Result) {
	use := toolUse{arguments: arguments}
	use.ID, use.Tool = payload.Get("call_id").Str, cmp.Or(payload.Get("name").Str, "shell")
	switch use.Tool {
	case "exec_command", "shell", "shell_command":
		command := cmp.Or(arguments.Get("cmd").Str, scriptOf(arguments.Get("command")))
		if strings.HasPrefix(command, "apply_patch") {
			use.Writes = patchedFiles(command)
		} else {
			use.Command = command
		}
	case "apply_patch":
		use.Writes = patchedFiles(cmp.Or(payload.Get("input").Str, arguments.Get("input").Str))
	case "update_plan":
		var tasks []transcript.Task
		for step := range arguments.Get("plan").Values() {
			tasks = append(tasks, transcript.Task{Text: step.Get("step").Str, Status: step.Get("status").Str})
		}
		d.emit(at.Listed(tasks))
	case "request_user_input":
		for question := range arguments.Get("questions").Values() {
			use.Questions = append(use.Questions, question.Get("question").Str)
		}
	}
	d.running.Put(use.ID, use)
	d.emit(at.Began(use.Call))
}

// scriptOf returns a command as the model wrote it. Codex records one text, or a list that most often starts a shell.
func scriptOf(command gjson.Result) string {
	if !command.IsArray() {
		return command.Str
	}
	var words []string
	for word := range command.Values() {
		words = append(words, word.Str)
	}
	if len(words) == 3 && slices.Contains([]string{"-c", "-lc", "-Command"}, words[1]) {
		return words[2]
	}
	return strings.Join(words, " ")
}

// patchedFiles returns the files that a patch names.
func patchedFiles(patch string) []string {
	var paths []string
	for line := range strings.Lines(patch) {
		for _, heading := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if path, ok := strings.CutPrefix(line, heading); ok {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}

// endCommand reads the event for a command's end, in either of its forms. The call may be one that a script made.
func (d *decoder) endCommand(at transcript.Entry, id string, event gjson.Result) {
	if !d.ended.IsNew(id) {
		return
	}
	use, _ := d.running.Take(id)
	use.ID = id
	if use.Command == "" && len(use.Writes) == 0 {
		use.Command = scriptOf(event.Get("command"))
	}
	outcome := outcomeOf(event.Get("status").Str, event.Get("exit_code").Int())
	d.emit(at.Ended(use.Call, outcome, event.Get("aggregated_output").Str))
}

// endPatch reads the event for a patch's end, in either of its forms. Unlike the patch, it has absolute paths.
func (d *decoder) endPatch(at transcript.Entry, id string, event gjson.Result) {
	if !d.ended.IsNew(id) {
		return
	}
	use, _ := d.running.Take(id)
	use.ID, use.Writes = id, nil
	for path := range event.Get("changes").Keys() {
		use.Writes = append(use.Writes, path.Str)
	}
	slices.Sort(use.Writes)
	status := event.Get("status").Str
	if status == "" && !event.Get("success").Bool() {
		status = "failed"
	}
	d.emit(at.Ended(use.Call, outcomeOf(status, 0), event.Get("stdout").Str+event.Get("stderr").Str))
}

func outcomeOf(status string, exitCode int64) transcript.Outcome {
	const interrupted = 130 // A shell ends with it after Ctrl-C.
	switch {
	case status == "declined":
		return transcript.Refused
	case exitCode == interrupted, status == "interrupted", status == "cancelled":
		return transcript.Cancelled
	case status == "failed", exitCode != 0:
		return transcript.Failed
	}
	return transcript.Succeeded
}

// output reads what the model was told of a call. It is all that some versions record of the call's end.
func (d *decoder) output(at transcript.Entry, payload gjson.Result) {
	id := payload.Get("call_id").Str
	if _, hasEnded := d.ended.Get(id); hasEnded {
		return
	}
	use, _ := d.running.Take(id)
	use.ID = id
	result := parseOutput(textOf(payload.Get("output")))
	if use.Tool == "write_stdin" {
		d.endPoll(at, use, result)
		return
	}
	if result.process != "" {
		use.Job = id
		d.running.Put(id, use)
		d.processes.Put(result.process, id)
		d.emit(at.Ended(use.Call, transcript.Background, result.text))
		return
	}
	d.ended.Put(id, struct{}{})
	d.emit(at.Ended(use.Call, result.outcome, result.text))
	if use.Tool == "request_user_input" {
		d.answers(at, use.arguments.Get("questions"), gjson.Get(result.text, "answers").Map())
	}
}

// endPoll reads the result of write_stdin. If the process has exited, that is the end of the call which started it.
func (d *decoder) endPoll(at transcript.Entry, poll toolUse, result toolOutput) {
	if result.hasExited {
		id, _ := d.processes.Take(poll.arguments.Get("session_id").String())
		if use, isRunning := d.running.Take(id); isRunning {
			d.ended.Put(id, struct{}{})
			d.emit(at.Ended(poll.Call, transcript.Succeeded, ""))
			d.emit(at.Ended(use.Call, result.outcome, result.text))
			return
		}
	}
	d.emit(at.Ended(poll.Call, transcript.Succeeded, result.text))
}

func (d *decoder) answers(at transcript.Entry, questions gjson.Result, given map[string]gjson.Result) {
	for question := range questions.Values() {
		var parts []string
		for answer := range given[question.Get("id").Str].Get("answers").Values() {
			parts = append(parts, transcript.WithMeanings(strings.TrimPrefix(answer.Str, "user_note: "), question.Get("options")))
		}
		d.emit(at.Answered(question.Get("question").Str, strings.Join(parts, "\n")))
	}
}

// toolOutput is what the model was told of a call, without Codex's header.
type toolOutput struct {
	text      string
	outcome   transcript.Outcome
	hasExited bool
	process   string // It names the process if that is still running.
}

func parseOutput(text string) toolOutput {
	if strings.HasPrefix(text, `{"output":`) {
		code := gjson.Get(text, "metadata.exit_code").Int()
		return toolOutput{text: gjson.Get(text, "output").Str, outcome: outcomeOf("", code), hasExited: true}
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	firstWord, _, _ := strings.Cut(firstLine, " ")
	switch firstWord {
	case "Chunk", "Command:", "Exit", "Wall":
		return parseHeader(text)
	}
	result := toolOutput{text: text, outcome: transcript.Succeeded}
	switch {
	case strings.HasPrefix(firstLine, "aborted"), strings.HasSuffix(firstLine, "cancelled before receiving a response"):
		result.outcome = transcript.Cancelled
	case strings.Contains(firstLine, "rejected by user"):
		result.outcome = transcript.Refused
	case strings.HasPrefix(firstLine, firstWord+" failed"), strings.HasPrefix(firstLine, "apply_patch verification failed"),
		firstWord == "failed", strings.HasPrefix(firstLine, "patch rejected"):
		result.outcome = transcript.Failed
	}
	return result
}

// parseHeader reads only the lines ahead of the output, since a command may print such lines itself.
func parseHeader(text string) toolOutput {
	header, output, found := strings.Cut(text, "\nOutput:")
	result := toolOutput{text: strings.TrimPrefix(output, "\n"), outcome: transcript.Succeeded}
	if !found {
		result.text = text
	}
	for line := range strings.SplitSeq(header, "\n") {
		if strings.HasPrefix(line, "aborted by user") {
			result.outcome = transcript.Cancelled
		}
		if process, ok := strings.CutPrefix(line, "Process running with session ID "); ok {
			result.process = process
		}
		for _, prefix := range []string{"Process exited with code ", "Exit code: "} {
			if code, ok := strings.CutPrefix(line, prefix); ok {
				result.outcome, result.hasExited = outcomeOf("", gjson.Parse(code).Int()), true
			}
		}
	}
	return result
}
