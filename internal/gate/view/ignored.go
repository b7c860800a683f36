package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/project/wellknown"
)

// ignoredFiles are what a job that is not watched could have read, beside the files that Git sees.
type ignoredFiles struct {
	// users has those that no job made, and that are no part of an install or a cache.
	users fact.Set
	// generated has one file of each job that has left any.
	generated map[string]string
	// installs has the folders and files of package managers.
	installs []string
}

func (c *Checkout) findIgnored() ignoredFiles {
	isOrdinary := func(name string) bool {
		return c.Disk.Classes.Of(name, false) == wellknown.Ordinary && !c.IsUnread(name, false)
	}
	if c.IsCommit() {
		return ignoredFiles{users: c.fresh.all(isOrdinary)}
	}
	found := ignoredFiles{generated: map[string]string{}}
	var names []string
	c.walkIgnored(func(name string, isDir bool) {
		if c.Disk.Classes.Of(name, isDir) == wellknown.Install {
			found.installs = append(found.installs, name)
		} else if !isDir && isOrdinary(name) {
			names = append(names, name)
		}
	})
	files := make([]fact.Fact, len(names))
	parallel.Batches(len(names), func(i int) {
		files[i] = fact.Fact{Kind: fact.File, Name: names[i], State: c.DiskOf(names[i]).State(names[i])}
	})
	found.users = fact.NewSet(slices.DeleteFunc(files, func(file fact.Fact) bool {
		maker := c.Generated.Maker(file.Name)
		if maker != "" {
			found.generated[maker] = file.Name
		}
		return maker != "" || file.State == fact.Absent
	})...)
	return found
}

// walkIgnored enters no install, cache or other worktree.
func (c *Checkout) walkIgnored(visit func(name string, isDir bool)) {
	for _, entry := range c.Tree.Ignored {
		c.Disk.Walk(strings.TrimSuffix(entry, "/"), func(name string, isDir bool) bool {
			if visit(name, isDir); !isDir {
				return false
			}
			return c.Disk.Classes.Of(name, true) == wellknown.Ordinary && !slices.Contains(c.known.nested(), name)
		})
	}
}

// UsersFiles has the ignored files that no job had made when the checkout first looked.
func (c *Checkout) UsersFiles() fact.Set { return c.known.ignored().users }

// IgnoredFiles has those that count for the job. A per_file job has said what it reads.
func (j *Job) IgnoredFiles() fact.Set {
	files := j.checkout.UsersFiles()
	if !j.node.Job.PerFile {
		return files
	}
	inputs := pattern.Compile(j.node.Job.Inputs)
	return files.Filter(func(f fact.Fact) bool { return inputs.Matches(f.Name) || slices.Contains(j.Use.Paths, f.Name) })
}

// namedIgnoredFiles lets a mismatch say which file it is, if there are few.
func (j *Job) namedIgnoredFiles() []fact.Fact {
	const mostNamed = 200
	files := j.IgnoredFiles().List()
	if len(files) > mostNamed {
		return nil
	}
	return files
}

// leftover names something that an unwatched job could have read, and that a fresh checkout would not have.
func (j *Job) leftover() string {
	c := j.checkout
	if j.node.Job.PerFile {
		return ""
	}
	generated := c.known.ignored().generated
	for _, maker := range slices.Sorted(maps.Keys(generated)) {
		if !j.clearsOrRestores(maker) {
			return generated[maker]
		}
	}
	if c.IsFresh {
		return "" // Its setup commands made whatever folders it has.
	}
	for _, dir := range c.Tree.EmptyFolders() {
		if len(namesIn(c.Disk.Path(dir))) == 0 {
			return dir + "/"
		}
	}
	return ""
}

// clearsOrRestores reports whether a maker's files are just those of a fresh run by the time that the job starts.
func (j *Job) clearsOrRestores(maker string) bool {
	if maker == j.node.Job.Name() {
		return len(j.node.Job.OutputPatterns()) > 0
	}
	product, isNeeded := j.products.needOf(j.node, maker)
	return isNeeded && len(product.Node.Job.OutputPatterns()) > 0
}

// installState costs a look at every installed file, so a worktree in use is taken at its installers' word.
func (c *Checkout) installState(f fact.Fact) string {
	if !c.IsFresh {
		return f.State
	}
	return c.known.installed()
}

func (c *Checkout) digestInstalls() string {
	var files fact.Set
	if c.IsCommit() {
		files = c.fresh.all(func(name string) bool { return isInstalled(c.Disk, name) })
	} else {
		files = fact.NewSet(c.homeDisk().Facts(c.installedFiles())...)
	}
	if files.IsZero() {
		return fact.Absent
	}
	return files.Digest()
}

func (c *Checkout) homeDisk() *disk.Files {
	if c.Staging != nil {
		return c.Staging.homeDisk
	}
	return c.Disk
}

func isInstalled(files *disk.Files, name string) bool {
	if wellknown.IsInstallRecord(name) {
		return false
	}
	return files.Classes.Of(name, false) == wellknown.Install
}

func (c *Checkout) installedFiles() (names []string) {
	files := c.homeDisk()
	for _, top := range c.known.ignored().installs {
		files.Walk(top, func(name string, isDir bool) bool {
			if !isDir && isInstalled(files, name) {
				names = append(names, name)
			}
			return files.Classes.Of(name, isDir) == wellknown.Install
		})
	}
	return slices.DeleteFunc(names, func(name string) bool { return c.Generated.Maker(name) != "" })
}
