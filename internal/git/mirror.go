package git

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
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
	for _, setting := range wanted {
		if tellsHowToReach(setting.Key) && !slices.Contains(has, setting) {
			bare.env = withSetting(bare.env, setting.Key, setting.Value)
		}
	}
	// From here on, what counts of the settings is the same in both.
	bare.settings = r.settings
	return &Mirror{bare, remote}, nil
}

// withSetting puts a setting in the environment, which other users cannot read, since it may hold a token.
func withSetting(env proc.Env, key, value string) proc.Env {
	count, _ := strconv.Atoi(env.Get("GIT_CONFIG_COUNT"))
	return env.With(
		fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key),
		fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value),
		fmt.Sprint("GIT_CONFIG_COUNT=", count+1),
	)
}

// FileLimits bound what EachFile reads, in bytes.
type FileLimits struct{ Each, All int }

// EachFile gives visit the file called name of each ref, which it must not keep.
// One that is missing, or would go past a limit, is nil.
func (m *Mirror) EachFile(
	ctx context.Context, refs []Ref, name string, most FileLimits, visit func(Ref, []byte),
) error {
	if len(refs) == 0 {
		return nil
	}
	var names, wanted bytes.Buffer
	for _, ref := range refs {
		fmt.Fprintf(&names, "%s:%s\n", ref.ID, name)
	}
	described, err := m.repo.run(ctx, call{args: []string{"cat-file", "--batch-check"}, stdin: &names})
	if err != nil {
		return err
	}
	sizes := map[int]int{}
	for i, line := range strings.Split(described, "\n") {
		var id string
		var size int
		if _, err := fmt.Sscanf(line, "%s blob %d", &id, &size); err == nil && size <= min(most.Each, most.All) {
			sizes[i], most.All = size, most.All-size
			fmt.Fprintln(&wanted, id)
		}
	}
	from, to := io.Pipe()
	defer from.Close()
	go func() {
		_, err := m.repo.run(ctx, call{args: []string{"cat-file", "--batch"}, stdin: &wanted, stdout: to})
		to.CloseWithError(err)
	}()
	contents := bufio.NewReader(from)
	var buffer []byte
	for i, ref := range refs {
		size, isWanted := sizes[i]
		if !isWanted {
			visit(ref, nil)
			continue
		}
		if _, err := contents.ReadSlice('\n'); err != nil {
			return err
		}
		buffer = slices.Grow(buffer[:0], size+1)[:size+1]
		if _, err := io.ReadFull(contents, buffer); err != nil {
			return err
		}
		visit(ref, buffer[:size])
	}
	_, err = io.Copy(io.Discard, contents)
	return err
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
