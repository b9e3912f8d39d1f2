package recap

import (
	"container/heap"
	"maps"
	"math"
	"strings"
)

// Recap is a dialogue whose sentences are ranked by what they tell a successor.
// Its methods take how many of the best sentences to show, so a caller can search for the number that fits.
type Recap struct {
	dialogue  []Message
	sentences []*sentence
	ranked    int
	// quoted holds the indexes of the messages that the brief shows elsewhere.
	quoted map[int]bool
	// shown holds the sentences that the brief shows elsewhere, in small letters.
	shown map[string]bool
}

// Options says what the brief shows beside the recap, and how much room there is.
type Options struct {
	// Quoted lists the indexes of the messages that are shown whole elsewhere.
	Quoted []int
	// Shown is other text that the reader has, and whose sentences are not repeated.
	Shown []string
	// Tokens is about the most that the recap could be given.
	Tokens int
}

// Len returns how many sentences are worth showing.
func (r *Recap) Len() int { return r.ranked }

// Rank orders the sentences of a dialogue. The last turn comes first, whole if it takes at most a third of the room.
// After that the next sentence is always the one that adds the most weight of new terms for each token.
func Rank(dialogue []Message, options Options) *Recap {
	r := &Recap{dialogue: dialogue, quoted: map[int]bool{}}
	for _, i := range options.Quoted {
		r.quoted[i] = true
	}
	for i, m := range dialogue {
		if !r.quoted[i] {
			r.sentences = append(r.sentences, sentencesOf(i, m)...)
		}
	}
	linkAnswers(dialogue, r.sentences)
	weigh(dialogue, r.sentences)
	c := &chooser{Recap: r, told: map[string]int{}, turnsWith: turnsWith(dialogue, r.sentences), said: map[string]bool{}}
	for _, text := range options.Shown {
		for _, s := range sentencesOf(0, Message{Kind: Prompt, Text: strings.ReplaceAll(text, bullet, "- ")}) {
			c.noteTold(s)
		}
	}
	r.shown = maps.Clone(c.said)
	c.takeEnding(options.Tokens / 3)
	c.takeBest(options.Tokens * 3 / 2) // The cost of a sentence is only an estimate.
	return r
}

// linkAnswers makes the agent's closing question the lead of a request that leans on it, so that the two are shown together.
func linkAnswers(dialogue []Message, sentences []*sentence) {
	const longestQuestion = 160
	for i := 1; i < len(sentences); i++ {
		question, answer := sentences[i-1], sentences[i]
		isExchange := question.message == answer.message-1 && isReply(dialogue[question.message]) && dialogue[answer.message].Kind == Prompt
		if isExchange && isQuestion(question.text) && len(question.text) <= longestQuestion && LeansOnReply(dialogue[answer.message].Text) {
			answer.lead = question
		}
	}
}

// The weights of sentences. They are relative, and 1 is the weight of what the agent has just said.
const (
	userWeight = 2.0
	// The user's words fade to one of the next three weights, and no further.
	oldUserWeight    = 0.35
	preferenceWeight = 0.7
	firmRuleWeight   = 4.0
	planWeight       = 1.3
	summaryWeight    = 0.22
	// referenceWeight is the least that a reference counts, however old its sentence is.
	referenceWeight = 0.3
)

// weigh gives each sentence its weight, by its speaker, its age and its wording.
func weigh(dialogue []Message, sentences []*sentence) {
	ages, lastTurn := agesOf(dialogue), LastTurn(dialogue)
	for _, s := range sentences {
		age := ages[s.message]
		switch kind := dialogue[s.message].Kind; kind {
		case Reply:
			s.weight = replyWeight(s, age)
			switch {
			case s.message == lastTurn-1: // The last report says where the work stood.
				s.weight *= 1.4
			case s.message < lastTurn && !endsTurn(dialogue, s.message): // The report at the end of its turn has overtaken it.
				s.weight *= commentaryShare(s)
			}
		case Plan:
			s.weight = planWeight * fade(age, 5)
		case Summary:
			s.weight = summaryWeightOf(s, age)
		default:
			s.weight = userWeightOf(s, dialogue[s.message], age)
		}
		if s.isCode {
			s.weight *= 0.35
		}
	}
}

