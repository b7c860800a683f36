package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

// networkRows are those of sharing at a distance, and in a large team.
func networkRows() []row {
	return []row{{
		name: "share-far", work: "A fresh clone 300 ms from its remote replays a 30 s job",
		must: 10_000, prepare: alone((*lab).farFromTheRemote),
	}, {
		name: "share-unchanged", work: "Requests of a push that changes none of 5,000 outputs",
		unit: pieces, must: 99, prepare: alone((*lab).pushOfUnchangedOutputs),
	}, {
		name: "share-signers", work: "A gate that reads 100 signers' full refs",
		must: 1000, prepare: alone((*lab).manySigners),
	}, {
		name: "memory-share-signers", work: "Peak memory, the same",
		unit: megabytes, must: 100, prepare: alone((*lab).manySigners),
	}}
}

func (l *lab) farFromTheRemote() command {
	dir := filepath.Join(l.dir, "share-far")
	repo := l.sharingRepo(dir, "[jobs]\ntest = 'sleep 30'\n", "remote = 'origin'\n")
	l.git(repo, "discern", "done", "--offline")
	l.git(repo, "discern", "share", "push")
	l.git(repo, "remote", "set-url", "origin", "git://"+l.serveGitFromAfar(dir, 300*time.Millisecond)+"/origin.git")
	return l.asAFreshClone(repo, "the job replayed", func(r reply) bool { return r.count("replayed") == 1 })
}

// serveGitFromAfar serves the repositories in dir on loopback, until the benchmark ends. Each
// connection first waits as long as it takes to connect and log in over SSH.
func (l *lab) serveGitFromAfar(dir string, roundTrip time.Duration) (address string) {
	const tripsToLogIn = 8
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if l.do(func() error { return err }); err != nil {
		return ""
	}
	serve := func(connection net.Conn) {
		defer connection.Close()
		time.Sleep(tripsToLogIn * roundTrip)
		daemon := exec.Command("git", "daemon", "--inetd", "--export-all", "--base-path="+dir)
		daemon.Env = l.env
		requests, _ := daemon.StdinPipe()
		answers, _ := daemon.StdoutPipe()
		if daemon.Start() != nil {
			return
		}
		go func() {
			copyLate(requests, connection, roundTrip/2)
			_ = requests.Close()
		}()
		copyLate(connection, answers, roundTrip/2)
		_ = daemon.Wait()
	}
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go serve(connection)
		}
	}()
	return listener.Addr().String()
}

// copyLate delivers each piece after the delay, while it goes on reading.
func copyLate(to io.Writer, from io.Reader, delay time.Duration) {
	type piece struct {
		content []byte
		due     time.Time
	}
	underWay := make(chan piece, 1024)
	go func() {
		defer close(underWay)
		buffer := make([]byte, 64<<10)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			underWay <- piece{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
		}
	}()
	for next := range underWay {
		time.Sleep(time.Until(next.due))
		_, _ = to.Write(next.content)
	}
}

// pushOfUnchangedOutputs counts the requests of the hook's gate and its push, after an edit to a README.
func (l *lab) pushOfUnchangedOutputs() command {
	const jobs = `[jobs.build]
run     = "mkdir -p dist && seq 5000 | split -l 1 -a 3 - dist/f"
inputs  = [".gitignore"]
outputs = ["dist/"]

[jobs.test]
run = "cat README"
`
	var requests atomic.Int64
	files := distantCache(50 * time.Millisecond)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		files.ServeHTTP(w, r)
	}))
	repo := l.sharingRepo(filepath.Join(l.dir, "share-unchanged"), jobs, fmt.Sprintf("url = %q\n", server.URL))
	l.write(filepath.Join(repo, ".gitignore"), "dist/\n")
	edits := 0
	editAndGate := func() {
		edits++
		l.write(filepath.Join(repo, "README"), fmt.Sprintln(edits))
		l.git(repo, "add", "--all")
		l.git(repo, "commit", "--quiet", "--message", "Edit")
		requests.Store(0)
		l.git(repo, "discern", "done")
	}
	editAndGate()
	l.git(repo, "discern", "share", "push")
	c := l.ours(repo, "share", "share", "push")
	c.before, c.count = editAndGate, func() int { return int(requests.Load()) }
	c.verify = func(output []byte) error {
		if !bytes.Contains(output, []byte(`"pushed":["test"],"present":["build"]`)) {
			return errors.New("wanted test pushed, and build present")
		}
		return nil
	}
	return c
}

// fillRefs repeats each ref's records until it has the 512 KiB that a busy signer's ref keeps.
const fillRefs = `git for-each-ref --format='%(refname)' refs/discern/share | while read -r ref; do
	git cat-file blob "$ref:records" >one
	blob=$(for _ in $(seq $((524288 / $(wc -c <one)))); do echo one; done | xargs cat | git hash-object -w --stdin)
	git update-ref "$ref" "$(git commit-tree -m Full "$(printf '100644 blob %s\trecords\n' "$blob" | git mktree)")"
done
git gc --quiet --prune=now`

// manySigners is the worst case for a reader: every record of every signer is about the jobs that it asks for.
func (l *lab) manySigners() command {
	const signers, jobs = 100, 10
	dir := filepath.Join(l.dir, "share-signers")
	repo := l.sharingRepo(dir, idleJobs(jobs, false), "remote = 'origin'\ntimeout = 60\n")
	var enrolled []byte
	for i := range signers {
		key := filepath.Join(dir, fmt.Sprint("key", i))
		l.exec(dir, l.env, nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
		public, _ := os.ReadFile(key + ".pub")
		enrolled = fmt.Appendf(enrolled, "signer%d %s", i, public)
	}
	l.write(filepath.Join(repo, "discern/signers"), string(enrolled))
	l.git(repo, "commit", "--quiet", "--all", "--message", "Enrol")
	l.git(repo, "discern", "done", "--offline")
	for i := range signers {
		env := slices.Concat(l.env, []string{fmt.Sprint("DISCERN_SHARE_KEY=../key", i)})
		l.exec(repo, env, nil, filepath.Join(l.bin, "git-discern-share"), "push", "--force")
	}
	l.exec(filepath.Join(dir, "origin.git"), l.env, nil, "sh", "-ec", fillRefs)
	return l.asAFreshClone(repo, "every job replayed", func(r reply) bool { return r.count("replayed") == jobs })
}
