// Package install treats the commands that ready a worktree as jobs. Their results tell whether a
// worktree's install is up to date, and what a fresh checkout of a commit would have.
package install

import (
	"slices"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Ensure names repository.ensure, or the install command that is detected in its place.
const Ensure = "repository.ensure"

// A Record is what one worktree's commands last did there.
type Record struct {
	// Results has one for each command, with only its facts about the project's files.
	Results []*store.Result `json:"results,omitempty"`
	// Installed digests the installers' own records, as repository.ensure left them.
	Installed string `json:"installed,omitempty"`
	// Tops has the outermost files and folders that it made.
	Tops []string `json:"tops,omitempty"`
}

// Read returns the zero Record if there is none to use.
func Read(admin adminstate.Dirs) Record {
	stored, attached, err := record.ReadWith[Record](admin.Path(adminstate.Install))
	if err != nil || store.Detach(stored.Results, attached) != nil {
		return Record{}
	}
	return stored
}

// write drops its error. Without the record, an install is only made once more.
func (r Record) write(admin adminstate.Dirs) {
	var attached record.Attachments
	r.Results = store.Attach(r.Results, &attached)
	debuglog.Ignore(record.WriteWith(admin.Path(adminstate.Install), r, &attached), "write the record of the install")
}

// Of returns the result of a command, or nil.
func (r Record) Of(name string) *store.Result {
	if at := slices.IndexFunc(r.Results, func(each *store.Result) bool { return each.Name == name }); at >= 0 {
		return r.Results[at]
	}
	return nil
}

func (r Record) with(latest *store.Result) Record {
	isEarlier := func(each *store.Result) bool { return each.Name == latest.Name }
	r.Results = append(slices.DeleteFunc(slices.Clone(r.Results), isEarlier), latest)
	return r
}
