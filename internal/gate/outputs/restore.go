package outputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// ErrNotStored says that the store lacks a manifest, or one of its files.
var ErrNotStored = errors.New("its outputs are not in the store")

// Wanted are the files of a result that is to be replayed.
type Wanted struct {
	Made     fact.Set
	Manifest blobs.Digest
	BoundTo  string
	// IsShared says that a teammate made them. Only declared outputs are then written.
	IsShared bool
}

// Restored is what a restore did.
type Restored struct {
	// Files counts the files and symlinks that it wrote.
	Files int
	// Newest is the latest ctime among them. Until digests.Settle has waited for it, an edit could go unseen.
	Newest int64
}

// changes lead from what is on disk to what is wanted.
type changes struct {
	remove []string
	write  []blobs.File
	// claim has the wanted files that the record lacks, whether or not they are there.
	claim   []fact.Fact
	folders map[blobs.Name]fs.FileMode
}

func (c changes) isEmpty() bool { return len(c.remove)+len(c.write)+len(c.claim) == 0 }

// Check says whether Restore has anything to do, or why it could not do it. It writes nothing.
// Only with looksForBlobs does it tell of a missing blob, which a restore finds out by itself.
func (s *Set) Check(want Wanted, looksForBlobs bool) (isInPlace bool, err error) {
	c, err := s.compare(want)
	if err != nil {
		return false, err
	}
	if looksForBlobs && len(s.store.Missing(c.write)) > 0 {
		return false, ErrNotStored
	}
	return c.isEmpty(), nil
}

// CanSupply reports whether every file that the job made is in place or can be restored, declared or not.
func (s *Set) CanSupply(want Wanted) bool {
	c, err := s.compare(want)
	if err != nil {
		return false
	}
	rest := want.Made.Without(fact.NewSet(c.claim...))
	for f := range rest {
		if !paths.Within(f.Name, os.TempDir()) && s.files.State(f.Name) != f.State {
			return false
		}
	}
	return true
}

func (s *Set) compare(want Wanted) (c changes, err error) {
	if want.BoundTo != "" && want.BoundTo != s.Place() {
		return c, errors.New("its stored outputs hold the path or the names of another worktree")
	}
	own := s.record.listOf(s.Job).files
	files := slices.DeleteFunc(want.Made.List(), fact.Fact.IsOutside)
	states := make([]string, len(files))
	parallel.Batches(len(files), func(i int) { states[i] = s.files.State(files[i].Name) })
	missing, links := map[string]fact.Mismatch{}, s.linksInPlace(own)
	for i, f := range files {
		if liesBehind(links, f.Name) {
			states[i] = fact.Absent
		}
		if states[i] != f.State {
			missing[f.Name] = fact.Mismatch{Fact: f, Now: states[i]}
		} else if !s.isListed(own, f) && want.Manifest != "" {
			// A build by hand gave the same bytes.
			c.claim = append(c.claim, f)
		}
	}
	if s.IsDeclared() {
		c.remove = s.stale(own, want.Made)
	}
	if len(missing) == 0 {
		return c, nil
	}
	return c, s.planWrites(want, missing, &c)
}

// linksInPlace finds the symlinks that an earlier run has left. One may stand where a folder is to be.
func (s *Set) linksInPlace(own fact.Set) map[string]bool {
	links := map[string]bool{}
	for f := range own.All() {
		if disk.IsLinkState(f.State) && s.files.State(f.Name) == f.State {
			links[f.Name] = true
		}
	}
	return links
}

func liesBehind(links map[string]bool, name string) bool {
	if len(links) == 0 {
		return false
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if links[dir] {
			return true
		}
	}
	return false
}

func (s *Set) isListed(own fact.Set, f fact.Fact) bool {
	listed, _ := own.Find(fact.File, f.Name)
	return listed.State == f.State || s.record.MakerOf(f.Name, f.State) != ""
}

// stale lists what the job's earlier runs left, and the wanted run did not make.
func (s *Set) stale(own, made fact.Set) (names []string) {
	for f := range own.Without(made) {
		isStillNeeded := f.State == fact.IsFolder && holdsAny(made, f.Name)
		if !isStillNeeded && s.files.State(f.Name) == f.State {
			names = append(names, f.Name)
		}
	}
	// A folder that stays for the sake of other files is no reason for a restore.
	isRemovable := func(name string) bool {
		entries, _ := os.ReadDir(s.absolute(name))
		return !s.files.Stamp(name).IsDir() || len(entries) == 0
	}
	if !slices.ContainsFunc(names, isRemovable) {
		return nil
	}
	return names
}

func holdsAny(files fact.Set, dir string) bool {
	for range files.Below(fact.File, dir+"/") {
		return true
	}
	return false
}

