package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// talk runs a Git that talks to the remote, and returns its output. That Git and its
// connection end with this process, however it ends: nothing else would stop them from waiting for ever.
func (m *Mirror) talk(ctx context.Context, args ...string) (string, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer reader.Close()
	stderr := make(chan string, 1)
	go func() { stderr <- readStart(reader) }()

	var supervisor proc.Supervisor
	defer supervisor.Close()
	const outputName = "last-output"
	args = m.repo.quietly(ctx, args...)
	err = supervisor.Run(ctx, proc.Script{
		Text: `exec git "$@" >"$GIT_DIR/` + outputName + `"`, Args: args, Dir: m.repo.Dir(), Env: m.repo.env,
		// What stays may be the user's own, such as a cache of credentials.
		Output: writer, LeaveRunning: true,
	})
	_ = writer.Close()
	output, _ := os.ReadFile(filepath.Join(m.repo.Admin.Common, outputName))
	if err == nil {
		return string(output), nil
	}
	// An SSH connection that is kept for later may hold the pipe open.
	_ = reader.SetReadDeadline(time.Now().Add(250 * time.Millisecond))
	return string(output), &Error{Args: args, Stderr: <-stderr, Err: err}
}

// readStart drains a stream and keeps only its start, since a remote may say any amount.
func readStart(stream io.Reader) string {
	const mostBytes = 8 << 10
	start, _ := io.ReadAll(io.LimitReader(stream, mostBytes))
	_, _ = io.Copy(io.Discard, stream)
	return strings.TrimSpace(string(start))
}

// Fetch makes the refs that begin with prefix those of the remote, and lists them.
func (m *Mirror) Fetch(ctx context.Context, prefix string) ([]Ref, error) {
	_, err := m.talk(ctx,
		"-c", "fetch.writeCommitGraph=false", "-c", "transfer.bundleURI=false", "-c", "fetch.unpackLimit=1",
		"fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--", m.remote, "+"+prefix+"*:"+prefix+"*",
	)
	if err != nil {
		return nil, err
	}
	return m.repo.Refs(ctx, prefix+"*")
}

// ErrRejected says that the remote answered, and did not move a ref.
var ErrRejected = errors.New("the remote rejected the push")

// Push moves the remote's ref to commit, only if it is still at old.ID. An
// empty ID stands for no ref.
func (m *Mirror) Push(ctx context.Context, old Ref, commit ID, dryRun bool) error {
	args := []string{
		"-c", "push.pushOption=",
		"push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
	}
	if dryRun {
		args = append(args, "--dry-run")
	}
	args = append(args, "--force-with-lease="+old.Name+":"+string(old.ID), "--", m.remote, string(commit)+":"+old.Name)
	out, err := m.talk(ctx, args...)
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 && fields[0] == "!" {
			return fmt.Errorf("%w: %s", ErrRejected, strings.Join(append(remoteLines(err), fields[2]), " "))
		}
	}
	return err
}

// remoteLines are what the remote itself said to a Git that failed. A forge gives its reasons there.
func remoteLines(err error) (lines []string) {
	failed, ok := errors.AsType[*Error](err)
	if !ok {
		return nil
	}
	for line := range strings.Lines(failed.Stderr) {
		if said, isRemotes := strings.CutPrefix(line, "remote:"); isRemotes {
			lines = append(lines, strings.TrimSpace(said))
		}
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// PushTargets returns a Mirror for each address that a push to the remote goes to. Each
// also fetches from that address, whose refs may differ from those of the others.
func (m *Mirror) PushTargets(ctx context.Context) ([]*Mirror, error) {
	settings, err := m.repo.Settings(ctx)
	if err != nil {
		return nil, err
	}
	var urls, pushURLs []string
	var others Settings
	for _, setting := range settings {
		name, isOfRemote := strings.CutPrefix(setting.Key, "remote."+m.remote+".")
		if !isOfRemote || strings.Contains(name, ".") {
			continue
		}
		switch name {
		case "url":
			urls = addURL(urls, setting.Value)
		case "pushurl":
			pushURLs = addURL(pushURLs, setting.Value)
		default:
			if tellsHowToReach(setting.Key) {
				others = append(others, Setting{Key: name, Value: setting.Value})
			}
		}
	}
	if len(pushURLs) == 0 && len(urls) <= 1 {
		return []*Mirror{m}, nil
	}
	var targets []*Mirror
	for _, url := range pushURLs {
		targets = append(targets, m.at(append(Settings{{Key: "url", Value: url}, {Key: "pushurl", Value: url}}, others...)))
	}
	if targets != nil {
		return targets, nil
	}
	for _, url := range urls {
		targets = append(targets, m.at(append(Settings{{Key: "url", Value: url}}, others...)))
	}
	return targets, nil
}

// addURL reads an empty value as Git does: it clears the list.
func addURL(urls []string, url string) []string {
	if url == "" {
		return nil
	}
	if slices.Contains(urls, url) {
		return urls
	}
	return append(urls, url)
}

// at is the same mirror for a made-up remote with these variables.
func (m *Mirror) at(variables Settings) *Mirror {
	const name = "discern-push-target"
	repo := *m.repo
	for _, variable := range variables {
		repo.env = withSetting(repo.env, "remote."+name+"."+variable.Key, variable.Value)
	}
	return &Mirror{repo: &repo, remote: name}
}
