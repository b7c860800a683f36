// Package identity gives each worktree names and a port of its own.
package identity

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/state/locks"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// Ports lie below those that kernels hand out, and above the usual servers'.
const (
	firstPort = 20000
	portCount = 10000
)

// An Identity is stable for a worktree's life.
type Identity struct {
	ID   string `json:"id"`
	Port int    `json:"port"`
	Slug string `json:"slug"`
	// Token is random, so that no other clone or later worktree shares a handle.
	Token string `json:"token"`
}

// Read returns the identity that a worktree has been given.
func Read(admin adminstate.Dirs) (Identity, bool) {
	identity, err := record.Read[Identity](admin.Path(adminstate.Identity))
	return identity, err == nil
}

// Ensure returns the worktree's identity, giving it one first if need be. If
// that cannot be stored, it returns Provisional with the error.
func Ensure(ctx context.Context, repo *git.Repo, own *locks.Locks, slug string) (Identity, error) {
	if identity, found := Read(repo.Admin); found {
		return identity, nil
	}
	held, err := own.Take(ctx, locks.Request{Admin: repo.Admin, Entry: adminstate.WorktreesLock, Dir: repo.Root})
	if err != nil {
		return Provisional(repo, slug), err
	}
	defer held.Release()
	if identity, found := Read(repo.Admin); found {
		return identity, nil
	}
	identity := choose(repo, slug, rand.Uint64())
	if err := record.Write(repo.Admin.Path(adminstate.Identity), identity); err != nil {
		return Provisional(repo, slug), err
	}
	return identity, nil
}

// Provisional stands in where nothing can be stored. It depends on the path
// alone, so it too is the same from run to run.
func Provisional(repo *git.Repo, slug string) Identity {
	digest := sha256.Sum256([]byte(repo.Admin.Worktree))
	return choose(repo, slug, binary.BigEndian.Uint64(digest[:]))
}

func choose(repo *git.Repo, slug string, seed uint64) Identity {
	takenPorts, takenIDs := map[int]bool{}, map[string]bool{}
	for _, admin := range repo.AllAdminDirs() {
		if sibling, found := Read(admin); found {
			takenPorts[sibling.Port], takenIDs[sibling.ID] = true, true
		}
	}
	name := text.Label(filepath.Base(repo.Root), "worktree")
	identity := Identity{ID: name, Slug: slug, Token: fmt.Sprintf("%08x", seed>>32), Port: firstPort + int(seed%portCount)}
	for n := 2; takenIDs[identity.ID]; n++ {
		identity.ID = name + "-" + strconv.Itoa(n)
	}
	for tried := 0; takenPorts[identity.Port] && tried < portCount; tried++ {
		identity.Port = firstPort + (identity.Port+1)%portCount
	}
	return identity
}

// handle is a DNS label that starts with a letter and ends with the token.
func (i Identity) handle(extra ...string) string {
	const longest = 63
	suffix := "-" + strings.Join(append(extra, i.Token), "-")
	name := i.Slug + "-" + i.ID
	if name[0] < 'a' {
		name = "w" + name
	}
	return strings.TrimSuffix(name[:min(len(name), longest-len(suffix))], "-") + suffix
}

// DB is a plain SQL name.
func (i Identity) DB() string { return strings.ReplaceAll(i.handle(), "-", "_") }

// Site is a DNS label.
func (i Identity) Site() string { return i.handle() }

// Resource is the handle of one of the worktree's resources.
func (i Identity) Resource(name string) string { return i.handle(text.Label(name, "resource")) }

// AllVariables is Variables, then Configured.
func (i Identity) AllVariables(p *project.Project) []string {
	return append(i.Variables(), i.Configured(p)...)
}

// Configured returns [worktree.env], expanded, as NAME=value. A main checkout gets none.
func (i Identity) Configured(p *project.Project) (variables []string) {
	if !p.Repo.IsLinked() {
		return nil
	}
	tokens := Tokens{Identity: i, Dir: p.Repo.Root}
	for _, variable := range p.Config.Worktree.Env {
		variables = append(variables, variable.Name+"="+tokens.InValue(variable.Value))
	}
	return variables
}

// Variables are what every command in the worktree gets, as NAME=value.
func (i Identity) Variables() []string {
	return []string{"DISCERN_WORKTREE_ID=" + i.ID, "DISCERN_WORKTREE_PORT=" + strconv.Itoa(i.Port), "DISCERN_WORKTREE_DB=" + i.DB()}
}
