package lane

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// ShortCommit abbreviates a commit for people.
func ShortCommit(commit string) string { return commit[:min(len(commit), 10)] }

// Abbreviate lists the first few items, and counts the rest.
func Abbreviate(items []string) string {
	const most = 12
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// InParallel calls work for each index below n, a few at a time. It returns the error of the lowest index that failed.
func InParallel(n int, work func(i int) error) error {
	errs := make([]error, n)
	slots := make(chan struct{}, 2*runtime.NumCPU())
	var all sync.WaitGroup
	for i := range n {
		slots <- struct{}{}
		all.Go(func() {
			errs[i] = work(i)
			<-slots
		})
	}
	all.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// within returns the names that are in the set.
func within(names []string, set map[string]bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !set[name] })
}

// without returns the names that are not in the set.
func without(names []string, set map[string]bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return set[name] })
}

// sortedUnique returns each of the names once, in order.
func sortedUnique(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
