package sweep

import (
	"container/heap"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/git-discern/git-discern/internal/tempdir"
)

// nextNames returns the first Budget family names that follow after, wrapping
// round to the start. It streams the directory, and holds no more than that
// many names on each side of the cursor.
func nextNames(ctx context.Context, dir, after string) ([]string, error) {
	handle, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	var ahead, wrapped smallest
	for ctx.Err() == nil {
		batch, err := handle.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			slices.Sort(ahead)
			slices.Sort(wrapped)
			names := slices.Concat(ahead, wrapped)
			return names[:min(len(names), Budget)], nil
		} else if err != nil {
			return nil, err
		}
		for _, name := range batch {
			switch {
			case !tempdir.InFamily(name):
			case name > after:
				ahead.offer(name)
			default:
				wrapped.offer(name)
			}
		}
	}
	return nil, ctx.Err()
}

// smallest keeps the Budget smallest names it is offered, largest on top.
type smallest []string

func (s *smallest) offer(name string) {
	if len(*s) < Budget {
		heap.Push(s, name)
	} else if name < (*s)[0] {
		(*s)[0] = name
		heap.Fix(s, 0)
	}
}

func (s *smallest) Len() int           { return len(*s) }
func (s *smallest) Less(i, j int) bool { return (*s)[i] > (*s)[j] }
func (s *smallest) Swap(i, j int)      { (*s)[i], (*s)[j] = (*s)[j], (*s)[i] }

func (s *smallest) Push(name any) {
	text, _ := name.(string)
	*s = append(*s, text)
}

func (s *smallest) Pop() any {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}
