package store

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// mostLogBytes is how much of the end of a job's output is kept.
const mostLogBytes = 256 << 10

func (s *Store) logs() record.Shards {
	return record.Shards{Dir: filepath.Join(s.shards.Dir, "logs"), PerShard: 8, Lifetime: lifetime}
}

// PutLog keeps the end of the log at a path, and returns its name. Only its owner may read it, as in temp.
func (s *Store) PutLog(path string) (name string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	skipped := max(digests.Stat(path).Size-mostLogBytes, 0)
	content, err := io.ReadAll(io.NewSectionReader(file, skipped, mostLogBytes))
	if err != nil {
		return "", err
	}
	if skipped > 0 {
		content = append(fmt.Appendf(nil, "[… %d bytes left out …]\n", skipped), content...)
	}
	name = digests.Of(content)
	stored := s.logs().Path(name)
	if unix.Utimes(stored, nil) == nil {
		return name, nil
	}
	if err := adminstate.MakeFolder(filepath.Dir(stored)); err != nil {
		return "", err
	}
	defer s.logs().Trim(name)
	return name, atomicfile.WriteUnsynced(stored, content, 0o600)
}

// Log returns what a result's job printed, or nil if that is no longer kept.
func (s *Store) Log(r *Result) []byte {
	if len(r.Log) != len(digests.Of(nil)) || !filepath.IsLocal(r.Log) {
		return nil
	}
	content, _ := smallfile.Read(s.logs().Path(r.Log), 2*mostLogBytes)
	if digests.Of(content) != r.Log {
		return nil
	}
	return content
}
