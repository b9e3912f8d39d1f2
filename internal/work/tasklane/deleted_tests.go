package tasklane

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// maxDeletedTests bounds the list that a reviewer is given.
const maxDeletedTests = 100

// testPath matches the files in which projects usually keep tests.
var testPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i:(^|/)(tests?|specs?|__tests__|e2e|testdata)/|(^|/)test[_-]|(^|[/._-])(tests?|spec)\.\w+$|\.(bats|feature)$)` +
		`|[a-z0-9](Tests?|Spec)\.\w+$`)
})

// testDefinition matches the start of a test. The one group that matches is its name.
var testDefinition = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*(?:` + strings.Join([]string{
		`func (?:\([^)]*\) )?((?:Test|Fuzz|Example|Benchmark)\w*)\(`, // Go
		`(?:\w+ )*(?:def|function|func|sub) (test\w*)`,               // Python, Ruby, PHP, Swift, Perl
		`(test_\w+) *\(\) *\{`,                                       // shell
		`(?:it|test|@test|scenario)(?:\.(?:only|concurrent))?[( ]\s*["'\x60](.+?)["'\x60]\s*(?:[,){]|do\b)`,           // JavaScript, Ruby, Elixir, Bats
		`#\[(?:\w+::)?test\b[^\n]*\s+(?:#\[[^\n]*\s+)*(?:\w+ )*fn (\w+)`,                                              // Rust
		`(?:@\w*Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)(?:\([^\n]*\))?\]?\s+(?:[@\[][^\n]*\s+)*[\w<> ]*? (\w+)\(`, // Java, Kotlin, C#
		`TEST(?:_[A-Z]+)?\(([^)]+)\)`, // C and C++
	}, "|") + `)`)
})

// isTestData reports whether a file is an input of tests, which may rightly hold anything.
func isTestData(name string) bool {
	dirs := "/" + path.Dir(name) + "/"
	return strings.Contains(dirs, "/testdata/") || strings.Contains(dirs, "fixtures") || strings.Contains(dirs, "snapshots")
}

// testsIn names the tests that a file defines, if it is one that a test runner would look at. Rust keeps them in any file.
func testsIn(e git.Entry, text string) []string {
	mayHaveTests := testPath().MatchString(e.Path) || path.Ext(e.Path) == ".rs"
	if !e.Regular() || !mayHaveTests {
		return nil
	}
	var names []string
	for _, groups := range testDefinition().FindAllStringSubmatch(text, -1) {
		names = append(names, strings.Join(groups[1:], ""))
	}
	return names
}

// testCensus collects the tests that a change takes away and adds, so that one which has only moved is not called deleted.
type testCensus struct {
	lost   []lostTests
	gained map[string]int
}

// lostTests are those that one file no longer has.
type lostTests struct {
	path  string
	names []string
	// whole says that the file is gone, or is no longer named as a test.
	whole bool
}

func (c *testCensus) add(p git.Pair, before, after string) {
	if c.gained == nil {
		c.gained = map[string]int{}
	}
	remaining := map[string]int{}
	for _, name := range testsIn(p.New, after) {
		remaining[name]++
	}
	wasTest := p.Old.Mode != "" && testPath().MatchString(p.Old.Path)
	isTest := p.New.Mode != "" && testPath().MatchString(p.New.Path)
	lost := lostTests{path: p.Old.Path, whole: wasTest && !isTest}
	lost.names = takeFrom(remaining, testsIn(p.Old, before))
	for name, count := range remaining {
		c.gained[name] += count
	}
	if lost.whole || len(lost.names) > 0 {
		c.lost = append(c.lost, lost)
	}
}

// takeFrom takes each name from the stock, and returns those of which there was none.
func takeFrom(stock map[string]int, names []string) (missing []string) {
	for _, name := range names {
		if stock[name] > 0 {
			stock[name]--
		} else {
			missing = append(missing, name)
		}
	}
	return missing
}

// deleted lists each deleted file by its path, and each deleted test of another file as "PATH: NAME".
func (c *testCensus) deleted() []string {
	var found []string
	for _, lost := range c.lost {
		missing := takeFrom(c.gained, lost.names)
		if lost.whole && len(missing) == len(lost.names) {
			found = append(found, lost.path)
			continue
		}
		for _, name := range missing {
			found = append(found, lost.path+": "+plain.Line(name, 200))
		}
	}
	if more := len(found) - maxDeletedTests; more > 0 {
		return append(found[:maxDeletedTests], "and "+plain.Count(more, "other"))
	}
	return found
}
