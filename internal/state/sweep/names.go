package sweep

import (
	"container/heap"
	"context"
	"os"
	"slices"

	"github.com/git-discern/git-discern/internal/base/tempdir"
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
	err = eachName(ctx, handle, func(name []byte) {
		if string(name) > after {
			ahead.offer(name)
		} else {
			wrapped.offer(name)
		}
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(ahead)
	slices.Sort(wrapped)
	names := slices.Concat(ahead, wrapped)
	return names[:min(len(names), Budget)], nil
}

// smallest keeps the Budget smallest family names it is offered, largest on top.
type smallest []string

func (s *smallest) offer(name []byte) {
	isFull := len(*s) == Budget
	switch {
	case isFull && string(name) >= (*s)[0], !tempdir.MayBeOurs(name):
	case isFull:
		(*s)[0] = string(name)
		heap.Fix(s, 0)
	default:
		heap.Push(s, string(name))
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
