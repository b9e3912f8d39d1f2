package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/storage/store"
)

// These bound the length of a key that is made from a title. A short title may give a shorter one.
const (
	shortestKey = 4
	longestKey  = 24
)

// unnamed is the key of a task whose title gives none. It is always numbered, since `task show task` reads as a mistake.
const unnamed = "task"

// laneNames returns the names of the repository's lanes, and the keys whose branches exist.
func laneNames(ctx context.Context, r *delivery.Request, root string) ([]string, error) {
	repo, err := lane.Open(ctx, r.Home, root)
	if err != nil {
		return nil, err
	}
	branches, err := git.Repo{Dir: root}.Run(ctx, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/handoff/")
	if err != nil {
		return nil, fmt.Errorf("list the branches: %w", err)
	}
	var names []string
	for _, branch := range strings.Fields(branches) {
		name, _, _ := strings.Cut(branch, "/")
		names = append(names, name)
	}
	for _, l := range repo.Lanes {
		names = append(names, l.Name)
	}
	return names, nil
}

// keyChooser picks keys. A key also names an agent, its reviewer, a lane and a branch, so it must be free as all of these.
type keyChooser struct {
	q     store.Q
	scope string
	taken map[string]bool
}

func newKeyChooser(q store.Q, scope string, lanes []string) (*keyChooser, error) {
	k := &keyChooser{q: q, scope: scope, taken: map[string]bool{}}
	// The review loop gives the first two their roles by name, and the last is the agent of `handoff plan`.
	for _, name := range slices.Concat([]string{"impl", "audit", lane.Main, plannerName}, lanes) {
		k.taken[strings.ToLower(name)] = true
	}
	agents, err := team.List(q, scope)
	if err != nil {
		return nil, fmt.Errorf("list the agents: %w", err)
	}
	for _, a := range agents {
		k.taken[strings.ToLower(a.Name)] = true
	}
	active, err := task.ActiveKeys(q, scope)
	if err != nil {
		return nil, fmt.Errorf("list the tasks: %w", err)
	}
	for _, key := range active {
		k.take(key)
	}
	return k, nil
}

func (k *keyChooser) take(key string) {
	k.taken[strings.ToLower(key)] = true
	k.taken[strings.ToLower(task.ReviewerName(key))] = true
}

func (k *keyChooser) isFree(key string) bool {
	isTaken := k.taken[strings.ToLower(key)] || k.taken[strings.ToLower(task.ReviewerName(key))]
	return !isTaken && team.CheckAgentName(key) == nil
}

// nameAll gives each task a key. Those that the drafts ask for are given out first.
func (k *keyChooser) nameAll(tasks []*task.Task, drafts []Draft) error {
	for i, t := range tasks {
		if wanted := legalKey(drafts[i].Key); wanted != "" && k.isFree(wanted) {
			t.Key = wanted
			k.take(wanted)
		}
	}
	for i, t := range tasks {
		if t.Key != "" {
			continue
		}
		candidates := keysFromTitle(t.Title)
		if wanted := legalKey(drafts[i].Key); wanted != "" {
			candidates = []string{wanted}
		}
		key, err := k.firstUnused(candidates)
		if err != nil {
			return err
		}
		t.Key = key
		k.take(key)
	}
	return nil
}

// firstUnused returns the first candidate that is free and that no task has ever had, or else the first one with a number.
func (k *keyChooser) firstUnused(candidates []string) (string, error) {
	for try := 0; ; try++ {
		key := fmt.Sprintf("%s-%d", candidates[0], try-len(candidates)+2)
		if try < len(candidates) && candidates[try] != unnamed {
			key = candidates[try]
		}
		if !k.isFree(key) {
			continue
		}
		used, err := task.HasHadKey(k.q, k.scope, key)
		if err != nil {
			return "", fmt.Errorf("look up the key %s: %w", key, err)
		}
		if !used {
			return key, nil
		}
		k.taken[strings.ToLower(key)] = true
	}
}

// legalKey drops accents, spells other letters in Latin ones where it can, and puts a hyphen for whatever else a name may not have.
func legalKey(text string) string {
	bare := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) || r == '\'' || r == '’' {
			return -1
		}
		return r
	}, norm.NFD.String(text))
	parts := strings.FieldsFunc(inLatinLetters(bare), func(r rune) bool { return team.CheckName("key", string(r)) != nil })
	return strings.Join(parts, "-")
}

// keysFromTitle lists keys from the end of a title, where its subject usually is: form, coupon-form, add-coupon-form.
func keysFromTitle(title string) []string {
	fillers := strings.Fields("a an the to of in on for and or with it its is be by at as from into that this up out please")
	var keys []string
	key := ""
	for _, word := range slices.Backward(strings.Fields(strings.ToLower(title))) {
		if word = legalKey(word); word == "" || slices.Contains(fillers, word) {
			continue
		}
		longer := strings.TrimSuffix(word+"-"+key, "-")
		if len(longer) > longestKey {
			if key == "" {
				key = strings.Trim(longer[len(longer)-longestKey:], "-")
			}
			break
		}
		if key = longer; len(key) >= shortestKey && strings.ContainsFunc(key, unicode.IsLetter) {
			keys = append(keys, key)
		}
	}
	switch {
	case len(keys) > 0:
		return keys
	case strings.ContainsFunc(key, unicode.IsLetter):
		return []string{key}
	}
	return []string{unnamed}
}

// inLatinLetters spells out Cyrillic, Greek, and the Latin letters that have no accent to drop.
func inLatinLetters(text string) string {
	var spelt strings.Builder
	for _, r := range text {
		if latin, known := spellings()[unicode.ToLower(r)]; known {
			spelt.WriteString(latin)
		} else {
			spelt.WriteRune(r)
		}
	}
	return spelt.String()
}

var spellings = sync.OnceValue(func() map[rune]string {
	// Each word is a letter and its spelling. The hard and the soft sign have none.
	const table = `ßss æae œoe øo łl đd ðd þth ıi ħh
		аa бb вv гg дd еe жzh зz иi кk лl мm нn оo пp рr сs тt уu фf хkh цts чch шsh щshch ъ ыy ь эe юyu яya
		іi єye ґg ђdj јj љlj њnj ћc џdz ѕdz
		αa βv γg δd εe ζz ηi θth ιi κk λl μm νn ξx οo πp ρr σs ςs τt υy φf χch ψps ωo`
	all := map[rune]string{}
	for _, word := range strings.Fields(table) {
		letter, size := utf8.DecodeRuneInString(word)
		all[letter] = word[size:]
	}
	return all
})
