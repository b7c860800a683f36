package outputs

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/state/blobs"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Unwatched is the maker of a file that appeared while jobs ran unwatched. It is only likely that one of them made it.
const Unwatched = "(unwatched)"

// A Record says who made which ignored file of a worktree. It may be used from any goroutine.
type Record struct {
	dir   string
	files *disk.Files
	// jobs names the makers, since the lists of the release do not.
	jobs []string

	mu    sync.Mutex
	lists map[string]*list
	// makers has each listed path, and folders the maker of some file below each folder. Both are nil until needed.
	makers  map[string]listed
	folders map[string]string
	// begun has the paths that jobs which are still running have made.
	begun map[string]string

	// others has the files of installs and caches, which only a removal asks about.
	others func() []fact.Set
}

// A list has the files that one maker left, each with its state then.
type list struct {
	files fact.Set
	listFlags
}

type listFlags struct {
	Maker string `json:"maker"`
	// IsMixed says that the job last built on a file that is not its own. Its files may only be right together with that.
	IsMixed bool `json:"mixed,omitempty"`
}

type storedList struct {
	listFlags
	Chunks []int `json:"chunks,omitempty"`
	// Files is the list as the release eb408e1 stored it.
	Files []blobs.File `json:"files,omitempty"`
}

type listed struct{ maker, state string }

// OpenRecord reads nothing yet.
func OpenRecord(admin adminstate.Dirs, files *disk.Files, jobs []string) *Record {
	r := &Record{dir: admin.Path(adminstate.MadeOutputs), files: files, jobs: jobs}
	r.lists, r.begun = map[string]*list{}, map[string]string{}
	r.others = sync.OnceValue(func() (all []fact.Set) {
		entries, _ := os.ReadDir(filepath.Join(r.dir, otherLists))
		for _, entry := range entries {
			all = append(all, readList(filepath.Join(r.dir, otherLists, entry.Name())).files)
		}
		return all
	})
	return r
}

// otherLists is the folder of the lists that are too long to be read for every run.
const otherLists = "others"

func (r *Record) path(maker string) string {
	return record.Shards{Dir: r.dir}.Path(digests.Of([]byte(maker)))
}

func (r *Record) otherPath(maker string) string {
	return filepath.Join(r.dir, otherLists, digests.Of([]byte(maker)))
}

// readList takes a damaged list for an empty one. Its files then count as the user's.
func readList(path string) *list {
	stored, attached, err := record.ReadWith[storedList](path)
	if err != nil {
		return &list{}
	}
	if stored.Files != nil {
		return &list{files: FactsOf(blobs.Manifest{Files: stored.Files})}
	}
	chunks, _ := attached.GetAll(stored.Chunks)
	return &list{fact.FromChunks(chunks), stored.listFlags}
}

func writeList(path string, l *list) {
	if l.files.IsZero() && !l.IsMixed {
		debuglog.Ignore(record.Remove(path), "remove a list of made files")
		return
	}
	var attached record.Attachments
	stored := storedList{listFlags: l.listFlags, Chunks: attached.AddAll(l.files.Chunks())}
	debuglog.Ignore(record.WriteWith(path, stored, &attached), "write a list of made files")
}

func (r *Record) listOf(maker string) list {
	r.mu.Lock()
	defer r.mu.Unlock()
	return *r.load(maker)
}

func (r *Record) load(maker string) *list {
	if r.lists[maker] == nil {
		r.lists[maker] = readList(r.path(maker))
		r.lists[maker].Maker = maker
	}
	return r.lists[maker]
}

func (r *Record) index() {
	if r.makers != nil {
		return
	}
	r.makers, r.folders = map[string]listed{}, map[string]string{}
	stored, _ := fs.Glob(os.DirFS(r.dir), "??/*")
	byPath := map[string]string{}
	for _, job := range r.jobs {
		byPath[r.path(job)] = job
	}
	for _, name := range stored {
		path := filepath.Join(r.dir, name)
		if maker := byPath[path]; maker != "" {
			r.load(maker)
		} else if found := readList(path); found.Maker != "" && r.lists[found.Maker] == nil {
			r.lists[found.Maker] = found
		}
	}
	for _, maker := range slices.Sorted(maps.Keys(r.lists)) {
		for f := range r.lists[maker].files.All() {
			r.enter(maker, f)
		}
	}
}

func (r *Record) enter(maker string, f fact.Fact) {
	r.makers[f.Name] = listed{maker, f.State}
	for dir := path.Dir(f.Name); dir != "." && r.folders[dir] != maker; dir = path.Dir(dir) {
		r.folders[dir] = maker
	}
}

