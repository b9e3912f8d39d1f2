package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns data into UTF-8 by its byte order mark, if it has one.
func Decode(data []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		return decoded
	}
	return data
}

// Text is Decode, and also turns every line ending into LF.
func Text(data []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(Decode(data)), "\r\n", "\n"), "\r", "\n")
}

// MaxText bounds a text that is read whole.
const MaxText = 32 << 20

// TooLongError is the error of input past a limit, which it holds in bytes.
type TooLongError int64

func (limit TooLongError) Error() string {
	if limit%(1<<20) != 0 {
		return fmt.Sprintf("it is past the limit of %d KiB", limit>>10)
	}
	return fmt.Sprintf("it is past the limit of %d MiB", limit>>20)
}

// ReadAtMost reads r to its end, or stops with TooLong as soon as it is past limit bytes.
func ReadAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, TooLongError(limit)
	}
	return data, err
}

// Read is os.ReadFile for at most limit bytes. The limit also holds for a device or a pipe, which has no size.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: TooLongError(limit)}
	}
	data, err := ReadAtMost(f, limit)
	if errors.Is(err, TooLongError(limit)) {
		err = &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, err
}

// ReadText reads a file of at most MaxText bytes through Text.
func ReadText(path string) (string, error) {
	data, err := Read(path, MaxText)
	return Text(data), err
}
