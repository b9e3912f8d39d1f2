package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"
)

// Timeout bounds one try.
const Timeout = 10 * time.Second

// Failure is a try that did not get through.
type Failure struct {
	Reason string
	// IsFinal says that another try would get the same answer.
	IsFinal bool
	// Wait is the pause that the server asked for, if any.
	Wait time.Duration
}

// Send tries once, and returns nil if the server took the message.
func (t Target) Send(ctx context.Context, title, text string) *Failure {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	request, err := t.request(ctx, title, text)
	if err != nil {
		return &Failure{Reason: err.Error(), IsFinal: true}
	}
	request.Close = true
	// A redirect would turn the POST into a GET that seems to succeed, or carry the message to another host.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return &Failure{Reason: describe(err)}
	}
	defer response.Body.Close()
	status := response.StatusCode
	if status/100 == 2 {
		return nil
	}
	mayPass := status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32) // Without it, our own pause holds.
	return &Failure{
		Reason:  fmt.Sprintf("the server answered %d %s", status, http.StatusText(status)),
		IsFinal: !mayPass,
		Wait:    time.Duration(seconds) * time.Second,
	}
}

// describe uses words of our own, since the errors of net/http name the URL or its host.
func describe(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the server's name was not found"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the server's certificate is not trusted"
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "the server did not answer in time"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the server refused the connection"
	}
	return "the connection failed"
}
