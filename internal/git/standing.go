package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Standing is how a commit stands to the trunk, as Git sees it.
type Standing struct {
	// Base is empty if they share no history.
	Base          ID
	Ahead, Behind int
	// HasSeveralBases says that Base is only one of the merge bases.
	HasSeveralBases bool
	// Unlanded has the commits that the trunk lacks.
	Unlanded Set

	// Changed has the paths that differ from Base.
	Changed []string
	// IsApart says that it changes something, and that a merge with the trunk
	// is sure to be clean and to change just that.
	IsApart bool
}

// Standing is that of one of the graph's tips. FillChanged completes it.
func (g *Graph) Standing(tip ID) *Standing {
	unlanded, boundary := g.Cut([]ID{tip}, g.IsUnlanded)
	s := &Standing{Ahead: len(unlanded), Unlanded: unlanded}
	if bases := g.Newest(boundary); len(bases) > 0 {
		s.Base, s.HasSeveralBases = bases[0], len(bases) > 1
	}
	held, _ := g.Cut(boundary, g.IsRecent)
	s.Behind = len(g.recent) - len(held)
	return s
}

// FillChanged gives the standing of each commit its paths, all in one process.
func (r *Repo) FillChanged(ctx context.Context, trunk ID, standings map[ID]*Standing) error {
	var spans []Span
	for commit, standing := range standings {
		if base := standing.Base; base != "" && base != commit {
			spans = append(spans, Span{From: base, To: commit})
			if ofTrunk := (Span{From: base, To: trunk}); base != trunk && !slices.Contains(spans, ofTrunk) {
				spans = append(spans, ofTrunk)
			}
		}
	}
	changes, err := r.ChangesIn(ctx, spans, nil)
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

// ChangesIn lists what each span changes in paths, and perhaps in other files. With no paths, it lists all.
func (r *Repo) ChangesIn(ctx context.Context, spans []Span, paths []string) (map[Span][]Change, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	var pairs strings.Builder
	for _, span := range spans {
		fmt.Fprintln(&pairs, span.To, span.From)
	}
	args := slices.Concat([]string{"diff-tree", "-r", "--stdin", "--always"}, rawDiff, pathspecs(paths))
	out, err := r.run(ctx, call{args: args, stdin: strings.NewReader(pairs.String())})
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

func lineEach(ids []ID) *strings.Reader {
	var lines strings.Builder
	for _, id := range ids {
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
