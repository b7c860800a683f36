package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
)

// growthRows are those of what must stay bounded, each at a usual size and at ten times it.
func growthRows() []row {
	return []row{{
		name: "memory-flood", work: "Peak memory, a remote floods stderr with 10 MB",
		unit: megabytes, must: 40, prepare: floodingRemote(10),
	}, {
		name: "x10-memory-flood", work: "Peak memory, a remote floods stderr with 100 MB",
		unit: megabytes, must: 40, prepare: floodingRemote(100),
	}, {
		name: "store-limit", work: "KiB of state, one run after a store of 6 MB got a limit of 2 MB",
		unit: pieces, must: 2048, prepare: loweredLimit(6),
	}, {
		name: "x10-store-limit", work: "KiB of state, one run after a store of 60 MB got a limit of 2 MB",
		unit: pieces, must: 2048, prepare: loweredLimit(60),
	}}
}

func floodingRemote(megabytes int) preparer {
	return alone(func(l *lab) command {
		dir := filepath.Join(l.dir, "share-flood")
		repo := l.sharingRepo(dir, idleJobs(1, false), "remote = 'origin'\n")
		flood := fmt.Sprintf("yes 'try again' | head -c %d000000 >&2; exit 1; :", megabytes)
		l.git(repo, "config", "remote.origin.uploadpack", flood)
		return l.asAFreshClone(repo, "a job run, and the remote's words", func(r reply) bool {
			return r.count("ok") == 1 && strings.Contains(fmt.Sprint(r.Hints), "try again")
		})
	})
}

func loweredLimit(megabytes int) preparer {
	const config = `[gate]
store_limit = "%s"
[jobs.build]
run     = "cat version; mkdir -p dist; head -c 1000000 /dev/urandom >dist/bundle"
outputs = ["dist/"]
`
	return alone(func(l *lab) command {
		dir := filepath.Join(l.dir, "store-limit")
		commit := func(name, content string) {
			l.write(filepath.Join(dir, name), content)
			l.git(dir, "add", "--all")
			l.git(dir, "commit", "--quiet", "--message", "Edit "+name)
		}
		c := l.ours(dir, "done", "done")
		c.before = func() {
			l.empty(dir)
			l.fillRepo(dir, 1, map[string]string{".gitignore": "dist/\n", "discern.toml": fmt.Sprintf(config, "1GB")})
			for i := range megabytes {
				commit("version", fmt.Sprintln(i))
				l.git(dir, "discern", "done")
			}
			commit("discern.toml", fmt.Sprintf(config, "2MB"))
		}
		c.count = func() int { return int(l.bytesIn(filepath.Join(dir, ".git", "discern")) >> 10) }
		return c
	})
}

func (l *lab) bytesIn(dir string) (size int64) {
	l.do(func() error {
		return filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().IsRegular() {
				size += info.Size()
			}
			return err
		})
	})
	return size
}
