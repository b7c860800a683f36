package view

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/mention"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Mentioned implements fact.View.
func (j *Job) Mentioned(set fact.Set, names []fact.Fact) []fact.Fact {
	isShared := has(set, fact.Signer)
	if isShared {
		// A shared result says nothing of its signer's machine.
		names = slices.DeleteFunc(slices.Clone(names), IsOfMachine)
	}
	search := sync.OnceValue(func() map[mention.Name]bool { return j.search(set, names, isShared) })
	isAsItWas := sync.OnceValue(func() bool { return j.hasFilesOf(set) })
	lacksOne := sync.OnceValue(func() bool { return !isShared && j.lacksFileOf(set) })
	memo, corpus := j.checkout.Digests, digests.StampOf([]byte(set.Filter(isOfWhatIsRead).Digest()))
	isMentioned := func(f fact.Fact) bool {
		subject, look := "mentions "+f.Label(), func() bool { return search()[nameOf(f)] }
		_, isKnown := memo.Recall(subject, corpus)
		switch {
		case isKnown:
		case lacksOne():
			return true
		case !isAsItWas():
			return look() // It is about other files than the job read, so it is not worth keeping.
		}
		return memo.Is(subject, corpus, look)
	}
	return slices.DeleteFunc(slices.Clone(names), func(f fact.Fact) bool {
		if filepath.IsAbs(f.Name) {
			return false // A whole folder of the system's programs has no name to look for.
		}
		return !isMentioned(f)
	})
}

// isOfWhatIsRead is false for the facts that may differ between two runs which could read just the same.
func isOfWhatIsRead(f fact.Fact) bool {
	return !slices.Contains([]fact.Kind{fact.Ambient, fact.Age, fact.Duration}, f.Kind)
}

// hasFilesOf reports whether the files are still those that a set has facts about.
func (j *Job) hasFilesOf(set fact.Set) bool {
	isOfFiles := func(f fact.Fact) bool { return f.Kind == fact.File || f.Kind == fact.Files }
	for f := range set.Filter(isOfFiles).All() {
		if !f.HoldsAt(j.State(f)) {
			return false
		}
	}
	return true
}

// lacksFileOf reports whether a file that the job would read is not on disk to be searched, as before a restore.
func (j *Job) lacksFileOf(set fact.Set) bool {
	c := j.checkout
	for f := range set.Of(fact.File) {
		switch {
		case f.State == fact.Absent, f.State == fact.IsFolder, snapshot.IsState(f.State):
		case j.State(f) == f.State && c.diskState(f.Name) != f.State:
			return true
		}
	}
	return false
}

// MentionedByProject is Mentioned for the project's own files, which are all that a teammate can search.
func (j *Job) MentionedByProject(set fact.Set, names []fact.Fact) []fact.Fact {
	found := j.search(set, names, true)
	return slices.DeleteFunc(slices.Clone(names), func(f fact.Fact) bool { return !found[nameOf(f)] })
}

// IsOfMachine reports whether a fact is about a variable that says who runs a job, or where their tools lie.
func IsOfMachine(f fact.Fact) bool {
	return f.Kind == fact.Ambient && wellknown.IsAmong(wellknown.Machine, f.Name)
}

func has(set fact.Set, kind fact.Kind) bool {
	for range set.Of(kind) {
		return true
	}
	return false
}

func nameOf(f fact.Fact) mention.Name {
	return mention.Name{Text: f.Name, IsProgram: f.Kind == fact.Available}
}

// search finds the names that occur in what the job behind a set could read, or only in the project's part of that.
// A name is found too if something cannot be read.
func (j *Job) search(set fact.Set, names []fact.Fact, onlyProject bool) map[mention.Name]bool {
	wanted := make([]mention.Name, len(names))
	for i, f := range names {
		wanted[i] = nameOf(f)
	}
	s := mention.NewSearch(wanted)
	commands := slices.Concat(j.Invocation.Commands, j.Invocation.Extract, j.Invocation.Own)
	s.InProject(config.FileName, []byte(strings.Join(commands, "\n")))
	tracked, others := j.readable(set)
	if err := j.checkout.searchTracked(s, tracked); err != nil {
		s.FindAll()
	}
	if !onlyProject {
		j.checkout.searchOthers(s, others)
	}
	return s.Found()
}

