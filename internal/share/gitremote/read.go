package gitremote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/share/claim"
)

// earlierBytes is how much is parsed, of all refs together, beyond each one's latest record on each topic.
const earlierBytes = 8 << 20

// A candidate is a record that may be on a topic.
type candidate struct {
	ref     string
	encoded []byte
	// lasts says that its ref will keep it for a good while.
	lasts bool
}

// Read returns the records on the topics. With an error, it returns those that it could read.
func (r *Remote) Read(ctx context.Context, topics []claim.Topic) ([]*claim.Record, error) {
	if err := r.fetch(ctx); err != nil {
		return nil, err
	}
	var candidates []candidate
	var problem error
	wanted, room := subjectsOf(topics), earlierBytes/max(len(r.refs), 1)
	err := r.eachFile(ctx, r.refs, func(ref git.Ref, file []byte) {
		if !claim.HasEnd(file) {
			problem = cmp.Or[error](problem, claim.Unusable(ref.Name+" is damaged, or holds too many records"))
		}
		candidates = append(candidates, wanted.pick(ref, file, room)...)
	})
	if err != nil {
		return nil, err
	}
	records, err := r.parse(ctx, candidates, topics)
	return records, cmp.Or(ctx.Err(), err, problem)
}

func (r *Remote) parse(ctx context.Context, candidates []candidate, topics []claim.Topic) ([]*claim.Record, error) {
	isWanted := make(map[claim.Topic]bool, len(topics))
	for _, topic := range topics {
		isWanted[topic] = true
	}
	records, problems := make([]*claim.Record, len(candidates)), make([]error, len(candidates))
	err := parallel.Each(len(candidates), runtime.NumCPU(), func(i int) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		record, err := claim.Parse(candidates[i].encoded)
		if err != nil {
			problems[i] = fmt.Errorf("in %s, %w", candidates[i].ref, err)
		} else if slices.ContainsFunc(record.Topics(), func(topic claim.Topic) bool { return isWanted[topic] }) {
			records[i] = record
		}
		return nil
	})
	r.lasts = map[*claim.Record]bool{}
	for i, record := range records {
		r.lasts[record] = candidates[i].lasts
	}
	records = slices.DeleteFunc(records, func(record *claim.Record) bool { return record == nil })
	return records, cmp.Or(err, cmp.Or(problems...))
}

// Lasting leaves out the records that their refs will soon drop, so that a push does not rely on them.
func (r *Remote) Lasting(records []*claim.Record) []*claim.Record {
	return slices.DeleteFunc(records, func(record *claim.Record) bool { return !r.lasts[record] })
}

// subjects tell which records are worth parsing, which is most of what a large team's records cost.
// A record on a topic has the topic's subject, such as a key or a job's name, as a string of its JSON.
type subjects map[string]bool

func subjectsOf(topics []claim.Topic) subjects {
	all := subjects{}
	for _, topic := range topics {
		_, subject, _ := strings.Cut(string(topic), " ")
		// Of a subject that JSON may spell in several ways, nothing is known. Then every record is parsed.
		if encoded, _ := json.Marshal(subject); string(encoded) != `"`+subject+`"` {
			return nil
		}
		all[subject] = true
	}
	return all
}

// pick copies the latest records of a file that name a subject: back to the latest on each, or as far as there is room.
// It leaves no gap, since a later record may take back what an earlier one says.
func (all subjects) pick(ref git.Ref, file []byte, room int) (picked []candidate) {
	seen, fromEnd, enough := subjects{}, 0, 0
	for _, encoded := range slices.Backward(slices.Collect(claim.Split(file))) {
		fromEnd += len(encoded)
		known := len(seen)
		if !all.noteNamed(encoded, seen) {
			continue
		}
		picked = append(picked, candidate{ref: ref.Name, encoded: encoded, lasts: fromEnd <= keptBytes/2})
		room -= len(encoded)
		if room >= 0 || len(seen) > known {
			enough = len(picked)
		}
		if hasSeenAll := all != nil && len(seen) == len(all); hasSeenAll && room < 0 {
			break
		}
	}
	if all != nil {
		picked = picked[:enough]
	}
	for i := range picked {
		picked[i].encoded = bytes.Clone(picked[i].encoded)
	}
	return picked
}

// noteNamed adds to seen the subjects that a record names, and reports whether it may name any.
func (all subjects) noteNamed(encoded []byte, seen subjects) (namesAny bool) {
	for piece := range bytes.SplitSeq(encoded, []byte(`"`)) {
		if all[string(piece)] {
			seen[string(piece)], namesAny = true, true
		}
	}
	return namesAny || all == nil
}