// fade falls from 1 at age 0 to a quarter at the given age, and then ever more slowly.
func fade(age, quarterAt float64) float64 {
	distance := 1 + age/quarterAt
	return 1 / (distance * distance)
}

func replyWeight(s *sentence, age float64) float64 {
	weight := fade(age, 4.5)
	switch {
	case hasCue(cueForm(s.text), stateCues):
		weight *= 1.5
	case strings.HasSuffix(s.text, ":"): // A line that only announces a list says little by itself.
		weight *= 0.6
	}
	// A message usually opens with its result.
	if s.position < 3 {
		weight *= 1.2
	}
	return weight
}

// commentaryShare is the share of its weight that a sentence keeps if it was said between the tool calls of an earlier turn.
func commentaryShare(s *sentence) float64 {
	if hasCue(cueForm(s.text), intentionCues) {
		return 0.15
	}
	return 0.45
}

// userWeightOf weighs a sentence of the user's. Old words count for what they may still bind: most if they set a rule,
// and least if they ask for facts or were pasted.
func userWeightOf(s *sentence, m Message, age float64) float64 {
	fresh := userWeight * fade(age, 7)
	if !s.isProse {
		return fresh * 0.3
	}
	lasting := oldUserWeight
	isFirstRequest := s.message == 0
	switch firmness := firmnessOf(s.text); {
	case firmness == firmRule:
		lasting = firmRuleWeight
	case isFirstRequest:
		lasting = preferenceWeight
	case firmness == preference && !isQuestion(s.text):
		lasting = preferenceWeight
	case asksForFacts(s.text):
		fresh, lasting = fresh*0.7, oldUserWeight/3
	case isQuestion(s.text) && !asksForWork(s.text):
		lasting = oldUserWeight * 0.6
	}
	// Most of a long message is pasted, and the user's own words are at its start or its end.
	const longestTyped = 700
	if len(m.Text) > longestTyped {
		isAtEdge := s.position < 2 || s.remaining < 1
		if isAtEdge {
			lasting *= 0.5
		} else {
			fresh, lasting = fresh*0.6, lasting*0.25
		}
	}
	return max(fresh, lasting)
}

// summaryWeightOf favours the sections that tell what is open, which a summary has at its end.
func summaryWeightOf(s *sentence, age float64) float64 {
	weight := summaryWeight * max(fade(age, 20), 0.4)
	if hasCue(cueForm(s.text), stateCues) {
		weight *= 1.4
	}
	section := strings.ToLower(s.section)
	for _, word := range []string{"pending", "current", "next", "remaining", "open"} {
		if strings.Contains(section, word) {
			return max(weight, 1.5*fade(age, 4))
		}
	}
	return weight
}

// agesOf measures how long ago each message was, in turns. A long turn counts as several, and a short one as less than one.
func agesOf(dialogue []Message) []float64 {
	const bytesPerTurn = 2000
	ages := make([]float64, len(dialogue))
	age := 0.0
	for i := len(dialogue) - 1; i >= 0; i-- {
		ages[i] = age
		switch m := dialogue[i]; m.Kind {
		case Prompt:
			age += 0.5
		case Reply:
			age += 0.5 * float64(min(len(m.Text), 2*bytesPerTurn)) / bytesPerTurn
		}
	}
	return ages
}

// endsTurn reports whether a reply is the last one before the user spoke again.
func endsTurn(dialogue []Message, i int) bool {
	return i+1 == len(dialogue) || dialogue[i+1].Kind != Reply
}

// turnsWith counts the turns in which each term occurs. What keeps coming up is what the work is about.
func turnsWith(dialogue []Message, sentences []*sentence) map[string]int {
	counts, lastSeen := map[string]int{}, map[string]int{}
	turn, message := 1, 0
	for _, s := range sentences {
		for ; message <= s.message; message++ {
			if dialogue[message].startsTurn() {
				turn++
			}
		}
		for _, t := range s.terms {
			if lastSeen[t.text] != turn {
				lastSeen[t.text] = turn
				counts[t.text]++
			}
		}
	}
	return counts
}