// readable lists the files of the tree, and the other files and folders, that the job behind a set could read.
func (j *Job) readable(set fact.Set) (tracked []snapshot.File, others []string) {
	c := j.checkout
	if has(set, fact.Ignored) || hasDefaultInputs(set) {
		tracked = c.Tree.Files
		others = c.Infer.Toolchain().Sources(j.Use)
	}
	if has(set, fact.Ignored) && j.mayUseInstalls() {
		others = append(others, c.installFolders()...)
	}
	isWhole := tracked != nil
	for f := range set.All() {
		file, isTracked := c.Tree.Find(f.Name)
		switch {
		case f.Kind == fact.Command:
			if path, found := c.Infer.Toolchain().LookPath(f.Name, j.Use); found {
				others = append(others, paths.Real(path))
			}
		case f.Kind != fact.File && f.Kind != fact.Folder:
		case f.State == fact.Absent, f.State == fact.IsFolder:
		case isTracked && file.Mode == git.ModeSubmodule:
			others = append(others, f.Name)
		case !isTracked && !c.Tree.HasFolder(f.Name):
			others = append(others, f.Name)
		case isWhole:
		case isTracked:
			tracked = append(tracked, file)
		default:
			tracked = append(tracked, c.Tree.Below(strings.TrimPrefix(f.Name+"/", "./"))...)
		}
	}
	return tracked, others
}

func hasDefaultInputs(set fact.Set) bool {
	_, found := set.Find(fact.Files, infer.DefaultInputs)
	return found
}

// installFolders are those of the worktree that supplies the tools.
func (c *Checkout) installFolders() []string {
	if !c.IsCommit() {
		return c.known.ignored().installs
	}
	return []string{"node_modules", ".venv"}
}

func (c *Checkout) searchTracked(s *mention.Search, files []snapshot.File) error {
	const perProcess = 2000
	files = slices.DeleteFunc(slices.Clone(files), func(file snapshot.File) bool {
		// These name variables for other jobs' sake.
		isConfig := file.Path == config.FileName || wellknown.IsForgeConfig(file.Path)
		return !file.Mode.IsFile() || isConfig
	})
	var inGit []snapshot.File
	for _, file := range files {
		isEdited := c.IsIndex() && c.Staging.IsUnstaged(file.Path)
		if c.IsCommit() || isEdited {
			inGit = append(inGit, file)
		}
	}
	if !c.IsCommit() {
		parallel.Batches(len(files), func(i int) { s.InProjectFile(files[i].Path, c.Disk.Path(files[i].Path)) })
	}
	for some := range slices.Chunk(inGit, perProcess) {
		ids := make([]git.ID, len(some))
		for i, file := range some {
			ids[i] = file.ID.ID()
		}
		contents, err := c.ask.blobs(ids)
		if err != nil {
			return err
		}
		parallel.Batches(len(contents), func(i int) { s.InProject(some[i].Path, []byte(contents[i])) })
	}
	return nil
}

// searchOthers remembers what large files hold, since the same programs run again and again.
func (c *Checkout) searchOthers(s *mention.Search, tops []string) {
	const large = 1 << 20
	var names []string
	for _, top := range slices.Compact(slices.Sorted(slices.Values(tops))) {
		c.DiskOf(top).Walk(top, func(name string, isDir bool) bool {
			if !isDir {
				names = append(names, name)
			}
			return true
		})
	}
	parallel.Batches(len(names), func(i int) {
		files := c.DiskOf(names[i])
		path, stamp := files.Path(names[i]), files.Stamp(names[i])
		switch {
		case !stamp.IsFile():
		case stamp.Size < large:
			s.InToolFile(path)
		default:
			own := mention.NewSearch(s.Names())
			found := sync.OnceValue(func() map[mention.Name]bool { own.InToolFile(path); return own.Found() })
			for _, name := range s.Names() {
				if c.Digests.Is(fmt.Sprint("mentions ", name, path), stamp, func() bool { return found()[name] }) {
					s.Find(name)
				}
			}
		}
	})
}
