package decision

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"handoff/internal/platform/markdown"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
)

// Source is a text in which a decision may have been stated.
type Source struct {
	Origin string // where it is from, such as "commit 1a2b3c4"
	Text   string
}

// Suggestion is a sentence that reads like a decision. It is no part of the journal until it is accepted.
type Suggestion struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	Context  string `json:"context"`
	Decision string `json:"decision"`
	Origin   string `json:"origin"`
}

const decisionLabel = "Decision:"

var (
	// choicePattern matches the words with which people state a choice.
	choicePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^decision:|\b(?:decided (?:to|on|against|not|that)|opted (?:for|to)|settled on|standardi[sz]ed? on|` +
			`(?:we|i) chose|(?:chose|choose|picked|prefer) .+ over|(?:we|i)(?:'re|'m|'ll| are| will)? (?:go|going|went) with|` +
			`(?:switch|migrate)(?:e?d)? (?:.+ )?from .+ to|switch(?:ed)? to|in favou?r of|` +
			`(?:use|adopt|store|keep) .+ (?:instead of|rather than)|replaced? .+ with .+ (?:because|since))\b`)
	})
	// doubtPattern matches a question, a choice that is still open, and the subject of a commit that git wrote.
	doubtPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\?$|^(?:merge|revert|fixup!|squash!)|` +
			`\b(?:maybe|might|could|whether|todo|(?:not|n't|never)(?: yet)? decided)\b|n't decided`)
	})
	// leadPattern matches a list mark, or a commit subject's type and scope.
	leadPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[-*] +|(?i:decision|feat|fix|chore|refactor|perf|build|ci|docs|test)(?:\([^)]*\))?!?: +)`)
	})
)

// extract returns a suggestion for each paragraph of the source that states a choice.
func extract(source Source) []Suggestion {
	if !mayStateChoice(source.Text) {
		return nil
	}
	var found []Suggestion
	all := paragraphs(redact.Text(source.Text))
	for i, paragraph := range all {
		sentence, ok := firstChoice(paragraph)
		if !ok {
			continue
		}
		title := plain.Line(sentence, 100)
		withNeighbours := all[max(0, i-1):min(len(all), i+2)]
		found = append(found, Suggestion{
			ID:       fingerprint(title),
			Title:    title,
			Context:  plain.Line(strings.Join(withNeighbours, " / "), 600),
			Decision: oneLine(sentence),
			Origin:   plain.Line(redact.Text(source.Origin), 200),
		})
	}
	return found
}

// firstChoice returns the first sentence of a paragraph that states a choice, without a leading mark and the full stop.
func firstChoice(paragraph string) (string, bool) {
	const longestSentence = 600
	for _, sentence := range strings.SplitAfter(paragraph, ". ") {
		sentence = strings.TrimSpace(sentence)
		if len(sentence) > longestSentence || !mayStateChoice(sentence) {
			continue
		}
		if choicePattern().MatchString(sentence) && !doubtPattern().MatchString(sentence) {
			return strings.TrimSuffix(leadPattern().ReplaceAllString(sentence, ""), "."), true
		}
	}
	return "", false
}

// mayStateChoice is a quick test that spares most texts the slow patterns and the redactor.
func mayStateChoice(text string) bool {
	text = strings.ToLower(text)
	cues := []string{"deci", "opted", "settled", "standardi", "chose", "over", "with", "switch", "migrate", "favo", "instead", "rather"}
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(text, cue) })
}

// paragraphs unwraps prose, and leaves out code and quotations. Each item of a list is a paragraph,
// and a line that begins with "Decision:" starts one.
func paragraphs(text string) []string {
	var all []string
	for _, block := range markdown.ParseWithoutHTML(text).Blocks {
		isProse := block.Kind == markdown.Paragraph || block.Kind == markdown.Heading
		if !isProse || block.Quoted {
			continue
		}
		prose := block.Text
		if block.StartsItem {
			prose = "- " + prose
		}
		for i, part := range strings.Split(prose, "\n"+decisionLabel) {
			if i > 0 {
				part = decisionLabel + part
			}
			all = append(all, strings.Join(strings.Fields(part), " "))
		}
	}
	return all
}

// fingerprint rests on the words alone, so that a rebased or rewrapped commit suggests nothing new.
func fingerprint(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	sum := sha256.Sum256([]byte(strings.Join(words, " ")))
	return hex.EncodeToString(sum[:5])
}
