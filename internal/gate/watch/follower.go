package watch

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A follower is what one run has told of itself. It implements gate.Follower.
type follower struct {
	root string
	// fixed gets the config once the fixers are through. The run then waits for resume, or for its end.
	fixed  chan *config.Config
	resume chan struct{}
	done   <-chan struct{}

	mu sync.Mutex
	// written has the paths that its jobs wrote, from the root.
	written      map[string]bool
	missesWrites bool
	// read has the files that its results depend on, and that Git does not see.
	read []fact.Fact
}

func newFollower(ctx context.Context, root string) *follower {
	return &follower{
		root: root, fixed: make(chan *config.Config), resume: make(chan struct{}), done: ctx.Done(),
		written: map[string]bool{},
	}
}

func (f *follower) AfterFixers(c *config.Config) {
	select {
	case f.fixed <- c:
		<-f.resume
	case <-f.done:
	}
}

func (f *follower) BeforeWrite(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if name, err := filepath.Rel(f.root, path); err == nil {
		f.written[name] = true
	}
}

func (f *follower) MissesWrites() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.missesWrites = true
}

func (f *follower) DependsOn(files []fact.Fact) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.read = append(f.read, files...)
}

// writerOf says who wrote a file that has changed.
func (f *follower) writerOf(name string) writer {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.written[name]:
		return byJob
	case f.missesWrites:
		return byAnybody
	}
	return byUser
}

// forgetWrites is for the end of the fixers. A later change to a file that they wrote is not theirs.
func (f *follower) forgetWrites() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.written)
}

// followed returns the states in which the run found the files that it read, but for those that it wrote itself.
func (f *follower) followed(files *disk.Files) map[string]string {
	states := map[string]string{}
	for _, read := range f.read {
		switch {
		case f.written[read.Name], read.Left != "":
		case read.State == fact.Unknown && f.missesWrites:
			states[read.Name] = files.State(read.Name)
		default:
			states[read.Name] = read.State
		}
	}
	return states
}
