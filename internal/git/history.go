package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// plainLog is `git log` without the settings that would add to its output.
var plainLog = []string{"log", "-z", "--no-show-signature", "--no-notes", "--no-follow", "--no-color", "--encoding=UTF-8"}

// A LogEntry is one commit of a history.
type LogEntry struct {
	Commit  ID        `json:"commit"`
	Subject string    `json:"subject"`
	Author  string    `json:"author"`
	At      time.Time `json:"at"`
	Email   string    `json:"-"`
	Message string    `json:"-"`
	Tree    ID        `json:"-"`
	Parents []ID      `json:"-"`
}

// Describe returns the entries of the commits in their order, each once, in one process.
func (r *Repo) Describe(ctx context.Context, commits []ID) (entries []LogEntry, err error) {
	if len(commits) == 0 {
		return nil, nil
	}
	const fields, format = 8, "--format=%H%x00%T%x00%P%x00%ct%x00%an%x00%ae%x00%s%x00%B"
	args := slices.Concat(plainLog, []string{format, "--no-walk=unsorted", "--stdin", "--"})
	out, err := r.run(ctx, call{args: args, stdin: lineEach(commits)})
	for records := splitRecords(out); len(records) >= fields; records = records[fields:] {
		seconds, _ := strconv.ParseInt(records[3], 10, 64)
		entries = append(entries, LogEntry{
			Commit: ID(records[0]), Tree: ID(records[1]), Parents: idsIn(records[2]), At: time.Unix(seconds, 0).UTC(),
			Author: records[4], Email: records[5], Subject: records[6], Message: records[7],
		})
	}
	return entries, err
}

// AddTrailers adds lines such as "Key: value" to the trailers of a message, unless they are among them.
func (r *Repo) AddTrailers(ctx context.Context, message string, trailers []string) (string, error) {
	if len(trailers) == 0 {
		return message, nil
	}
	args := []string{"interpret-trailers", "--no-divider", "--where=end", "--if-exists=addIfDifferent", "--if-missing=add"}
	for _, trailer := range trailers {
		args = append(args, "--trailer", trailer)
	}
	return r.run(ctx, call{args: args, stdin: strings.NewReader(message)})
}

// Trailers returns the values of a trailer in the messages of a span.
func (r *Repo) Trailers(ctx context.Context, span Span, key string) ([]string, error) {
	selection := []string{"--format=%B", string(span.From + ".." + span.To), "--"}
	messages, err := r.readRecords(ctx, slices.Concat(plainLog, selection)...)
	return TrailerValues(strings.Join(messages, "\n"), key), err
}

// TrailerValues finds a trailer at the start of any line. Git looks only in the last
// paragraph, but a squash joins the messages of many commits.
func TrailerValues(message, key string) (values []string) {
	for line := range strings.Lines(message) {
		name, value, _ := strings.Cut(line, ":")
		if value = strings.TrimSpace(value); strings.EqualFold(name, key) && value != "" {
			values = append(values, value)
		}
	}
	return values
}

func idsIn(out string) (ids []ID) {
	for field := range strings.FieldsSeq(out) {
		ids = append(ids, ID(field))
	}
	return ids
}

func asArgs(ids []ID) []string {
	args := make([]string, len(ids))
	for i, id := range ids {
		args[i] = string(id)
	}
	return args
}
