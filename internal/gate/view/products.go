package view

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/store"
)

// A Product is what a job that has ended leaves for those that need it.
type Product struct {
	Node *graph.Node
	// Result is nil if the job has yet to run, or was left out. Nothing is then known of what it makes.
	Result *store.Result
}

// Products lays the files that jobs made over a checkout, whether or not they are on its disk.
type Products struct {
	byName map[string]Product
	// unlisted has the products whose files are not yet in files.
	unlisted []Product
	files    map[string]madeFile
	children map[string][]string
	// hasPending says that some product has no result.
	hasPending bool
}

type madeFile struct {
	by    *graph.Node
	state string
}

// NewProducts has none yet.
func NewProducts() *Products {
	return &Products{byName: map[string]Product{}, files: map[string]madeFile{}, children: map[string][]string{}}
}

// Add enters how a job has ended. It replaces an earlier ending of the same job.
func (p *Products) Add(node *graph.Node, ended *store.Result) {
	product := Product{node, ended}
	_, isAgain := p.byName[node.Job.Name()]
	p.byName[node.Job.Name()], p.hasPending = product, p.hasPending || ended == nil
	if !isAgain {
		p.unlisted = append(p.unlisted, product)
		return
	}
	clear(p.files)
	clear(p.children)
	p.unlisted = slices.Collect(maps.Values(p.byName))
}

// Of returns nil for a job that has not ended, or that has no result.
func (p *Products) Of(node *graph.Node) *store.Result { return p.byName[node.Job.Name()].Result }

// HasEnded reports whether a job has been added.
func (p *Products) HasEnded(node *graph.Node) bool { return p.byName[node.Job.Name()].Node != nil }

func (p *Products) list() {
	for _, product := range p.unlisted {
		if product.Result == nil {
			continue
		}
		for file := range product.Result.Made.All() {
			p.enter(file.Name, madeFile{product.Node, file.State})
		}
	}
	p.unlisted = nil
}

// enter adds a file, and the folders of the worktree that hold it.
func (p *Products) enter(name string, file madeFile) {
	earlier, isKnown := p.files[name]
	if isKnown && earlier == file {
		return
	}
	if !isKnown || file.state != fact.IsFolder {
		p.files[name] = file
	}
	dir := path.Dir(name)
	if !isKnown {
		p.children[dir] = append(p.children[dir], name)
	}
	if dir != "." && filepath.IsLocal(dir) {
		p.enter(dir, madeFile{file.by, fact.IsFolder})
	}
}

// stateFor returns the state of a path that one of a job's needs made.
func (p *Products) stateFor(node *graph.Node, name string) (state string, isMade bool) {
	if len(node.Needs) == 0 {
		return "", false
	}
	p.list()
	file, found := p.files[name]
	switch {
	case !found:
		return "", false
	case node.Follows(file.by):
		return file.state, true
	case file.state != fact.IsFolder:
		return "", false
	}
	// Several jobs may write in one folder.
	holdsOne := slices.ContainsFunc(p.children[name], func(child string) bool {
		_, isMade := p.stateFor(node, child)
		return isMade
	})
	return fact.IsFolder, holdsOne
}

// MakerOf returns the need, direct or not, that made a file or something in a folder. Else it is nil.
func (j *Job) MakerOf(name string) *graph.Node {
	if _, isMade := j.products.stateFor(j.node, name); !isMade || j.checkout.Tree.HasFolder(name) {
		return nil
	}
	if by := j.products.files[name].by; j.node.Follows(by) {
		return by
	}
	for _, child := range j.products.children[name] {
		if by := j.MakerOf(child); by != nil {
			return by
		}
	}
	return nil
}

// needOf returns the product of a job's need, direct or not, by its name.
func (p *Products) needOf(node *graph.Node, name string) (Product, bool) {
	product, hasEnded := p.byName[name]
	return product, hasEnded && node.Follows(product.Node)
}

// The two ways in which a need counts.
const (
	byFiles  = "made "
	byResult = "result "
)

// IsByFiles reports whether a Need fact holds whenever the need makes the same files.
func IsByFiles(f fact.Fact) bool { return strings.HasPrefix(f.State, byFiles) }

// NeedFact is what a job rests on of one of its needs. That is the need's files where those are all
// that the job can have got of it, so that a build which comes out the same changes nothing.
func (j *Job) NeedFact(need *graph.Node, isObserved bool) fact.Fact {
	f := fact.Fact{Kind: fact.Need, Name: need.Job.Name(), State: byResult}
	ended := j.products.Of(need)
	switch {
	case ended == nil, need == j.node.Producer:
	case ended.Product == "":
	case isObserved && ended.IsWhole, isObserved && ended.IsAbsent, hasDeclaredFiles(need, ended):
		f.State = byFiles
	}
	f.State = j.needState(f)
	return f
}

func hasDeclaredFiles(need *graph.Node, ended *store.Result) bool {
	return len(need.Job.OutputPatterns()) > 0 && ended.Product != outputs.ProductOf(fact.Set{})
}

func (j *Job) needState(f fact.Fact) string {
	product, isNeeded := j.products.needOf(j.node, f.Name)
	switch {
	case !isNeeded:
		return fact.Absent
	case product.Result == nil:
		return fact.Unknown
	case IsByFiles(f):
		return byFiles + product.Result.Product
	}
	return byResult + product.Result.ID
}
