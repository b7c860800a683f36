package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	// faultIncidental is what two good runs need not agree on: Git's own books,
	// advisory state, the files that locks are taken on, and what the sweep drains.
	faultIncidental = regexp.MustCompile(`^\.home|^\.tmp/discern-(run|self|work)-|^repo/\.git/(` +
		`objects/[0-9a-f]{2}|logs|refs[^.]*$|refs/discern/dropped/|packed-refs$|discern/\.?identity.json\d*$|(worktrees/[^/]+/)?(ORIG_HEAD|COMMIT_EDITMSG|AUTO_MERGE)$|` +
		`(worktrees/[^/]+/)?discern(/(results|digests|job-claims|made-outputs|logbook|shim|ledger|` +
		`worktree-intents|scratch-slots|\.?(sweep-cursor|job-history|made-files|fresh-installs).json\d*|` +
		`[^.]*\.lock))?$|` +
		`(worktrees/[^/]+/)?discern/(results|digests|job-claims|made-outputs|outputs/incoming|logbook|shim|scratch-slots)/)`)
	faultRandom = regexp.MustCompile(`_[0-9a-f]{8}\b|[0-9a-f]{8}-[0-9a-f]{12}|-\d{8}-\d{6}\.\d{3}`)
)

// picture describes all that a user could tell apart: every file, ref, note and
// worktree, and what is staged. Sites in the same state have equal pictures.
func (s *faultSite) picture() []string {
	s.t.Helper()
	lines := strings.Split(s.sh("repo", `git for-each-ref --format='%(refname) %(objectname)' refs/heads refs/discern refs/stash
		git notes --ref discern list | sed 's/^[^ ]*/note on/'
		git config --local --list
		git worktree list --porcelain | sed -n 's/^worktree //p' | while read -r dir; do
			git --no-optional-locks -C "$dir" status --porcelain --branch 2>&1 | sed "s|^|${dir##*/}: |"
		done`), "\n")
	s.must(fs.WalkDir(os.DirFS(s.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || faultIncidental.MatchString(name):
		case entry.IsDir() || strings.HasPrefix(name, "repo/.git/"):
			lines = append(lines, name)
		default:
			var content []byte
			content, err = os.ReadFile(s.path(name))
			lines = append(lines, fmt.Sprintf("%s %.4x", name, sha256.Sum256(content)))
		}
		return err
	}))
	for i, line := range lines {
		lines[i] = faultRandom.ReplaceAllString(line, "*")
	}
	slices.Sort(lines)
	// Work may be saved twice, but nothing else may be there twice.
	return slices.CompactFunc(lines, func(a, b string) bool {
		isSaved := strings.HasPrefix(a, "refs/discern/dropped/") || strings.HasPrefix(a, "repo/.git/discern/saved/")
		return a == b && isSaved
	})
}

func (s *faultSite) checkPicture(want []string) {
	s.t.Helper()
	surplus := map[string]int{}
	for _, line := range s.picture() {
		surplus[line]++
	}
	for _, line := range want {
		surplus[line]--
	}
	var differences []string
	for line, count := range surplus {
		if count != 0 {
			differences = append(differences, fmt.Sprintf("%+d %s", count, line))
		}
	}
	if slices.Sort(differences); differences != nil {
		s.t.Errorf("the outcome differs from that of a run with no fault:\n%s", strings.Join(differences, "\n"))
	}
}
