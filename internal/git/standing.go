package git

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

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
	// Commits that rest on the same ones of the trunk stand alike to it.
	standings, alike := map[ID]*Standing{}, map[string]func() (Standing, error){}
	find := make([]func() (Standing, error), len(commits))
	for i, commit := range commits {
		own, boundary := unlanded.Walk(commit)
		standings[commit] = &Standing{Ahead: len(own), Own: own, Unlanded: unlanded}
		if find[i] = alike[fmt.Sprint(boundary)]; find[i] == nil {
			find[i] = sync.OnceValues(func() (Standing, error) { return r.standingOn(ctx, trunk, commit, boundary) })
			alike[fmt.Sprint(boundary)] = find[i]
		}
	}
	found := make([]Standing, len(commits))
	err = parallel.Each(len(commits), 4*runtime.GOMAXPROCS(0), func(i int) (err error) {
		found[i], err = find[i]()
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, commit := range commits {
		s := standings[commit]
		s.Base, s.Behind, s.HasSeveralBases = found[i].Base, found[i].Behind, found[i].HasSeveralBases
	}
	return standings, r.fillChanged(ctx, trunk, standings)
}

func (r *Repo) standingOn(ctx context.Context, trunk, commit ID, boundary []ID) (standing Standing, err error) {
	if slices.Contains(boundary, trunk) {
		return Standing{Base: trunk}, nil
	}
	out, err := r.read(ctx, "rev-list", "--count", string(commit+".."+trunk), "--")
	if err == nil {
		_, err = fmt.Sscan(out, &standing.Behind)
	}
	if len(boundary) == 1 {
		standing.Base = boundary[0]
	} else if err == nil {
		out, err = r.read(ctx, "merge-base", "--all", string(trunk), string(commit))
		if bases := idsIn(out); len(bases) > 0 {
			standing.Base, standing.HasSeveralBases = bases[0], len(bases) > 1
		} else if saidNo(err) {
			err = nil
		}
	}
	return standing, err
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
