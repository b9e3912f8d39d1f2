package claude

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
	input gjson.Result // It is kept only for the tools whose result needs it.
}

func (d *decoder) beginCall(b block, at transcript.Entry) {
	use := toolUse{Call: transcript.Call{ID: b.id, Tool: b.tool}}
	switch b.tool {
	case "Bash", "PowerShell":
		use.Command = b.input.Get("command").Str
	case "Read":
		use.Reads = b.input.Get("file_path").Str
	case "Edit", "Write", "MultiEdit":
		use.Writes = []string{b.input.Get("file_path").Str}
	case "NotebookEdit":
		use.Writes = []string{b.input.Get("notebook_path").Str}
	case "Agent", "Task":
		use.Description = b.input.Get("description").Str
	case "AskUserQuestion":
		use.input = b.input
		for question := range b.input.Get("questions").Values() {
			use.Questions = append(use.Questions, question.Get("question").Str)
		}
	case "ExitPlanMode":
		use.input = b.input
		d.emit(at.Said(transcript.Model, transcript.ProposedPlan, b.input.Get("plan").Str))
	case "TaskCreate", "TaskOutput", "BashOutput":
		use.input = b.input
	case "TaskStop", "KillShell":
		d.endJob(at, jobIn(b.input))
	case "TaskUpdate":
		d.updateTask(at, b.input)
	case "TodoWrite":
		d.tasks = nil
		for todo := range b.input.Get("todos").Values() {
			d.tasks = append(d.tasks, transcript.Task{Text: todo.Get("content").Str, Status: todo.Get("status").Str})
		}
		d.emitTasks(at)
	}
	d.calls.Put(b.id, use)
	d.emit(at.Began(use.Call))
}

func (d *decoder) endCall(r *record, result block, at transcript.Entry) {
	use, _ := d.calls.Take(result.id)
	use.ID = result.id
	output := textOf(result.content)
	if result.isError {
		outcome := outcomeOfError(output)
		d.emit(at.Ended(use.Call, outcome, output))
		// A tool of an MCP server chooses the text of its own errors, so there only the client's field counts.
		if outcome == transcript.Refused && strings.HasPrefix(use.Tool, "mcp__") {
			d.emit(at.Refused(use.Call, r.feedback))
		} else if outcome == transcript.Refused {
			d.emit(at.Refused(use.Call, refusalWords(output, r.feedback)))
		}
		return
	}
	if use.Job = jobOf(use, r.toolResult); use.Job != "" {
		d.emit(at.Ended(use.Call, transcript.Background, output))
		return
	}
	d.emit(at.Ended(use.Call, transcript.Succeeded, output))
	switch toolOf(use, r.toolResult) {
	case "AskUserQuestion":
		d.answers(at, use, r.toolResult, output)
	case "ExitPlanMode":
		// The result has the plan as the person may have edited it.
		plan := at.Said(transcript.Model, transcript.ApprovedPlan, cmp.Or(r.toolResult.Get("plan").Str, use.input.Get("plan").Str))
		plan.File = cmp.Or(r.toolResult.Get("filePath").Str, use.input.Get("planFilePath").Str)
		d.emit(plan)
	case "TaskCreate":
		if len(d.tasks) < mostTasks {
			id := transcript.Between(output, "#", " ")
			d.tasks = append(d.tasks, transcript.Task{ID: id, Text: use.input.Get("subject").Str, Status: "pending"})
			d.emitTasks(at)
		}
	case "TaskOutput", "BashOutput":
		if transcript.Between(output, "<status>", "</status>") != "running" {
			d.endJob(at, jobIn(use.input))
		}
	}
}

// toolOf names the tool of a call. If its beginning was not read, the details of its result may still tell.
func toolOf(use toolUse, details gjson.Result) string {
	switch {
	case use.Tool != "":
		return use.Tool
	case details.Get("answers").IsObject() && details.Get("questions").IsArray():
		return "AskUserQuestion"
	case details.Get("plan").Exists() && details.Get("isAgent").Exists():
		return "ExitPlanMode"
	}
	return ""
}

