package gemini

import (
	"cmp"
	"path/filepath"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/settings"
	"handoff/internal/storage/home"
)

const trusted = "TRUST_FOLDER"

func trustFile(env proc.Env) string {
	return cmp.Or(env.Get("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(ConfigDir(env), "trustedFolders.json"))
}

// Folders trusts the folder of successors' documents. Gemini CLI's tools refuse paths outside the workspace,
// and it asks before it adds a folder that is not trusted.
func Folders(env proc.Env) client.Addition {
	h, err := home.NamedBy(env.Get)
	if err != nil {
		return client.Addition{}
	}
	return client.Addition{File: trustFile(env), Entries: []settings.Entry{{Path: []string{h.Documents("")}, Value: trusted}}}
}

func trustsDocuments(l client.Launch) bool {
	var folders map[string]string
	text, _ := files.ReadText(trustFile(l.Env))
	return client.UnmarshalSettings(text, &folders) == nil && folders[l.Home.Documents("")] == trusted
}
