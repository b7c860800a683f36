package git

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
)

// A Standing is how a commit stands to the trunk.
type Standing struct {
	// Base is empty if they share no history.
	Base          ID
	Ahead, Behind int
	// HasSeveralBases says that Base is only one of the merge bases.
	HasSeveralBases bool
	// Changed has the paths that differ from Base.
	Changed []string
	// IsApart says that it changes something, and that a merge with the trunk
	// is sure to be clean and to change just that.
	IsApart bool
	// Own has the commits that the trunk lacks.
	Own map[ID]bool
	// Unlanded has at least those.
	Unlanded Unlanded
}

// Standings compares many commits with the trunk in a few processes, where
// asking for each in turn would take three apiece.
func (r *Repo) Standings(ctx context.Context, trunk ID, commits []ID) (map[ID]*Standing, error) {
	out, err := r.run(ctx, call{args: []string{"rev-list", "--parents", "--stdin"}, stdin: lineEach("^"+trunk, commits...)})
	if err != nil {
		return nil, err
	}
	unlanded := Unlanded{}
	for line := range strings.Lines(out) {
		if ids := idsIn(line); len(ids) > 0 {
			unlanded[ids[0]] = ids[1:]
		}
	}
	standings, byBoundary := map[ID]*Standing{}, map[string]*footing{}
	var footings []*footing
	for _, commit := range commits {
		own, boundary := unlanded.Walk(commit)
		standings[commit] = &Standing{Ahead: len(own), Own: own, Unlanded: unlanded}
		f := byBoundary[fmt.Sprint(boundary)]
		if f == nil {
			f = &footing{boundary: boundary}
			byBoundary[fmt.Sprint(boundary)], footings = f, append(footings, f)
		}
		f.commits = append(f.commits, commit)
	}
	for _, f := range footings {
		bases, err := r.basesOf(ctx, trunk, f)
		if err != nil {
			return nil, err
		}
		for _, commit := range f.commits {
			if len(bases) > 0 {
				standings[commit].Base, standings[commit].HasSeveralBases = bases[0], len(bases) > 1
			}
		}
	}
	return standings, parallel.All(
		func() error { return r.fillChanged(ctx, trunk, standings) },
		func() error {
			return parallel.Each(len(footings), runtime.GOMAXPROCS(0), func(i int) error { return r.fillBehind(ctx, trunk, footings[i], standings) })
		},
	)
}

// A footing is commits that rest on the same ones of the trunk, and so stand alike to it.
type footing struct{ commits, boundary []ID }

func (r *Repo) basesOf(ctx context.Context, trunk ID, f *footing) ([]ID, error) {
	if slices.Contains(f.boundary, trunk) {
		return []ID{trunk}, nil
	} else if len(f.boundary) < 2 {
		return f.boundary, nil
	}
	out, err := r.read(ctx, "merge-base", "--all", string(trunk), string(f.commits[0]))
	if saidNo(err) {
		err = nil
	}
	return idsIn(out), err
}

func (r *Repo) fillBehind(ctx context.Context, trunk ID, f *footing, standings map[ID]*Standing) error {
	if slices.Contains(f.boundary, trunk) {
		return nil
	}
	var behind int
	out, err := r.read(ctx, "rev-list", "--count", string(f.commits[0]+".."+trunk), "--")
	if err == nil {
		_, err = fmt.Sscan(out, &behind)
	}
	for _, commit := range f.commits {
		standings[commit].Behind = behind
	}
	return err
}

func (r *Repo) fillChanged(ctx context.Context, trunk ID, standings map[ID]*Standing) error {
	var spans []Span
	for commit, standing := range standings {
		if base := standing.Base; base != "" && base != commit {
			spans = append(spans, Span{From: base, To: commit})
			if ofTrunk := (Span{From: base, To: trunk}); base != trunk && !slices.Contains(spans, ofTrunk) {
				spans = append(spans, ofTrunk)
			}
		}
	}
	changes, err := r.changesIn(ctx, spans)
	sides := map[Span]side{}
	for span, each := range changes {
		sides[span] = sideOf(each)
	}
	for commit, standing := range standings {
		if own := (Span{From: standing.Base, To: commit}); len(changes[own]) > 0 {
			standing.Changed = Paths(changes[own])
			standing.IsApart = !standing.HasSeveralBases && sides[own].isApartFrom(sides[Span{From: standing.Base, To: trunk}])
		}
	}
	return err
}

func (r *Repo) changesIn(ctx context.Context, spans []Span) (map[Span][]Change, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	var pairs strings.Builder
	for _, span := range spans {
		fmt.Fprintln(&pairs, span.To, span.From)
	}
	out, err := r.run(ctx, call{args: append([]string{"diff-tree", "-r", "--stdin", "--always"}, rawDiff...), stdin: strings.NewReader(pairs.String())})
	if err != nil {
		return nil, err
	}
	// Each commit's id comes before its changes, which are two records apiece.
	changes, records := map[Span][]Change{}, splitRecords(out)
	for _, span := range spans {
		if len(records) == 0 || ID(records[0]) != span.To {
			return nil, fmt.Errorf("unexpected output of git diff-tree: %.200q", out)
		}
		end := 1
		for end+1 < len(records) && strings.HasPrefix(records[end], ":") {
			end += 2
		}
		if changes[span], err = parseRawDiff(records[1:end]); err != nil {
			return nil, err
		}
		records = records[end:]
	}
	return changes, nil
}

func lineEach(first ID, rest ...ID) *strings.Reader {
	var lines strings.Builder
	for _, id := range append([]ID{first}, rest...) {
		lines.WriteString(string(id) + "\n")
	}
	return strings.NewReader(lines.String())
}

// PathsChangedIn lists, for each of the trees, the paths in which it differs from the tree base.
func (r *Repo) PathsChangedIn(ctx context.Context, base ID, trees []ID) ([][]string, error) {
	var pairs strings.Builder
	for _, tree := range trees {
		fmt.Fprintln(&pairs, base, tree)
	}
	out, err := r.run(ctx, call{args: append([]string{"diff-tree", "-r", "--stdin"}, rawDiff...), stdin: strings.NewReader(pairs.String())})
	if err != nil {
		return nil, err
	}
	// Each pair is repeated on a line. Its changes follow: a record that begins with a colon, and a path.
	changed := make([][]string, len(trees))
	for i, tree := range trees {
		var found bool
		if out, found = strings.CutPrefix(out, fmt.Sprintln(base, tree)); !found {
			return nil, fmt.Errorf("unexpected output of git diff-tree: %.200q", out)
		}
		for strings.HasPrefix(out, ":") {
			var path string
			_, out, _ = strings.Cut(out, "\x00")
			path, out, _ = strings.Cut(out, "\x00")
			changed[i] = append(changed[i], path)
		}
	}
	return changed, nil
}
