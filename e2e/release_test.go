package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// releasedCommit is the release that users upgrade from.
const releasedCommit = "eb408e15185a393723f49c9a5f59c90fed7b1bc4"

// An edition is one version of the product, as source and as executables.
type edition struct{ source, bin string }

func today() edition { return edition{sourceDir, binDir} }

// released builds the release from this repository's history. A shallow clone or
// an archive lacks that, which nothing can install, so this may skip even under CI.
func released(t *testing.T) edition {
	t.Helper()
	if exec.Command("git", "-C", sourceDir, "cat-file", "-e", releasedCommit+"^{tree}").Run() != nil {
		skipFor(t, "the history back to the release, "+releasedCommit[:7]+",")
	}
	release, err := buildRelease()
	if err != nil {
		t.Fatal(err)
	}
	return release
}

var buildRelease = sync.OnceValues(func() (edition, error) {
	release := edition{filepath.Join(suiteDir, "release"), filepath.Join(suiteDir, "release-bin")}
	export := exec.Command("sh", "-ec", `git archive --output="$1.tar" "$2"; mkdir "$1"; tar -xf "$1.tar" -C "$1"`, "sh", release.source, releasedCommit)
	export.Dir = sourceDir
	if out, err := export.CombinedOutput(); err != nil {
		return release, fmt.Errorf("export the release: %w\n%s", err, out)
	}
	return release, release.build("VERSION=0.0.0-g" + releasedCommit[:7])
})

// releasedConfig has something of each table that the release knows. $RESOURCES.runs lists the jobs that ran.
// No failure cancels another job, or what a red result holds would depend on which ended first.
const releasedConfig = `[project]
agents = ["claude_code", "codex"]

[gate]
fail_fast = false

[repository]
ensure = "test ! -e one || cat one"

[jobs]
format = "sed -i s/ugly/nice/ notes"
lint   = "! grep -Hn BAD notes"
test   = 'echo test >>"$RESOURCES.runs"; test ! -e bad'

[scopes.docs]
paths = ["docs/"]
gate  = "true"

[generated.list]
paths = ["removed"]
run   = "true"

[worktree.env]
DATABASE = "@db@"

[worktree.resources.db]
create  = 'mkdir "$RESOURCES/@db@"'
destroy = 'rm -rf "$RESOURCES/@db@"'

[worktree.setup]
steps = ["echo ready >>ready.log"]
` + faultStandard

// newSiteWith has one edition in a folder of its own, and no other on PATH.
func newSiteWith(t *testing.T, e edition) *faultSite {
	s := newFaultSite(t, releasedConfig)
	s.bin = t.TempDir()
	s.env = append(s.env, "PATH="+s.bin+":"+os.Getenv("PATH"))
	s.install(e)
	return s
}

// install replaces the site's tools where they are, as a package manager does.
func (s *faultSite) install(e edition) {
	s.sh(".", fmt.Sprintf(`rm -f '%[2]s'/*; ln '%[1]s'/* '%[2]s'`, e.bin, s.bin))
}

// writePages does what the brief of setup asks for.
const writePages = `for page in $(find discern -name '*.md'); do echo 'The shop sells notes, and keeps them in one file.' >"$page"; done`
