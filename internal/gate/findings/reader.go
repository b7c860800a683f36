package findings

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// The limits of a job's reports.
const (
	MaxBytes    = 64 << 20
	MaxFindings = 1000
)

// A Reader reads the reports that one run of a job writes.
type Reader struct {
	Report
	job   *config.Job
	place Place
	// seen has each report as it was before the run, or when it was read.
	seen    map[string]digests.Stamp
	written map[string]bool
	hints   []string
}

// NewReader notes the reports that are there already. Call it before the job starts.
func NewReader(job *config.Job, place Place) *Reader {
	r := &Reader{job: job, place: place, written: map[string]bool{}}
	r.seen = r.find()
	return r
}

// Read adds the reports that have been written since it last looked.
func (r *Reader) Read() {
	now := r.find()
	for _, path := range slices.Sorted(maps.Keys(now)) {
		if now[path] == r.seen[path] {
			continue
		}
		r.written[path] = true
		if err := r.readFile(path, now[path]); err != nil {
			r.hints = append(r.hints, fmt.Sprintf("The report %s of %s could not be read: %s.", text.Line(path), r.job.Name(), text.Line(err.Error())))
		}
	}
	r.seen = now
}

func (r *Reader) readFile(path string, stamp digests.Stamp) error {
	if stamp.Size > MaxBytes {
		return errors.New("it is past the limit of 64 MiB")
	}
	file, err := os.Open(filepath.Join(r.place.Root, path))
	if err != nil {
		return err
	}
	defer file.Close()
	return r.add(file, r.place)
}

// Hints tell of the reports that are missing, stale or malformed.
func (r *Reader) Hints() []string {
	hints := slices.Clone(r.hints)
	stale := slices.DeleteFunc(slices.Sorted(maps.Keys(r.seen)), func(path string) bool { return r.written[path] })
	switch {
	case len(stale) > 0:
		hints = append(hints, fmt.Sprintf("A stale report was not read: %s did not write %s in this run.", r.job.Name(), text.Names(stale)))
	case len(r.written) == 0 && r.job.Report != nil:
		hints = append(hints, fmt.Sprintf("%s wrote no report that matches %s. Patterns are from %s.",
			r.job.Name(), text.Names(r.job.Report), r.job.PatternStart()))
	}
	if len(r.Findings) == MaxFindings {
		hints = append(hints, fmt.Sprintf("Only the first 1,000 findings in the reports of %s were read.", r.job.Name()))
	}
	return hints
}

// find looks on the disk, since reports are mostly ignored files. It returns
// once any further write is sure to change a stamp.
func (r *Reader) find() map[string]digests.Stamp {
	list, found := pattern.Compile(r.job.Report), map[string]digests.Stamp{}
	for _, start := range list.Roots() {
		start = filepath.Join(r.place.Root, start)
		_ = filepath.WalkDir(start, func(path string, entry fs.DirEntry, _ error) error {
			switch name, _ := filepath.Rel(r.place.Root, path); {
			case entry == nil: // What cannot be listed holds no report that could be read.
			case entry.IsDir() && path != start && isForeign(path):
				return fs.SkipDir
			case entry.Type().IsRegular() && list.Matches(name):
				found[name] = digests.Lstat(path)
			}
			return nil
		})
	}
	for _, stamp := range found {
		if stamp.IsRecent() {
			digests.Settle(stamp.Ctime)
		}
	}
	return found
}

// isForeign reports whether a folder is Git's, an install, or another checkout.
func isForeign(dir string) bool {
	return slices.Contains([]string{".git", "node_modules", ".venv"}, filepath.Base(dir)) || digests.Lstat(filepath.Join(dir, ".git")).Exists()
}