// chooser holds what the sentences that were taken so far have told.
type chooser struct {
	*Recap
	told      map[string]int  // It counts how often each term was shown.
	said      map[string]bool // It holds the sentences that were shown, in small letters.
	turnsWith map[string]int
	tokens    int
}

func (c *chooser) noteTold(s *sentence) {
	c.said[strings.ToLower(s.text)] = true
	for _, t := range s.terms {
		c.told[t.text]++
	}
}

// take gives a sentence the next rank, and the same rank to the line that introduces it.
func (c *chooser) take(s *sentence) {
	if s.rank > 0 {
		return
	}
	c.ranked++
	for ; s != nil && s.rank == 0; s = s.lead {
		s.rank = c.ranked
		c.tokens += s.cost()
		c.noteTold(s)
	}
}

// takeEnding takes the messages of the last turn whole, from the last one back, for as long as they fit.
func (c *chooser) takeEnding(room int) {
	lastTurn := LastTurn(c.dialogue)
	for end := len(c.sentences); end > 0 && c.sentences[end-1].message > lastTurn; {
		start := end - 1 - c.sentences[end-1].position
		message := c.sentences[start:end]
		end = start
		if kind := c.dialogue[message[0].message].Kind; kind == Plan || kind == Summary {
			continue
		}
		for _, s := range message {
			room -= s.cost()
		}
		if room < 0 {
			return
		}
		for _, s := range message {
			c.take(s)
		}
	}
}

// takeBest takes sentences by their worth until they cost more than limit tokens.
// Taking one mostly lowers the worth of the others, so only the best candidate has to be judged again.
func (c *chooser) takeBest(limit int) {
	// A sentence that has lost this little is taken at once, or many alike would all be judged again after each one.
	const nearlyAll = 0.97
	var queue candidates
	for _, s := range c.sentences {
		if !s.isHeading {
			queue = append(queue, candidate{s, c.worth(s)})
		}
	}
	heap.Init(&queue)
	for len(queue) > 0 && c.tokens < limit {
		best := &queue[0]
		worth := c.worth(best.sentence)
		switch {
		case worth == 0:
			heap.Pop(&queue)
		case worth < nearlyAll*best.worth:
			best.worth = worth
			heap.Fix(&queue, 0)
		default:
			c.take(best.sentence)
			heap.Pop(&queue)
		}
	}
}

// worth is the weight of what a sentence adds, for each token that it costs.
func (c *chooser) worth(s *sentence) float64 {
	if s.rank > 0 || c.said[strings.ToLower(s.text)] {
		return 0
	}
	// A known word in the user's mouth may still be a new order.
	isUser := c.dialogue[s.message].Kind.IsUser()
	repeated := 0.3
	if isUser {
		repeated = 0.6
	}
	total := 0.0
	for _, t := range s.terms {
		times := c.told[t.text]
		if times > 0 {
			total += s.weight * repeated / math.Sqrt(float64(times))
			continue
		}
		recurrence := 1 + math.Log(float64(c.turnsWith[t.text]))/3
		isPasted := isUser && !s.isProse
		switch {
		case t.class == reference && !isPasted:
			total += 4 * recurrence * max(s.weight, referenceWeight)
		case t.class != plainWord:
			total += 2 * recurrence * s.weight
		default:
			total += s.weight
		}
	}
	switch {
	case isUser && len(s.terms) > 1: // A short order binds as much as a long one.
		total += 2 * s.weight
	case isUser && s.weight > userWeight/2: // A recent "yes" tells that the proposal before it was accepted.
		total += s.weight
	}
	// The fixed cost favours whole thoughts over fragments.
	const fixedCost = 5
	cost := fixedCost + s.cost()
	for lead := s.lead; lead != nil && lead.rank == 0; lead = lead.lead {
		cost += lead.cost() / 2 // Its other items share it.
	}
	return total / float64(cost)
}

type candidate struct {
	*sentence
	worth float64
}

// candidates is a heap with the worthiest sentence on top. Of two equal ones, the later is on top.
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c *candidates) Push(x any)   { *c = append(*c, x.(candidate)) }

func (c candidates) Less(i, j int) bool {
	if c[i].worth != c[j].worth {
		return c[i].worth > c[j].worth
	}
	return c[i].message > c[j].message
}

func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