// planWrites takes the files that are not as they are wanted.
func (s *Set) planWrites(want Wanted, missing map[string]fact.Mismatch, c *changes) error {
	if want.Manifest == "" {
		return fmt.Errorf("what it made is no longer there: %s", text.Names(slices.Sorted(maps.Keys(missing))))
	}
	manifest, err := s.manifest(want.Manifest)
	if err != nil {
		return ErrNotStored
	}
	c.folders = manifest.Folders
	rules := s.newView()
	var foreign []string
	for _, file := range manifest.Files {
		name := string(file.Path)
		wanted, isMissing := missing[name]
		switch {
		case !isMissing:
			continue
		case !rules.mayWrite(file, want.IsShared):
			return fmt.Errorf("%s is not an ignored output here", text.Line(name))
		case wanted.Now == fact.Absent:
		case s.record.MakerOf(name, wanted.Now) == "":
			foreign = append(foreign, name)
		default:
			c.remove = append(c.remove, name)
		}
		c.write, c.claim = append(c.write, file), append(c.claim, wanted.Fact)
	}
	if foreign != nil {
		return fmt.Errorf("no run made %s", text.Names(foreign))
	}
	return nil
}

// Prefetch reads what a restore would need, if one looks likely. It may be called from any goroutine.
func (s *Set) Prefetch(want Wanted) {
	for f := range want.Made.All() {
		if want.Manifest != "" && !s.files.Stamp(f.Name).Exists() {
			_, _ = s.manifest(want.Manifest) // The restore meets the same error.
		}
		return
	}
}

// manifest keeps the last that it has read, since a replay is checked before it is restored.
func (s *Set) manifest(digest blobs.Digest) (blobs.Manifest, error) {
	if last := s.lastManifest.Load(); last != nil && last.digest == digest {
		return last.Manifest, nil
	}
	manifest, err := s.store.Manifest(digest)
	if err == nil {
		s.lastManifest.Store(&knownManifest{digest, manifest})
	}
	return manifest, err
}

type knownManifest struct {
	digest blobs.Digest
	blobs.Manifest
}

// Restore puts the wanted files in place. After an error they may be a mixture, all of which the record has.
func (s *Set) Restore(ctx context.Context, want Wanted) (done Restored, err error) {
	s.removeUnfinished()
	c, err := s.compare(want)
	if err != nil || c.isEmpty() {
		return done, err
	}
	if err := s.remove(c.remove, c.write); err != nil {
		return done, err
	}
	// The files are listed before they are written, so that a kill leaves none that would pass for the user's.
	s.record.setMixed(s.Job, false)
	s.record.Claim(s.Job, append(c.claim, s.missingFolders(c.write)...))
	dirs := folders{root: s.files.Root}
	defer dirs.close()
	w := writer{view: s.newView(), dirs: &dirs, isBound: want.BoundTo != ""}
	if err = w.makePrivateFolders(c.folders, c.write); err == nil {
		err = w.writeAll(ctx, c.write)
	}
	if err != nil {
		s.removeUnfinished()
	}
	return w.done, err
}

func (s *Set) missingFolders(files []blobs.File) (missing []fact.Fact) {
	isSeen := map[string]bool{".": true}
	for _, file := range files {
		for dir := path.Dir(string(file.Path)); !isSeen[dir]; dir = path.Dir(dir) {
			if isSeen[dir] = true; !s.files.Stamp(dir).Exists() {
				missing = append(missing, fact.Fact{Kind: fact.File, Name: dir, State: fact.IsFolder})
			}
		}
	}
	return missing
}

// removeUnfinished clears up after a restore that failed or was killed.
func (s *Set) removeUnfinished() {
	isSeen := map[string]bool{}
	for f := range s.record.listOf(s.Job).files.All() {
		dir := path.Dir(f.Name)
		if isSeen[dir] {
			continue
		}
		isSeen[dir] = true
		if aside := path.Join(dir, s.asideName); s.files.Stamp(aside).Exists() {
			debuglog.Ignore(os.RemoveAll(s.absolute(aside)), "remove an unfinished output")
		}
	}
}

// remove deletes files that are as a job left them, and its folders if that empties them and no file is coming.
func (s *Set) remove(names []string, coming []blobs.File) (err error) {
	isNeeded := map[string]bool{}
	for _, file := range coming {
		for dir := path.Dir(string(file.Path)); dir != "." && !isNeeded[dir]; dir = path.Dir(dir) {
			isNeeded[dir] = true
		}
	}
	dirs, ignorer := folders{root: s.files.Root}, s.NewIgnorer()
	defer dirs.close()
	var gone []fact.Fact
	for _, name := range slices.Backward(slices.Sorted(slices.Values(names))) {
		stamp := s.files.Stamp(name)
		switch {
		case !stamp.Exists():
		case stamp.IsDir():
			if isNeeded[name] || dirs.unlink(name, unix.AT_REMOVEDIR) != nil {
				continue // It stays if anything is in it.
			}
		case !ignorer.Ignores(name, false):
			// It has been committed since, or is about to be.
		case s.record.MakerOf(name, s.files.StateWith(name, stamp)) == "":
			err = cmp.Or(err, fmt.Errorf("%s was written meanwhile", name))
		default:
			if failure := dirs.unlink(name, 0); failure != nil {
				err = cmp.Or(err, failure)
				continue
			}
		}
		gone = append(gone, fact.Fact{Kind: fact.File, Name: name})
	}
	s.record.Claim(s.Job, gone)
	return err
}
