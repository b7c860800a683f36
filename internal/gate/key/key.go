// Package key names all that a job's verdict depends on. A key is the digest of
// labelled parts, so that a miss can be explained by the parts that differ.
package key

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
)

// version changes when the same parts come to mean something else.
const version = "2"

// A Key is the hexadecimal SHA-256 of a job's Parts.
type Key string

// Parts are digests by their labels. A part that has its default is left out.
type Parts map[string]string

// The labels of parts. Users see them when a part changes.
const (
	PartDefinition  = "definition"
	PartTimeout     = "timeout"
	PartPlatform    = "platform"
	PartWorktreeEnv = "worktree.env"
	PartVariable    = "environment "
	PartEnvMode     = "gate.env_mode"
	PartToolchain   = "toolchain"
	PartProgram     = "program "
	PartLinks       = "link targets"
	PartSetup       = "setup commands"
	PartOldSetup    = "what the setup steps ran on"
	PartCommit      = "commit"
	PartStaged      = "what is staged"
	PartInputs      = "inputs"
	PartCounted     = "per"
	PartNeeds       = "needs"
)

// Key hashes the parts.
func (p Parts) Key() Key {
	var encoded fields
	encoded.text("version", version)
	for _, label := range slices.Sorted(maps.Keys(p)) {
		encoded.text(label, p[label])
	}
	sum := sha256.Sum256(encoded)
	return Key(hex.EncodeToString(sum[:]))
}

// Changed lists, sorted, the labels whose parts differ in later.
func (p Parts) Changed(later Parts) []string {
	var changed []string
	for label, value := range later {
		if p[label] != value {
			changed = append(changed, label)
		}
	}
	for label := range p {
		if _, kept := later[label]; !kept {
			changed = append(changed, label)
		}
	}
	slices.Sort(changed)
	return changed
}

// WithUnknownToolchain is for a job whose toolchain changed while it ran.
// Nobody knows which one it saw, so the result matches neither.
func (p Parts) WithUnknownToolchain() Parts {
	marked := maps.Clone(p)
	marked[PartToolchain] = "changed during the run"
	return marked
}

// AddNeeds adds the keys of the jobs that a job depends on, by their names. A
// long list shares one part, so that stored parts do not grow as jobs times jobs.
func (p Parts) AddNeeds(needs map[string]Key) {
	const mostNamed = 8
	named := p
	if len(needs) > mostNamed {
		named = make(Parts, len(needs))
	}
	for name, key := range needs {
		named[PartNeeds+" "+name] = string(key)
	}
	if len(needs) > mostNamed {
		p[PartNeeds] = string(named.Key())
	}
}
