package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Mirror is a bare repository of the tools' own, for a few refs of a remote.
// It reaches the remote as the user's repository would, and changes nothing in that.
type Mirror struct {
	repo   *Repo
	remote string
}

// tellsHowToReach knows the settings that say how a remote is reached.
func tellsHowToReach(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	switch name := key[strings.LastIndexByte(key, '.')+1:]; section {
	case "url", "http", "credential", "ssh", "protocol":
		return true
	case "core":
		return name == "sshcommand" || name == "gitproxy"
	case "remote":
		return slices.Contains([]string{"url", "pushurl", "proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs"}, name)
	}
	return false
}

// Mirror opens the mirror in dir, and makes it first if need be.
func (r *Repo) Mirror(ctx context.Context, dir, remote string) (*Mirror, error) {
	// Root stays, since a remote's path may be relative to it.
	bare := &Repo{Root: r.Dir(), Admin: adminstate.Dirs{Worktree: dir, Common: dir}, settings: new(settingsCache)}
	bare.env = r.env.Without("GIT_WORK_TREE", "GIT_NAMESPACE").
		With("GIT_DIR="+dir, "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
	if _, err := os.Stat(filepath.Join(dir, "objects")); err != nil {
		if _, err := bare.read(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+string(r.Format)); err != nil {
			return nil, err
		}
	}
	wanted, err := r.Settings(ctx)
	if err != nil {
		return nil, err
	}
	has, err := bare.Settings(ctx)
	if err != nil {
		return nil, err
	}
	// They may hold a token, so they go in the environment, which other users cannot read.
	count, _ := strconv.Atoi(bare.env.Get("GIT_CONFIG_COUNT"))
	for _, setting := range wanted {
		if tellsHowToReach(setting.Key) && !slices.Contains(has, setting) {
			bare.env = bare.env.With(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting.Value))
			count++
		}
	}
	bare.env = bare.env.With(fmt.Sprint("GIT_CONFIG_COUNT=", count))
	return &Mirror{bare, remote}, nil
}

func (m *Mirror) quietly(ctx context.Context, c call) (string, error) {
	c.args = m.repo.quietly(ctx, c.args...)
	return m.repo.run(ctx, c)
}

// Fetch makes the refs below prefix those of the remote, and lists them.
func (m *Mirror) Fetch(ctx context.Context, prefix string) ([]Ref, error) {
	_, err := m.quietly(ctx, call{args: []string{
		"-c", "fetch.writeCommitGraph=false", "-c", "transfer.bundleURI=false", "-c", "fetch.unpackLimit=1",
		"fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--", m.remote, "+" + prefix + "*:" + prefix + "*",
	}})
	if err != nil {
		return nil, err
	}
	return m.repo.Refs(ctx, prefix)
}

// Files reads the file called name from each ref. One that is missing, or would
// go past a limit for each or for all, is nil.
func (m *Mirror) Files(ctx context.Context, refs []Ref, name string, mostEach, mostInAll int) ([][]byte, error) {
	files := make([][]byte, len(refs))
	if len(refs) == 0 {
		return files, nil
	}
	var names, wanted strings.Builder
	for _, ref := range refs {
		fmt.Fprintf(&names, "%s:%s\n", ref.ID, name)
	}
	described, err := m.repo.run(ctx, call{args: []string{"cat-file", "--batch-check"}, stdin: strings.NewReader(names.String())})
	if err != nil {
		return nil, err
	}
	sizes := map[int]int{}
	for i, line := range strings.Split(described, "\n") {
		var id string
		var size int
		if _, err := fmt.Sscanf(line, "%s blob %d", &id, &size); err == nil && size <= min(mostEach, mostInAll) {
			sizes[i], mostInAll = size, mostInAll-size
			fmt.Fprintln(&wanted, id)
		}
	}
	var contents bytes.Buffer
	_, err = m.repo.run(ctx, call{args: []string{"cat-file", "--batch"}, stdin: strings.NewReader(wanted.String()), stdout: &contents})
	for i := range files {
		if size, isWanted := sizes[i]; isWanted && err == nil {
			_, err = contents.ReadBytes('\n')
			files[i] = contents.Next(size)
			contents.Next(1)
		}
	}
	return files, err
}

// Commit makes a commit with one file and no parent, which names no person.
func (m *Mirror) Commit(ctx context.Context, message, name string, content []byte) (ID, error) {
	blob, err := m.repo.run(ctx, call{args: []string{"hash-object", "-w", "--no-filters", "--stdin"}, stdin: bytes.NewReader(content)})
	if err != nil {
		return "", err
	}
	entry := fmt.Sprintf("100644 blob %s\t%s\n", strings.TrimSpace(blob), name)
	tree, err := m.repo.run(ctx, call{args: []string{"mktree"}, stdin: strings.NewReader(entry)})
	if err != nil {
		return "", err
	}
	commit, err := m.repo.run(ctx, call{args: []string{"commit-tree", "--no-gpg-sign", "-m", message, strings.TrimSpace(tree)}, env: standIn})
	return ID(strings.TrimSpace(commit)), err
}

// ErrRejected says that the remote answered, and did not move a ref.
var ErrRejected = errors.New("the remote rejected the push")

// Push moves the remote's ref to commit, only if it is still at old.ID. An
// empty ID stands for no ref.
func (m *Mirror) Push(ctx context.Context, old Ref, commit ID, dryRun bool) error {
	args := []string{"push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}
	if dryRun {
		args = append(args, "--dry-run")
	}
	args = append(args, "--force-with-lease="+old.Name+":"+string(old.ID), "--", m.remote, string(commit)+":"+old.Name)
	out, err := m.quietly(ctx, call{args: append([]string{"-c", "push.pushOption="}, args...)})
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 && fields[0] == "!" {
			return fmt.Errorf("%w: %s", ErrRejected, fields[2])
		}
	}
	return err
}