// refusalStart begins the result of a call that the person did not allow. The output of a command that fails begins
// with its exit code, so it cannot pass for this.
const refusalStart = "The user doesn't want to "

func outcomeOfError(output string) transcript.Outcome {
	output = strings.TrimPrefix(output, "<tool_use_error>")
	firstLine, rest, _ := strings.Cut(output, "\n")
	interrupted := strings.HasPrefix(firstLine, "Exit code ") && strings.HasPrefix(rest, "[Request interrupted")
	denied := strings.HasPrefix(firstLine, "Permission ") && strings.Contains(firstLine, " denied")
	switch {
	case denied, strings.HasPrefix(output, refusalStart):
		return transcript.Refused
	case interrupted, hasAnyPrefix(output, "Cancelled:", "Sibling tool call errored", "[Request interrupted", "Interrupted by user"):
		return transcript.Cancelled
	}
	return transcript.Failed
}

// refusalWords returns what the person typed into a refusal. Claude Code adds a note of its own, and writes all of it
// when the person asks to talk about a question.
func refusalWords(output, feedback string) string {
	if !strings.HasPrefix(output, refusalStart) {
		return ""
	}
	_, words, _ := strings.Cut(output, "the user said:")
	words, _, _ = strings.Cut(words, "\n\nNote: The user's next message")
	words = strings.TrimSpace(cmp.Or(feedback, words))
	if hasAnyPrefix(words, "The user wants to clarify these questions", "The user has indicated they have provided enough answers") {
		return ""
	}
	return words
}

// answers emits each answer with its question. A chosen option is only a label, so its description is added.
func (d *decoder) answers(at transcript.Entry, use toolUse, details gjson.Result, output string) {
	questions := details.Get("questions")
	if !questions.IsArray() {
		questions = use.input.Get("questions")
	}
	given, annotations := details.Get("answers").Map(), details.Get("annotations").Map()
	for question := range questions.Values() {
		asked := question.Get("question").Str
		answer := given[asked].String()
		if answer == "" {
			answer = transcript.Between(output, `"`+asked+`"="`, `"`)
		}
		answer = transcript.WithMeanings(answer, question.Get("options"))
		d.emit(at.Answered(asked, answer+"\n"+annotations[asked].Get("notes").Str))
	}
}

// jobOf returns the id of the job that a call became, or "" if the call has ended.
func jobOf(use toolUse, details gjson.Result) string {
	if use.Command != "" && strings.Contains(details.Raw, `"backgroundTaskId"`) {
		return details.Get("backgroundTaskId").Str
	}
	if use.Description != "" && details.Get("status").Str == "async_launched" {
		return details.Get("agentId").Str
	}
	return ""
}

// jobIn returns the job that a call's input names.
func jobIn(input gjson.Result) string {
	return cmp.Or(input.Get("task_id").Str, input.Get("shell_id").Str, input.Get("bash_id").Str)
}

func (d *decoder) endJob(at transcript.Entry, job string) {
	entry := at.Said(transcript.Tool, transcript.JobEnded, "")
	entry.Call.Job = job
	d.emit(entry)
}

// mostTasks bounds the memory of the model's list.
const mostTasks = 1000

func (d *decoder) updateTask(at transcript.Entry, input gjson.Result) {
	id, status := input.Get("taskId").String(), input.Get("status").Str
	index := slices.IndexFunc(d.tasks, func(t transcript.Task) bool { return t.ID == id })
	if index < 0 {
		return
	}
	if status == "deleted" {
		d.tasks = slices.Delete(d.tasks, index, index+1)
	} else {
		task := &d.tasks[index]
		task.Text, task.Status = cmp.Or(input.Get("subject").Str, task.Text), cmp.Or(status, task.Status)
	}
	d.emitTasks(at)
}

func (d *decoder) emitTasks(at transcript.Entry) { d.emit(at.Listed(slices.Clone(d.tasks))) }
