package git

import (
	"context"
	"slices"
	"strings"
)

// LineEnds is what `git ls-files --eol` says of a file.
type LineEnds struct {
	Path string
	// InIndex and OnDisk are "lf", "crlf", "mixed", "none" or "-text". InIndex is empty for an untracked file.
	InIndex, OnDisk string
	// Attribute is like "text=auto eol=crlf".
	Attribute string
}

// LineEnds describes files that Git does not ignore. For very many, it describes all.
func (r *Repo) LineEnds(ctx context.Context, paths []string) (ends []LineEnds, err error) {
	const mostNamed = 500
	args := []string{"--literal-pathspecs", "ls-files", "-z", "--eol", "--cached", "--others", "--exclude-standard", "--"}
	if len(paths) <= mostNamed {
		args = append(args, paths...)
	}
	records, err := r.readRecords(ctx, args...)
	for _, record := range records {
		info, path, _ := strings.Cut(record, "\t")
		info, attribute, _ := strings.Cut(info, "attr/")
		inIndex, onDisk, _ := strings.Cut(strings.TrimPrefix(info, "i/"), "w/")
		inIndex, onDisk = strings.TrimSpace(inIndex), strings.TrimSpace(onDisk)
		ends = append(ends, LineEnds{path, inIndex, onDisk, strings.TrimSpace(attribute)})
	}
	return ends, err
}

// IsText reports whether the file has line ends that Git may convert.
func (e LineEnds) IsText() bool {
	return e.Attribute != "-text" && slices.Contains([]string{"lf", "crlf", "mixed"}, e.OnDisk)
}

// IsCheckedOutAsCRLF reports whether a checkout puts a carriage return before each line feed.
func (e LineEnds) IsCheckedOutAsCRLF(settings Settings) bool {
	isAutomatic := e.Attribute == "" || strings.HasPrefix(e.Attribute, "text=auto")
	switch {
	case isAutomatic && e.InIndex == "mixed":
		return false // Git leaves such a file as it is.
	case strings.Contains(e.Attribute, "eol="):
		return strings.HasSuffix(e.Attribute, "eol=crlf")
	case settings.Get("core.autocrlf") == "input":
		return false
	case settings.IsTrue("core.autocrlf"):
		return true
	}
	return e.Attribute != "" && settings.Get("core.eol") == "crlf"
}
