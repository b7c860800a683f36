package git

import (
	"context"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
)

// The prefixes of branches and of remote-tracking branches.
const (
	BranchRefs = "refs/heads/"
	RemoteRefs = "refs/remotes/"
)

// Resolve returns the commit that rev names, or "" if it names none.
func (r *Repo) Resolve(ctx context.Context, rev string) (ID, error) {
	out, err := r.readLine(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", rev+"^{commit}")
	if saidNo(err) {
		return "", nil
	}
	return ID(out), err
}

// ResolveTyped is Resolve for what a user typed, which must name a commit.
func (r *Repo) ResolveTyped(ctx context.Context, rev string) (ID, error) {
	commit, err := r.Resolve(ctx, rev)
	if err == nil && commit == "" {
		return "", result.Fail(result.UnknownRevision, "%q names no commit in this repository", rev).
			Next("Check the name with `git branch --all`, or fetch that commit first.")
	}
	return commit, err
}

// SymbolicRef returns the ref that ref points to, or "".
func (r *Repo) SymbolicRef(ctx context.Context, ref string) (string, error) {
	out, err := r.readLine(ctx, "symbolic-ref", "--quiet", ref)
	if saidNo(err) {
		return "", nil
	}
	return out, err
}

// A Ref is a full name and where it points.
type Ref struct {
	Name string
	ID   ID
	// Target is the ref that a symbolic ref points to.
	Target string
}

// Refs lists the refs that are, or lie below, one of the names.
func (r *Repo) Refs(ctx context.Context, names ...string) ([]Ref, error) {
	out, err := r.read(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)", "--"}, names...)...)
	var refs []Ref
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), " "); len(fields) == 3 {
			refs = append(refs, Ref{Name: fields[0], ID: ID(fields[1]), Target: fields[2]})
		}
	}
	return refs, err
}

// A RefSubject is a ref, and the subject of its commit.
type RefSubject struct {
	Ref
	Subject string
}

// RefSubjects lists the refs below a prefix.
func (r *Repo) RefSubjects(ctx context.Context, prefix string) (refs []RefSubject, err error) {
	out, err := r.read(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(subject)", "--", prefix)
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(fields) == 3 {
			refs = append(refs, RefSubject{Ref{Name: fields[0], ID: ID(fields[1])}, fields[2]})
		}
	}
	return refs, err
}

// MergeBase returns the best common ancestor, or "" if there is none.
func (r *Repo) MergeBase(ctx context.Context, a, b ID) (ID, error) {
	if a == b {
		return a, nil
	}
	out, err := r.readLine(ctx, "merge-base", string(a), string(b))
	if saidNo(err) {
		return "", nil
	}
	return ID(out), err
}

// Contains reports whether ancestor is commit or lies in its history.
func (r *Repo) Contains(ctx context.Context, commit, ancestor ID) (bool, error) {
	if commit == ancestor {
		return true, nil
	}
	_, err := r.read(ctx, "merge-base", "--is-ancestor", string(ancestor), string(commit))
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// RevList returns the commits that `git rev-list` selects.
func (r *Repo) RevList(ctx context.Context, selection ...string) ([]ID, error) {
	out, err := r.read(ctx, append(append([]string{"rev-list"}, selection...), "--")...)
	var commits []ID
	for field := range strings.FieldsSeq(out) {
		commits = append(commits, ID(field))
	}
	return commits, err
}

// A Commit is what the tools need to know of one.
type Commit struct {
	Tree    ID
	Subject string
	// Time is the committer's, in Unix seconds.
	Time int64
}

// ReadCommit describes a commit.
func (r *Repo) ReadCommit(ctx context.Context, id ID) (Commit, error) {
	out, err := r.read(ctx, "cat-file", "commit", string(id))
	header, message, _ := strings.Cut(out, "\n\n")
	var commit Commit
	commit.Subject, _, _ = strings.Cut(message, "\n")
	for line := range strings.Lines(header) {
		switch fields := strings.Fields(line); {
		case strings.HasPrefix(line, "tree ") && len(fields) == 2:
			commit.Tree = ID(fields[1])
		case strings.HasPrefix(line, "committer ") && len(fields) > 2:
			commit.Time, _ = strconv.ParseInt(fields[len(fields)-2], 10, 64)
		}
	}
	return commit, err
}
