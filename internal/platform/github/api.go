package github

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"handoff/internal/platform/fault"
)

// apiTimeout leaves room for a list of many pages.
const apiTimeout = 2 * time.Minute

// Repository is a repository on GitHub, whose REST API is called through gh.
type Repository struct {
	Host, Owner, Name string

	dir string // Here gh is run.
}

// DefaultRepository asks GitHub for the repository that gh works on in dir.
func DefaultRepository(ctx context.Context, dir string) (Repository, error) {
	var view struct{ URL string }
	if err := JSON(ctx, dir, &view, "repo", "view", "--json", "url"); err != nil {
		return Repository{}, err
	}
	return RepositoryAt(dir, view.URL)
}

// RepositoryAt returns the repository of a URL that GitHub gave: its own, or that of one of its issues or pull requests.
func RepositoryAt(dir, url string) (Repository, error) {
	_, rest, _ := strings.Cut(url, "://")
	parts := strings.Split(rest, "/")
	if len(parts) < 3 {
		return Repository{}, fault.Refuse("%q is not the address of a repository", url).WithHint("check what `gh repo view` shows")
	}
	return Repository{Host: parts[0], Owner: parts[1], Name: parts[2], dir: dir}, nil
}

// api calls a path below the repository's own.
func (r Repository) api(ctx context.Context, input []byte, path string, flags ...string) ([]byte, error) {
	endpoint := fmt.Sprintf("repos/%s/%s/%s", r.Owner, r.Name, path)
	args := append([]string{"api", endpoint, "--hostname", r.Host}, flags...)
	return run(ctx, r.dir, apiTimeout, input, args...)
}

func (r Repository) get(ctx context.Context, path string, into any) error {
	out, err := r.api(ctx, nil, path)
	if err != nil {
		return err
	}
	return decode(out, into)
}

// send passes its fields as gh's input, since arguments are public and limited in size.
func (r Repository) send(ctx context.Context, method, path string, fields, into any) error {
	input, err := json.Marshal(fields)
	if err != nil {
		return fmt.Errorf("write a request to GitHub: %w", err)
	}
	out, err := r.api(ctx, input, path, "--method", method, "--input", "-")
	if err != nil {
		return err
	}
	return decode(out, into)
}

// pages returns every page of a list.
func pages[Page any](ctx context.Context, r Repository, path string) ([]Page, error) {
	// With a filter, every version of gh prints each page as a value of its own.
	out, err := r.api(ctx, nil, path, "--paginate", "--jq", ".")
	if err != nil {
		return nil, err
	}
	var all []Page
	decoder := json.NewDecoder(bytes.NewReader(out))
	for {
		var page Page
		err := decoder.Decode(&page)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, notJSON(err)
		}
		all = append(all, page)
	}
}
