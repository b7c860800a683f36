package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const sharedJobs = 200

// sharingRepo makes a repository whose trunk enrols the keys ann and bob, which
// lie beside it with the remote origin.git. table is its [share].
func (l *lab) sharingRepo(dir, jobs, table string) (repo string) {
	repo = filepath.Join(dir, "repo")
	l.empty(dir)
	l.write(filepath.Join(repo, "discern.toml"), jobs+"[share]\n"+table)
	l.git(dir, "init", "--quiet", "--bare", "origin.git")
	l.git(repo, "init", "--quiet")
	l.git(repo, "remote", "add", "origin", "../origin.git")
	for _, name := range []string{"ann", "bob"} {
		l.exec(dir, l.env, nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name)
		l.git(repo, "discern", "share", "init", "--key", "../"+name, "--name", name)
	}
	l.git(repo, "add", "--all")
	l.git(repo, "commit", "--quiet", "--message", "Share")
	return repo
}

// asAFreshClone is the gate with no state of its own.
func (l *lab) asAFreshClone(repo, what string, holds func(reply) bool) command {
	c := l.ours(repo, "done", "done")
	c.before = func() { l.do(func() error { return os.RemoveAll(filepath.Join(repo, ".git", "discern")) }) }
	c.verify = replies(what, holds)
	return c
}

func (l *lab) sharedFrom(name, table string) command {
	repo := l.sharingRepo(filepath.Join(l.dir, name), idleJobs(sharedJobs, false), table)
	l.git(repo, "discern", "done", "--offline")
	l.git(repo, "discern", "share", "push")
	return l.asAFreshClone(repo, "every job replayed", func(r reply) bool { return r.count("replayed") == sharedJobs })
}

func (l *lab) sharedFromRemote() command { return l.sharedFrom("share-remote", "remote = 'origin'\n") }

// distantCache serves from memory.
func distantCache(roundTrip time.Duration) http.Handler {
	var files sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(roundTrip)
		if r.Method == http.MethodPut {
			body, _ := io.ReadAll(r.Body)
			files.Store(r.URL.Path, string(body))
		} else if body, found := files.Load(r.URL.Path); found {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(fmt.Sprint(body)))
		} else {
			http.NotFound(w, r)
		}
	})
}

// sharedFromCache serves on loopback, until the benchmark ends.
func (l *lab) sharedFromCache() command {
	server := httptest.NewServer(distantCache(50 * time.Millisecond))
	return l.sharedFrom("share-lookup", fmt.Sprintf("url = %q\n", server.URL))
}

func (l *lab) silentCache() command {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	repo := l.sharingRepo(filepath.Join(l.dir, "share-silent"), idleJobs(1, false), fmt.Sprintf("url = %q\n", server.URL))
	return l.asAFreshClone(repo, "a job run, and one hint", func(r reply) bool {
		return r.count("ok") == 1 && len(r.Hints) == 1 && strings.Contains(r.Hints[0], "did not answer")
	})
}

// afterManyPushes counts what a fresh clone fetches, and holds the remote to a ref for each signer.
func (l *lab) afterManyPushes() command {
	const pushes = 10_000
	dir := l.fixture("share-pushes", fmt.Sprint(pushes), func(dir string) {
		repo := l.sharingRepo(dir, "[jobs.test]\nrun = 'true'\nenvironment = ['N']\n", "remote = 'origin'\n")
		for i := range pushes {
			env := slices.Concat(l.env, []string{fmt.Sprint("N=", i+1), "DISCERN_SHARE_KEY=../" + []string{"ann", "bob"}[i%2]})
			l.exec(repo, env, nil, filepath.Join(l.bin, "git-discern-done"), "--offline")
			l.exec(repo, env, nil, filepath.Join(l.bin, "git-discern-share"), "push")
			if i%100 == 0 {
				l.git(dir, "-C", "origin.git", "prune") // A host does this by itself.
			}
		}
	})
	l.exec(dir, l.env, nil, "sh", "-c", `test "$(git ls-remote origin.git | wc -l)" -eq 2`)
	repo := filepath.Join(dir, "repo")
	c := l.asAFreshClone(repo, "the last push replayed", func(r reply) bool { return r.count("replayed") == 1 })
	c.env = []string{fmt.Sprint("N=", pushes)}
	c.count = func() (size int) {
		packs, _ := filepath.Glob(filepath.Join(repo, ".git/discern/share-mirror/objects/pack/*.pack"))
		for _, pack := range packs {
			content, _ := os.ReadFile(pack)
			size += len(content)
		}
		return size >> 10
	}
	return c
}
