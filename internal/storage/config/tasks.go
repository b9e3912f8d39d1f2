package config

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Tasks holds the settings of `do`. Each flag has one, and a flag that is given wins.
type Tasks struct {
	// Plan, Issue and Label name the tasks of a `do` that names none itself.
	Plan  string `json:"plan"`
	Issue List   `json:"issue"`
	Label List   `json:"label"`
	After List   `json:"after"`

	// Client and Review name clients with their arguments, the first choice first.
	Client List `json:"client"`
	Review List `json:"review"`
	// Gate takes the place of the project's gate for tasks.
	Gate    string `json:"gate" untrusted:"command"`
	RedBase bool   `json:"red_base"`
	Land    string `json:"land" words:"merge squash pr none"`
	Onto    string `json:"onto"`

	Jobs       int    `json:"jobs" untrusted:"lower"`
	Budget     Budget `json:"budget" untrusted:"cheaper"`
	TaskBudget Budget `json:"task_budget" untrusted:"cheaper"`
	Quota      int    `json:"quota" untrusted:"lower"`

	Wait   bool `json:"wait" untrusted:"any"`
	DryRun bool `json:"dry_run" untrusted:"on"`
	Yes    bool `json:"yes"`
	JSON   bool `json:"json" untrusted:"any"`

	// Allow lists the commands that a worker may run beyond its defaults.
	Allow List `json:"allow"`
	// Protected lists, in gitignore syntax, the paths whose change needs the person's approval.
	Protected List `json:"protected" untrusted:"more"`
	// AgentLimit is how many tasks agents may add to one run. Zero is no limit.
	AgentLimit int `json:"agent_limit" untrusted:"lower"`
	// GatesAtOnce is how many gates may run side by side. Zero is no limit.
	GatesAtOnce int `json:"gates_at_once" untrusted:"lower"`
	// SilentSeconds is how long a working agent may show no sign of life before the person is told. Zero is for ever.
	SilentSeconds int `json:"silent_seconds" untrusted:"lower"`
}

func defaultTasks() Tasks {
	return Tasks{Land: "merge", Jobs: 2, AgentLimit: 20, SilentSeconds: 900, Protected: List{
		".handoff/config.json", ".github/workflows/", ".github/actions/", ".gitlab-ci.yml", ".circleci/", ".buildkite/",
		".forgejo/workflows/", ".gitea/workflows/", ".travis.yml", "azure-pipelines.yml", "bitbucket-pipelines.yml", "Jenkinsfile",
	}}
}

// List is a list of texts. A single one may be written without brackets, and a number without quotes.
type List []string

// UnmarshalJSON reads a list or a single item.
func (l *List) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	items := []json.RawMessage{data}
	if bytes.HasPrefix(data, []byte("[")) {
		items = nil
		if err := json.Unmarshal(data, &items); err != nil {
			return err
		}
	}
	*l = List{}
	for _, item := range items {
		text, err := textOrNumber(item)
		if err != nil {
			return err
		}
		if text != "" {
			*l = append(*l, text)
		}
	}
	return nil
}

func textOrNumber(data []byte) (string, error) {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return "", err
	}
	switch value := value.(type) {
	case nil:
		return "", nil
	case string:
		return value, nil
	case float64:
		return string(data), nil
	case bool:
		return "", &json.UnmarshalTypeError{Value: "bool", Type: reflect.TypeFor[string]()}
	}
	return "", &json.UnmarshalTypeError{Value: "object or list", Type: reflect.TypeFor[string]()}
}
