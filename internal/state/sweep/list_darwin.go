package sweep

import (
	"context"
	"errors"
	"io"
	"os"
)

// eachName streams a directory's names, each valid only during its call.
func eachName(ctx context.Context, dir *os.File, visit func(name []byte)) error {
	for ctx.Err() == nil {
		batch, err := dir.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, name := range batch {
			visit([]byte(name))
		}
	}
	return ctx.Err()
}
