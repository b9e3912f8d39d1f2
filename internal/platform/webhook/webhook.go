// Package webhook posts a notification to ntfy or to a Slack-style incoming webhook.
//
// Whoever knows such a URL can read or write its channel, so no error of this package holds any part of it.
package webhook

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

// The formats of a message.
const (
	Ntfy  = "ntfy"
	Slack = "slack"
)

// Target is where notifications go.
type Target struct {
	url    string
	Format string
}

// Parse checks a URL. Unless format is Ntfy or Slack, the URL decides: a topic of ntfy is a path of one word.
func Parse(address, format string) (Target, error) {
	address = strings.TrimSpace(address)
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return Target{}, errors.New("it is not a whole URL, such as https://ntfy.sh/TOPIC")
	}
	if u.Scheme != "https" && u.Scheme != "http" {
		return Target{}, errors.New("it begins with neither https:// nor http://")
	}
	path := strings.Trim(u.Path, "/")
	if format != Ntfy && format != Slack {
		format = Slack
		if !strings.Contains(path, "/") || strings.Contains(u.Hostname()+"/"+path, "ntfy") {
			format = Ntfy
		}
	}
	if format == Ntfy {
		if path == "" {
			return Target{}, errors.New("it names no topic")
		}
		u.Path = "/" + path
		address = u.String()
	}
	return Target{url: address, Format: format}, nil
}

func (t Target) request(ctx context.Context, title, text string) (*http.Request, error) {
	body, header := ntfyMessage(title, text)
	if t.Format == Slack {
		var err error
		if body, header, err = slackMessage(title, text); err != nil {
			return nil, fmt.Errorf("write the message: %w", err)
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	request.Header = header
	return request, nil
}

// ntfyMessage has the text as its body. Ntfy decodes RFC 2047 in a header, so a title that looks encoded is encoded too.
func ntfyMessage(title, text string) ([]byte, http.Header) {
	if text == "" { // Ntfy would say "triggered".
		text = title
	}
	isSpecial := func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }
	if strings.ContainsFunc(title, isSpecial) || strings.Contains(title, "=?") {
		title = "=?UTF-8?B?" + base64.StdEncoding.EncodeToString([]byte(title)) + "?="
	}
	return []byte(text), http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "Title": {title}}
}

// slackMessage escapes the three characters of Slack's links and mentions. Other services that take this format act on
// a bare @channel, so a space of no width follows each @.
func slackMessage(title, text string) ([]byte, http.Header, error) {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b")
	body, err := json.Marshal(map[string]any{
		"text":   escape.Replace(strings.TrimSpace(title + "\n" + text)),
		"mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
	})
	return body, http.Header{"Content-Type": {"application/json"}}, err
}
