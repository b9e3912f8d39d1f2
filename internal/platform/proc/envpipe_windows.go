package proc

import (
	"errors"
	"os"
)

// We open no panes on native Windows, so no environment is offered there.

func makePipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func openPipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }
