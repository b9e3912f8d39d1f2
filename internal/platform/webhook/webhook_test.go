package webhook

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"mime"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestTheURLDecidesTheFormat(t *testing.T) {
	for _, test := range []struct{ url, setting, want string }{
		{"https://ntfy.sh/hidden", "auto", Ntfy},
		{" http://pi.local:8080/hidden/?auth=hidden\n", "auto", Ntfy},
		{"https://example.com/ntfy/hidden", "auto", Ntfy},
		{"https://hooks.slack.com/services/T0/B0/hidden", "auto", Slack},
		{"https://discord.com/api/webhooks/1/hidden/slack", "auto", Slack},
		{"https://chat.example.com/hooks/hidden", "auto", Slack},
		{"https://example.com/hidden", Slack, Slack},
		{"https://example.com/push/hidden", Ntfy, Ntfy},
		{"ntfy.sh/hidden", "auto", ""},
		{"ftp://ntfy.sh/hidden", "auto", ""},
		{"https://hidden.example.com/", "auto", ""},
		{"https://example.com:hidden/%zz", "auto", ""},
	} {
		target, err := Parse(test.url, test.setting)
		if target.Format != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%q gave %q, %v", test.url, target.Format, err)
		}
		if err != nil && strings.Contains(err.Error(), "hidden") {
			t.Errorf("the error shows the URL: %v", err)
		}
	}
}

// post sends a message to a server on loopback, and returns what that received.
func post(t *testing.T, path, title, text string) (request *http.Request, body string) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		request, body = r, string(data)
	}))
	defer server.Close()
	target, err := Parse(strings.Replace(server.URL, "://", "://me:word@", 1)+path, "auto")
	if err != nil {
		t.Fatal(err)
	}
	if failure := target.Send(t.Context(), title, text); failure != nil {
		t.Fatal(failure)
	}
	return request, body
}

func TestNtfyGetsTheTextAsItIs(t *testing.T) {
	for _, title := range []string{"plain", "Größe 🎉", "=?UTF-8?B?aGk=?=", "two\r\nClick: https://example.com"} {
		request, body := post(t, "/topic/?auth=key", title, `{"topic": "other"} é`)
		decoded, err := new(mime.WordDecoder).DecodeHeader(request.Header.Get("Title"))
		if err != nil || decoded != title || body != `{"topic": "other"} é` || request.Header.Get("Click") != "" {
			t.Errorf("%q arrived as %q (%v), with %q", title, decoded, err, body)
		}
		if _, password, _ := request.BasicAuth(); password != "word" || request.RequestURI != "/topic?auth=key" || request.Method != "POST" {
			t.Errorf("the request was %s %s, with the password %q", request.Method, request.RequestURI, password)
		}
	}
}

func TestSlackGetsNoMentionLinkOrMarkup(t *testing.T) {
	request, body := post(t, "/services/T/B/x", `a "b" & c`, "<!channel> <@U1> <https://example.com|here> @here *bold*")
	var got map[string]any
	if err := json.Unmarshal([]byte(body), &got); err != nil {
		t.Fatal(err)
	}
	want := "a \"b\" &amp; c\n&lt;!channel&gt; &lt;@\u200bU1&gt; &lt;https://example.com|here&gt; @\u200bhere *bold*"
	if got["text"] != want || got["mrkdwn"] != false || got["unfurl_links"] != false || request.Header.Get("Content-Type") != "application/json" {
		t.Errorf("it got %s", body)
	}
}

func TestAFailureSaysWhatToDoAndHidesTheURL(t *testing.T) {
	answering := func(status int, header, value string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(header, value)
			http.Error(w, "no "+r.URL.Path, status)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	gone := httptest.NewServer(nil)
	gone.Close()
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for url, want := range map[string]Failure{
		answering(429, "Retry-After", "30"):      {Reason: "the server answered 429 Too Many Requests", Wait: 30 * time.Second},
		answering(503, "Retry-After", "soon"):    {Reason: "the server answered 503 Service Unavailable"},
		answering(404, "Server", "any"):          {Reason: "the server answered 404 Not Found", IsFinal: true},
		answering(302, "Location", "/elsewhere"): {Reason: "the server answered 302 Found", IsFinal: true},
		gone.URL:                                 {Reason: "the server refused the connection"},
		untrusted.URL:                            {Reason: "the server's certificate is not trusted"},
	} {
		if got := (Target{url: url + "/hidden"}).Send(t.Context(), "title", "text"); got == nil || *got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	late, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	if got := (Target{url: gone.URL}).Send(late, "title", "text"); got == nil || got.Reason != "the server did not answer in time" {
		t.Errorf("got %+v", got)
	}
}
