package host

import (
	"io/fs"

	"github.com/cairn/cairn/host/internal/inner"
)

func invalid(message string) error { return inner.Errorf(fs.ErrInvalid, "%s", message) }
