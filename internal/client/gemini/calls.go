package gemini

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"handoff/internal/client/transcript"
)

const planRejected = "Plan rejected."

func (d *decoder) call(object gjson.Result, at transcript.Entry) {
	call, args := transcript.Call{ID: object.Get("id").Str, Tool: object.Get("name").Str}, object.Get("args")
	switch call.Tool {
	case "run_shell_command":
		call.Command = args.Get("command").Str
	case "read_file":
		call.Reads = args.Get("file_path").Str
	case "write_file", "replace":
		call.Writes = []string{args.Get("file_path").Str}
	case "ask_user":
		for question := range args.Get("questions").Values() {
			call.Questions = append(call.Questions, question.Get("question").Str)
		}
	}
	if d.began.IsNew(call.ID) {
		d.handingOff = call.Tool == "activate_skill" && args.Get("name").Str == "handoff"
		if call.Tool == "exit_plan_mode" {
			d.emit(at.Said(transcript.Model, transcript.ProposedPlan, d.planNamed(args)))
		}
		d.emit(at.Began(call))
	}
	status := object.Get("status").Str
	hasEnded := status == "success" || status == "error" || status == "cancelled"
	if hasEnded && d.ended.IsNew(call.ID) {
		output := textOf(object.Get("result"))
		output = strings.TrimSuffix(strings.TrimPrefix(output, "<untrusted_context>\n"), "\n</untrusted_context>")
		d.endCall(at, call, args, status, output)
	}
}

func (d *decoder) endCall(at transcript.Entry, call transcript.Call, args gjson.Result, status, output string) {
	outcome := outcomeOf(call, args, status, output)
	if outcome == transcript.Background {
		call.Job = call.ID
	}
	d.emit(at.Ended(call, outcome, strings.TrimPrefix(output, "Output: ")))
	if words, found := strings.CutPrefix(output, planRejected+" User feedback:"); found && call.Tool == "exit_plan_mode" {
		words, _, _ = strings.Cut(words, "\n\nThe plan is stored at:")
		d.emit(at.Refused(call, words))
	}
	if outcome != transcript.Succeeded {
		return
	}
	switch call.Tool {
	case "exit_plan_mode":
		plan := at.Said(transcript.Model, transcript.ApprovedPlan, d.planNamed(args))
		plan.File = transcript.Between(output, "is stored at:", "\n")
		if plan.Text == "" && plan.File != "" {
			plan.Text = "The plan is in " + plan.File + "."
		}
		d.emit(plan)
	case "ask_user":
		for i, question := range args.Get("questions").Array() {
			answer := gjson.Get(output, "answers."+strconv.Itoa(i)).String()
			d.emit(at.Answered(question.Get("question").Str, transcript.WithMeanings(answer, question.Get("options"))))
		}
	case "write_file", "replace":
		d.followPlan(call.Writes[0], args)
	case "write_todos":
		var tasks []transcript.Task
		for todo := range args.Get("todos").Values() {
			tasks = append(tasks, transcript.Task{Text: todo.Get("description").Str, Status: todo.Get("status").Str})
		}
		d.emit(at.Listed(tasks))
	}
}

func outcomeOf(call transcript.Call, args gjson.Result, status, output string) transcript.Outcome {
	switch {
	case status == "cancelled" && strings.Contains(output, "User denied"):
		return transcript.Refused
	case call.Tool == "exit_plan_mode" && strings.HasPrefix(output, planRejected):
		return transcript.Refused
	case status == "cancelled", strings.HasPrefix(output, "User cancelled"), strings.HasPrefix(output, "User dismissed"):
		return transcript.Cancelled
	case status == "error", call.Command != "" && hasFailureCode(output):
		return transcript.Failed
	case call.Command != "" && args.Get("is_background").Bool():
		return transcript.Background
	}
	return transcript.Succeeded
}

// followPlan keeps the text of a plan up to date, since the call that asks for its approval names only its file.
func (d *decoder) followPlan(path string, args gjson.Result) {
	switch content := args.Get("content"); {
	case content.Exists() && filepath.Base(filepath.Dir(path)) == "plans":
		d.planFile, d.plan = filepath.Base(path), content.Str
	case !content.Exists() && filepath.Base(path) == d.planFile:
		d.plan = transcript.Head(strings.Replace(d.plan, args.Get("old_string").Str, args.Get("new_string").Str, 1))
	}
}

// planNamed returns the text of the plan that a call of exit_plan_mode names, or "" if the model was not seen to write it.
func (d *decoder) planNamed(args gjson.Result) string {
	if filepath.Base(args.Get("plan_filename").Str+args.Get("plan_path").Str) != d.planFile {
		return ""
	}
	return d.plan
}