func (r *Record) find(name string) listed {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.index()
	if found, isListed := r.makers[name]; isListed {
		return found
	}
	if maker := r.folders[name]; maker != "" {
		return listed{maker, fact.IsFolder}
	}
	return listed{}
}

// Maker names the job that made a file, if it is unchanged since, or that made something in a folder. Else it is "".
func (r *Record) Maker(name string) string {
	if found := r.find(name); found.maker != "" && r.isAsListed(name, found.state) {
		return found.maker
	}
	return r.beginner(name)
}

// ListedState returns the state in which a job left a path, or "".
func (r *Record) ListedState(name string) string { return r.find(name).state }

// begin notes that a job which is still running has made a path.
func (r *Record) begin(job, name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.begun[name] = job
}

func (r *Record) end(job string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.begun, func(_, maker string) bool { return maker == job })
}

func (r *Record) beginner(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.begun[name]
}

// MakerOf is Maker for a path that had some state earlier. It names no maker that is only likely.
func (r *Record) MakerOf(name, state string) string {
	if found := r.find(name); found.state == state && found.maker != Unwatched {
		return found.maker
	}
	return ""
}

// byStamp begins the state of a file in a cache, which is not worth reading.
const byStamp = "stamp "

func stampState(stamp digests.Stamp) string { return byStamp + digests.Of(stamp.AppendTo(nil)) }

func (r *Record) isAsListed(name, state string) bool {
	if strings.HasPrefix(state, byStamp) {
		return stampState(r.files.Stamp(name)) == state
	}
	return r.files.State(name) == state
}

// IsReproducible reports whether a job or an install is known to have made a file, which has not changed since.
func (r *Record) IsReproducible(name string) bool {
	if maker := r.Maker(name); maker != "" && maker != Unwatched {
		return true
	}
	return slices.ContainsFunc(r.others(), func(files fact.Set) bool {
		f, isListed := files.Find(fact.File, name)
		return isListed && r.isAsListed(name, f.State)
	})
}

// Claim lists files as a maker's, and no longer as anybody else's. A file that is Absent leaves the lists.
func (r *Record) Claim(maker string, files []fact.Fact) {
	if len(files) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.index()
	changes := map[string][]fact.Fact{maker: files}
	for _, f := range files {
		if earlier := r.makers[f.Name].maker; earlier != "" && earlier != maker {
			changes[earlier] = append(changes[earlier], fact.Fact{Kind: fact.File, Name: f.Name})
		}
		if delete(r.makers, f.Name); f.State != fact.Absent {
			r.enter(maker, f)
		}
	}
	for each, changed := range changes {
		l := r.load(each)
		if updated := replaced(l.files, changed); !updated.Equal(l.files) {
			l.files = updated
			writeList(r.path(each), l)
		}
	}
}

func replaced(files fact.Set, changed []fact.Fact) fact.Set {
	isChanged := make(map[string]bool, len(changed))
	for _, f := range changed {
		isChanged[f.Name] = true
	}
	kept := slices.DeleteFunc(files.List(), func(f fact.Fact) bool { return isChanged[f.Name] })
	isGone := func(f fact.Fact) bool { return f.State == fact.Absent }
	return fact.NewSet(slices.DeleteFunc(append(kept, changed...), isGone)...)
}

func (r *Record) setMixed(maker string, isMixed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.load(maker); l.IsMixed != isMixed {
		l.IsMixed = isMixed
		writeList(r.path(maker), l)
	}
}

// Installed returns the files that an install or setup command has made.
func (r *Record) Installed(command string) fact.Set { return readList(r.otherPath(command)).files }

// SetInstalled replaces those.
func (r *Record) SetInstalled(command string, files fact.Set) {
	writeList(r.otherPath(command), &list{files: files})
}

// claimCache adds to the files that a job has made in caches, and forgets those that are gone.
func (r *Record) claimCache(job string, writes []Write) {
	if len(writes) == 0 {
		return
	}
	path := r.otherPath("caches of " + job)
	earlier := readList(path).files
	var changed []fact.Fact
	for _, w := range writes {
		_, wasListed := earlier.Find(fact.File, w.Name)
		isOwn := w.IsFromScratch || wasListed
		if stamp := r.files.Stamp(w.Name); stamp.Exists() && isOwn {
			changed = append(changed, fact.Fact{Kind: fact.File, Name: w.Name, State: stampState(stamp)})
		}
	}
	isThere := func(f fact.Fact) bool { return r.files.Stamp(f.Name).Exists() }
	if updated := replaced(earlier.Filter(isThere), changed); !updated.Equal(earlier) {
		writeList(path, &list{files: updated})
	}
}
