package hosts

import (
	"regexp"
	"strconv"
	"strings"
)

// guidanceSumLabel stands in the built-in text, before the checksum of the guidance that follows it.
// By that a later run tells an edit from guidance whose source has changed since.
const guidanceSumLabel = "discern:guidance-sum "

func guidanceSum(guidance string) string {
	return "<!-- " + guidanceSumLabel + sumOf(guidance) + " -->"
}

// isBlockEdited reports whether the block may hold text that the tools did not
// write. guidance is what its sources say now.
func isBlockEdited(guidance string) func(source string) bool {
	return func(source string) bool {
		found, _ := findBlock(source)
		switch {
		case found == nil:
			return false
		case originBySum(found.builtIn) != written:
			return true
		case strings.Contains(found.builtIn, guidanceSum(found.guidance)):
			return false
		}
		return !hasEveryLine(guidance, found.guidance)
	}
}

func isImportEdited(line string) func(source string) bool {
	return func(source string) bool { return originOfImport(line)(source) != written }
}

func isProfileEdited(source string) bool { return originBySum(source) != written }

// hasEveryLine passes over blank lines and checksums.
func hasEveryLine(text, of string) bool {
	known := map[string]bool{"": true}
	for line := range strings.Lines(text) {
		known[strings.TrimSpace(line)] = true
	}
	isSum := regexp.MustCompile(`^(<!--|#) discern:(guidance-)?sum \w+( -->)?$`).MatchString
	for line := range strings.Lines(of) {
		line = strings.TrimSpace(line)
		if !known[line] && !isSum(line) {
			return false
		}
	}
	return true
}

// rescue returns a copy of the file under a free name, if the change would
// erase what someone wrote inside generated text. Otherwise it returns nil.
func (t target) rescue(root string, change Change) (*Change, error) {
	before := strings.TrimPrefix(change.Content, bom)
	if t.isEdited == nil || !t.isEdited(before) {
		return nil, nil
	}
	if hasEveryLine(strings.TrimPrefix(change.New, bom), before) {
		return nil, nil
	}
	name := t.name + ".edited"
	for n := 2; ; n++ {
		file, err := Open(root, name)
		if err != nil {
			return nil, err
		}
		if !file.Exists || file.Content == change.Content {
			file.Mode = change.Mode
			return &Change{File: file, New: change.Content, CopyOf: t.name}, nil
		}
		name = t.name + ".edited-" + strconv.Itoa(n)
	}
}

// RescueHints tell of the copies among changes.
func RescueHints(changes []Change) (hints []string) {
	for _, change := range changes {
		if change.CopyOf != "" {
			hints = append(hints, "Someone has edited the generated text of "+change.CopyOf+", so the file is saved as "+
				change.Name+". Move what you want to keep to your own text or the guidance, then delete the copy.")
		}
	}
	return hints
}
