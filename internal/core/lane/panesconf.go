package lane

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// maxPanes is more than any screen shows, and keeps a typing mistake from making thousands of worktrees.
const maxPanes = 64

// ProjectLine is a line of claude-multipane's panes.conf.
type ProjectLine struct {
	Name string
	Dir  string
	// Branch is the integration branch.
	Branch  string
	Panes   int
	Session string
	Window  int
	Line    int
	// Err says why the line is wrong. Only Name and Line then count.
	Err error
}

// parsePanesConf reads every project of a panes.conf, in order, with its folder as written. The text has LF line endings.
func parsePanesConf(text string) []ProjectLine {
	var projects []ProjectLine
	for i, line := range strings.Split(text, "\n") {
		words, err := confWords(line)
		if len(words) == 0 && err == nil {
			continue
		}
		p := ProjectLine{Line: i + 1, Err: err}
		if len(words) > 0 {
			p.Name = words[0]
		}
		if p.Err == nil {
			p.Err = p.readFields(words)
		}
		projects = append(projects, p)
	}
	return projects
}

func (p *ProjectLine) readFields(words []string) error {
	const want = "NAME PATH BRANCH PANES SESSION:WINDOW"
	if len(words) < 5 {
		return fmt.Errorf("it has %d of the 5 fields %s", len(words), want)
	}
	if len(words) > 5 {
		return fmt.Errorf("it has %d fields, not the 5 of %s; a path with spaces needs quotes", len(words), want)
	}
	p.Dir, p.Branch = words[1], words[2]
	if p.Name == "" || p.Dir == "" || p.Branch == "" {
		return errors.New("the name, path or branch is empty")
	}
	var err error
	if p.Panes, err = strconv.Atoi(words[3]); err != nil || p.Panes < 1 || p.Panes > maxPanes {
		return fmt.Errorf("the pane count %q is not a number from 1 to %d", words[3], maxPanes)
	}
	session, window, hasWindow := strings.Cut(words[4], ":")
	if !hasWindow {
		window = "1"
	}
	if p.Window, err = strconv.Atoi(window); err != nil || p.Window < 0 || session == "" {
		return fmt.Errorf("%q is not SESSION:WINDOW, such as shop:1", words[4])
	}
	p.Session = session
	return nil
}

// confWords splits a line at blanks, up to a comment. A quote counts at the start of a word or after ~/, and a backslash
// only before a blank, so that O'Brien and D:\Work stay as they are.
func confWords(line string) ([]string, error) {
	closers := map[rune]rune{'"': '"', '\'': '\'', '“': '”', '‘': '’'}
	var (
		words  []string
		word   strings.Builder
		inWord bool
		closer rune // It is 0 outside quotes.
	)
	runes := []rune(line + " ")
	for i := 0; i < len(runes); i++ {
		mayQuote := !inWord || word.String() == "~/"
		switch c := runes[i]; {
		case closer != 0 && c == closer:
			closer = 0
		case closer != 0:
			word.WriteRune(c)
		case c == '#' && !inWord:
			return words, nil
		case unicode.IsSpace(c) || c == '\ufeff':
			if inWord {
				words, inWord = append(words, word.String()), false
				word.Reset()
			}
		case closers[c] != 0 && mayQuote:
			closer, inWord = closers[c], true
		default:
			if c == '\\' && i+2 < len(runes) && runes[i+1] == ' ' {
				i++
			}
			word.WriteRune(runes[i])
			inWord = true
		}
	}
	if closer != 0 {
		return words, fmt.Errorf("a quote lacks its closing %c", closer)
	}
	return words, nil
}
