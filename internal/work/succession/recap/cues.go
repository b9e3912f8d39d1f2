package recap

import (
	"slices"
	"strings"
	"unicode"
)

// firmness says how surely a sentence of the user's sets a rule.
type firmness int

const (
	noRule     firmness = iota
	preference          // It limits, chooses or rejects something.
	firmRule            // It gives an order that is meant to last.
)

// A cue is a phrase in small letters. A space stands for the edge of a word, and a bar for the start of a clause.
var (
	firmCues = []string{
		"| never ", "| always ", "| don't ", "| dont ", "| do not ", "| avoid ", "| only use ", "| use only ", "| no more ",
		"| stop using ", "| stop doing ", "| stop adding ", "| stop asking ", "| remember to ", "| remember that ",
		" must not ", " mustn't ", " must never ", " must always ", " should never ", " should always ", " we never ",
		" we always ", " from now on ", " going forward ", " i prefer ", " i don't want ", " i do not want ",
		" not allowed ", " under no ", " rule |", " niemals ", " nunca ", " jamais ", " никогда ", "不要", "不准", "禁止", "必须", "永远", "必ず", "ないで",
	}
	preferenceCues = []string{
		" never ", " always ", " don't ", " dont ", " not ", " no ", " only ", " must ", " should ", " shouldn't ", " prefer ", " rather ",
		" instead ", " without ", " avoid ", " keep ", " make sure ", " ensure ", " want ", " leave ", " skip ", " too ", " i'll ", " i will ",
		" myself ", " manually ", " each ", " every ", " unless ", " until ", " before ", " use ", " commits ", " agree ", " stop ",
		" let's ", " remove ", " drop ", " cannot ", " can't ", " needs to ", " has to ",
		" immer ", " nicht ", " nur ", " siempre ", " toujours ", " всегда ", " не ", "只", "别",
	}
	// stateCues mark a sentence of the agent's that tells what is open, what is done, what went wrong, or what was chosen and why.
	stateCues = []string{
		" not yet ", " still ", " remaining ", " remains ", " pending ", " todo ", " haven't ", " didn't ", " did not ", " have not ",
		" can't ", " cannot ", " don't have ", " blocked ", " fails ", " failed ", " failing ", " because ", " root cause ", " instead ",
		" decided ", " caveat ", " workaround ", " uncommitted ", " not pushed ", " next step ", " must ", " never ", " only ",
		" done ", " fixed ", " addressed ", " completed ", " implemented ", " merged ", " pushed ", " committed ", " opened ", " created ",
		" deployed ", " released ", " reverted ", " removed ", " switched ", " pinned ", " passed ", " pass ", " confirmed ",
		" recommend ", " recommendation ", " chose ", " i prefer ", " want me to ", " should i ",
	}
	// intentionCues mark a sentence in which the agent only announces its next tool call.
	intentionCues = []string{"| let me ", "| now let me ", "| now i'll ", "| i'll ", "| let's ", "| now let's ", "| i'm checking "}
)

// clauseOpeners are the words after which an order may begin.
var clauseOpeners = setOf(`and but so also please just then ok okay yes yeah no oh btw pls`)

// cueForm rewrites a sentence so that cues can be found in it with a plain search.
func cueForm(sentence string) string {
	var out strings.Builder
	out.Grow(len(sentence) + 8)
	out.WriteString("| ")
	for word := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(sentence, "’", "'"))) {
		bare := strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		out.WriteString(bare)
		out.WriteByte(' ')
		if bare == "" || strings.ContainsAny(word[len(word)-1:], ",.;:!?") || clauseOpeners()[bare] {
			out.WriteString("| ")
		}
	}
	return out.String()
}

func hasCue(form string, cues []string) bool {
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(form, cue) })
}

// firmnessOf judges a sentence of the user's by its wording. A question is at most a preference.
func firmnessOf(sentence string) firmness {
	form := cueForm(sentence)
	isMusing := hasCue(form, []string{"| never mind ", "| don't know ", "| don't think ", "| don't see ", "| don't understand ", "| don't worry "})
	switch {
	case hasCue(form, firmCues) && !isMusing && !isQuestion(sentence):
		return firmRule
	case hasCue(form, preferenceCues):
		return preference
	}
	return noRule
}

func isQuestion(sentence string) bool {
	return strings.HasSuffix(sentence, "?") || strings.HasSuffix(sentence, "？")
}

// asksForFacts reports whether a sentence only asks for an explanation, which binds nobody once it has been given.
func asksForFacts(sentence string) bool {
	return hasCue(cueForm(sentence), []string{
		"| what ", "| what's ", "| whats ", "| how ", "| where ", "| which is ", "| who ", "| is there ", "| is it ", "| is this ", "| does ",
		" explain ", " clarify ", " tell me ", " give me ",
	})
}

// asksForWork reports whether a sentence is a request in the form of a question.
func asksForWork(sentence string) bool {
	return hasCue(cueForm(sentence), []string{" can you ", " can we ", " could you ", " could we ", " please ", " should ", " let's "})
}

// isProse tells a sentence from a line of a log or of code, by its share of ordinary words.
func isProse(sentence string) bool {
	if strings.ContainsFunc(sentence, isUnspaced) {
		return true
	}
	logStarts := []string{"[", "$ ", "❯", "⏺", "⎿", "warning: ", "error: ", "fatal: ", "remote: ", "Usage:"}
	startsLikeLog := slices.ContainsFunc(logStarts, func(start string) bool { return strings.HasPrefix(sentence, start) })
	if startsLikeLog || strings.Count(sentence, ": ") > 2 || strings.HasSuffix(sentence, `\`) {
		return false
	}
	words, ordinary := 0, 0
	for word := range strings.FieldsSeq(sentence) {
		words++
		word = strings.Trim(word, `.,;:!?()"`)
		isOrdinary := !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("'’-", r) })
		if isOrdinary && strings.ContainsFunc(word, unicode.IsLetter) {
			ordinary++
		}
	}
	return ordinary*5 >= words*3
}
