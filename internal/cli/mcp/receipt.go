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
	"handoff/internal/op"
)

// notifyingWriter is the stream to the client. It tells when a result has left, so that mail which never did stays unread.
type notifyingWriter struct {
	io.Writer
	awaited sync.Map // from a mark in a result to the func(written bool) to call after that result's write
}

func (w *notifyingWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	for mark, notify := range w.awaited.Range {
		if bytes.Contains(data, []byte(mark.(string))) {
			w.awaited.Delete(mark)
			notify.(func(bool))(err == nil)
		}
	}
	return n, err
}

// Close leaves the stream open, since it is the process's standard output.
func (*notifyingWriter) Close() error { return nil }

// mailResult returns fetched mail as a result. The mail counts as read once that is written, unless the client has given up the call.
func (s *server) mailResult(ctx context.Context, c call, got delivery.FetchResult) *sdk.CallToolResult {
	if got.More > 0 {
		got.Text += fmt.Sprintf("\n\n%d more to come: call inbox again.", got.More)
	}
	result := text(got.Text)
	if got.Receipt.Mark == "" {
		return result
	}
	stillWanted := ctx.Err() == nil
	result.Meta = sdk.Meta{"handoff/receipt": got.Receipt.Mark}
	s.out.awaited.Store(got.Receipt.Mark, func(written bool) {
		got.Receipt.Printed = written && stillWanted
		if err := s.confirm(context.WithoutCancel(ctx), c.session, got.Receipt); err != nil {
			log.Printf("The mail will come again, since it could not be marked read: %v", err)
		}
	})
	return result
}

// confirm opens an entry of its own, since the call's is closed by the time that its result is written.
func (s *server) confirm(ctx context.Context, session string, receipt delivery.Receipt) error {
	entry, err := s.openEntry(session)
	if err != nil {
		return err
	}
	defer entry.Close()
	_, err = op.Run(ctx, entry, op.Confirm, receipt)
	return err
}
