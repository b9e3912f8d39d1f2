package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"handoff/internal/core/delivery"
)

// outlet is the stream to the client. It tells when a result has left, so that mail which never did stays unread.
type outlet struct {
	io.Writer
	awaited sync.Map // a mark in a result, and what to call once that is written
}

func (o *outlet) Write(data []byte) (int, error) {
	n, err := o.Writer.Write(data)
	for mark, written := range o.awaited.Range {
		if bytes.Contains(data, []byte(mark.(string))) {
			o.awaited.Delete(mark)
			written.(func(bool))(err == nil)
		}
	}
	return n, err
}

func (*outlet) Close() error { return nil }

// hand returns fetched mail as a result. It counts as read once that is written, unless the client has given up the call.
func (s *server) hand(ctx context.Context, got delivery.FetchResult) *sdk.CallToolResult {
	if got.More > 0 {
		got.Text += fmt.Sprintf("\n\n%d more to come: call inbox again.", got.More)
	}
	result := text(got.Text)
	if got.Receipt.Mark == "" {
		return result
	}
	wanted := ctx.Err() == nil
	result.Meta = sdk.Meta{"handoff/receipt": got.Receipt.Mark}
	s.out.awaited.Store(got.Receipt.Mark, func(written bool) {
		got.Receipt.Printed = written && wanted
		o, err := s.office()
		if err == nil {
			defer o.DB.Close()
			_, err = (&delivery.Request{Service: o}).Confirm(context.WithoutCancel(ctx), got.Receipt)
		}
		if err != nil {
			log.Printf("The mail will come again, since it could not be marked read: %v", err)
		}
	})
	return result
}
