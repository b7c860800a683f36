package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
)

// A Span is the work between two commits. The functions here take many, since
// one process for all is several times faster than one for each.
type Span struct{ From, To ID }

// diffEach has Git print each span's last commit, and then its changes.
func diffEach(spans []Span, options ...string) call {
	var lines strings.Builder
	for _, span := range spans {
		fmt.Fprintln(&lines, span.To, span.From)
	}
	always := []string{"-c", "core.quotePath=true", "diff-tree", "--stdin", "--always", "-r", "--ignore-submodules=none"}
	return call{args: slices.Concat(always, options), stdin: strings.NewReader(lines.String())}
}

// A FileStatus is what became of a file.
type FileStatus string

// The statuses.
const (
	Added    FileStatus = "added"
	Modified FileStatus = "modified"
	Deleted  FileStatus = "deleted"
	Renamed  FileStatus = "renamed"
)

// A FileChange is a file that a span changes, and by how many lines.
type FileChange struct {
	Path   string     `json:"path"`
	Status FileStatus `json:"status"`
	// From is a renamed file's old path.
	From    string `json:"from,omitempty"`
	Added   int    `json:"lines_added"`
	Removed int    `json:"lines_removed"`
	Binary  bool   `json:"binary,omitempty"`
}

// PathsOf returns the files' paths, sorted, with both of a rename.
func PathsOf(files []FileChange) (paths []string) {
	for _, file := range files {
		if paths = append(paths, file.Path); file.From != "" {
			paths = append(paths, file.From)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// FileChanges lists the files of each span.
func (r *Repo) FileChanges(ctx context.Context, spans []Span) ([][]FileChange, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	out, err := r.run(ctx, diffEach(spans, "-z", "--raw", "--numstat", "--find-renames"))
	if err != nil {
		return nil, err
	}
	changes, ok := parseFileChanges(splitRecords(out))
	if !ok || len(changes) != len(spans) {
		return nil, fmt.Errorf("unexpected output of git diff-tree: %.200q", out)
	}
	return changes, nil
}

// parseFileChanges reads, for each span, a commit, the files' statuses, and
// then their counts in the same order.
func parseFileChanges(records []string) (spans [][]FileChange, ok bool) {
	statuses := map[byte]FileStatus{'A': Added, 'D': Deleted, 'R': Renamed}
	counted := 0
	for len(records) > 0 {
		head, last, used := records[0], len(spans)-1, 1
		switch {
		case IsID(head):
			spans, counted = append(spans, nil), 0
		case last >= 0 && strings.HasPrefix(head, ":") && !strings.HasSuffix(head, " "):
			file := FileChange{Status: cmp.Or(statuses[head[strings.LastIndexByte(head, ' ')+1]], Modified)}
			if used = 2; file.Status == Renamed {
				used = 3
			}
			if len(records) < used {
				return nil, false
			}
			if file.Path = records[used-1]; file.Status == Renamed {
				file.From = records[1]
			}
			spans[last] = append(spans[last], file)
		case last >= 0 && counted < len(spans[last]):
			file := &spans[last][counted]
			_, err := fmt.Sscanf(head, "%d\t%d", &file.Added, &file.Removed)
			if file.Binary, counted = err != nil, counted+1; file.Status == Renamed {
				used = 3
			}
		default:
			return nil, false
		}
		records = records[min(used, len(records)):]
	}
	return spans, true
}

// A ChangedLine is a line that a span adds or removes.
type ChangedLine struct {
	// Span is the span's position among those asked for.
	Span  int
	Path  string
	Added bool
	// Number counts in the new file for an added line, and otherwise in the old.
	Number int
	// Text is only lent, and is cut off after maxLineBytes.
	Text []byte
}

const (
	maxLineBytes = 1 << 20
	// maxPathspecs is where naming paths to Git costs more than it saves.
	maxPathspecs = 500
)

// pathspecs narrows a command to the paths, unless there are too many.
func pathspecs(paths []string) []string {
	if len(paths) > maxPathspecs {
		paths = nil
	}
	args := []string{"--"}
	for _, path := range paths {
		args = append(args, ":(top,literal)"+path)
	}
	return args
}

// EachChangedLine visits the lines that the spans change in paths, and perhaps
// in other files. No attribute can hide one, and memory stays bounded.
func (r *Repo) EachChangedLine(ctx context.Context, spans []Span, paths []string, visit func(ChangedLine)) error {
	patch, output := io.Pipe()
	c := diffEach(spans, slices.Concat([]string{"--patch", "--unified=0", "--text", "--no-renames"}, pathspecs(paths))...)
	c.stdout, c.env = output, []string{"GIT_DIFF_OPTS="}
	wait := parallel.Start(func() (string, error) {
		defer output.Close()
		return r.run(ctx, c)
	})
	readPatch(patch, visit)
	_, err := wait()
	return err
}

func readPatch(patch io.Reader, visit func(ChangedLine)) {
	reader := bufio.NewReaderSize(patch, maxLineBytes)
	at, inHunk := ChangedLine{Span: -1}, false
	var oldNumber, newNumber int
	for {
		line, err := reader.ReadSlice('\n')
		if len(line) == 0 {
			return
		}
		line = bytes.TrimSuffix(line, []byte("\n"))
		switch mark := string(line[:min(len(line), 1)]); {
		case inHunk && mark == "+":
			visit(ChangedLine{at.Span, at.Path, true, newNumber, bytes.TrimSuffix(line[1:], []byte("\r"))})
			newNumber++
		case inHunk && mark == "-":
			visit(ChangedLine{at.Span, at.Path, false, oldNumber, bytes.TrimSuffix(line[1:], []byte("\r"))})
			oldNumber++
		case mark == "+" || mark == "-":
			at.Path = cmp.Or(pathInHeader(string(line)), at.Path)
		case mark == "@":
			oldNumber, newNumber, inHunk = numberAfter(line, '-'), numberAfter(line, '+'), true
		case IsID(string(line)):
			at.Span, inHunk = at.Span+1, false
		case bytes.HasPrefix(line, []byte("diff ")):
			inHunk = false
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = reader.ReadSlice('\n')
		}
	}
}

// pathInHeader reads "--- a/PATH" or "+++ b/PATH". It is "" for /dev/null.
func pathInHeader(line string) string {
	_, name, _ := strings.Cut(strings.TrimSuffix(line, "\t"), " ")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	if side, path, _ := strings.Cut(name, "/"); side != "" {
		return path
	}
	return ""
}

func numberAfter(hunkHeader []byte, sign byte) (number int) {
	_, _ = fmt.Sscanf(string(hunkHeader[bytes.IndexByte(hunkHeader, sign)+1:]), "%d", &number)
	return number
}

// Patch returns a span's diff, or its first limit bytes.
func (r *Repo) Patch(ctx context.Context, span Span, limit int) (patch string, whole bool, err error) {
	kept := &headWriter{room: limit}
	_, err = r.run(ctx, call{stdout: kept, args: []string{
		"-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--find-renames", "--ignore-submodules=none",
		string(span.From), string(span.To), "--",
	}})
	return kept.head.String(), kept.room >= 0, err
}

// A headWriter keeps the start of what it is given.
type headWriter struct {
	head strings.Builder
	room int
}

func (w *headWriter) Write(chunk []byte) (int, error) {
	w.head.Write(chunk[:min(len(chunk), max(w.room, 0))])
	w.room -= len(chunk)
	return len(chunk), nil
}

// BlobsAt says which content each commit has at each path, through symlinks.
// A file that is not there has no entry. No path holds a newline.
func (r *Repo) BlobsAt(ctx context.Context, commits []ID, paths ...string) (map[ID]map[string]ID, error) {
	var questions strings.Builder
	for _, commit := range commits {
		for _, path := range paths {
			fmt.Fprintf(&questions, "%s:%s\n", commit, path)
		}
	}
	out, err := r.run(ctx, call{
		args:  []string{"cat-file", "--batch-check=%(objectname)", "--follow-symlinks", "--buffer"},
		stdin: strings.NewReader(questions.String()),
	})
	blobs := map[ID]map[string]ID{}
	for _, commit := range commits {
		blobs[commit] = map[string]ID{}
		for _, path := range paths {
			var answer string
			answer, out, _ = strings.Cut(out, "\n")
			// A link that leads nowhere is answered by a word, a size, and that much text.
			if size, err := strconv.Atoi(answer[strings.LastIndexByte(answer, ' ')+1:]); IsID(answer) {
				blobs[commit][path] = ID(answer)
			} else if err == nil {
				out = out[min(size+1, len(out)):]
			}
		}
	}
	return blobs, err
}
