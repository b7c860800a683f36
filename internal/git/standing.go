package git

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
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
	// Own has the commits that the trunk lacks.
	Own map[ID]bool
}

// Standings compares many commits with the trunk in a few processes, where
// asking for each in turn would take three apiece.
func (r *Repo) Standings(ctx context.Context, trunk ID, commits []ID) (map[ID]*Standing, error) {
	out, err := r.run(ctx, call{args: []string{"rev-list", "--parents", "--stdin"}, stdin: lineEach("^"+trunk, commits...)})
	if err != nil {
		return nil, err
	}
	unlanded := map[ID][]string{}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) > 0 {
			unlanded[ID(fields[0])] = fields[1:]
		}
	}
	standings, byBoundary := map[ID]*Standing{}, map[string]Standing{}
	for _, commit := range commits {
		own, boundary := walkUnlanded(unlanded, commit)
		standing, known := byBoundary[fmt.Sprint(boundary)]
		if !known {
			if standing, err = r.standingOn(ctx, trunk, commit, boundary); err != nil {
				return nil, err
			}
			byBoundary[fmt.Sprint(boundary)] = standing
		}
		standing.Ahead, standing.Own = len(own), own
		standings[commit] = &standing
	}
	return standings, r.fillChanged(ctx, standings)
}

// walkUnlanded returns the commits that tip has and the trunk lacks, and
// the trunk's commits that those rest on.
func walkUnlanded(unlanded map[ID][]string, tip ID) (own map[ID]bool, boundary []ID) {
	own, seen := map[ID]bool{}, map[ID]bool{tip: true}
	for queue := []ID{tip}; len(queue) > 0; queue = queue[1:] {
		parents, isUnlanded := unlanded[queue[0]]
		if !isUnlanded {
			boundary = append(boundary, queue[0])
			continue
		}
		own[queue[0]] = true
		for _, parent := range parents {
			if !seen[ID(parent)] {
				seen[ID(parent)] = true
				queue = append(queue, ID(parent))
			}
		}
	}
	slices.Sort(boundary)
	return own, boundary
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

func (r *Repo) fillChanged(ctx context.Context, standings map[ID]*Standing) error {
	var pairs strings.Builder
	for _, commit := range slices.Sorted(maps.Keys(standings)) {
		if base := standings[commit].Base; base != "" && base != commit {
			fmt.Fprintln(&pairs, commit, base)
		}
	}
	if pairs.Len() == 0 {
		return nil
	}
	out, err := r.run(ctx, call{args: append([]string{"diff-tree", "-r", "--stdin"}, rawDiff...), stdin: strings.NewReader(pairs.String())})
	// Each commit's id comes before its changes, which are two records apiece.
	current := &Standing{}
	for records := splitRecords(out); len(records) > 1; {
		if standing := standings[ID(records[0])]; standing != nil {
			current = standing
			records = records[1:]
			continue
		}
		current.Changed = append(current.Changed, records[1])
		records = records[2:]
	}
	return err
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
