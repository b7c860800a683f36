package githooks

import (
	"fmt"
	"regexp"
	"strings"
)

// Git writes the list of refs to a pre-push hook's stdin once. Whichever command
// reads it leaves nothing for the next, which then sees a push of nothing.

// sharingRefs is the lines for someone else's pre-push script. They give the
// list to the gate, and then put it back on stdin.
func sharingRefs(hook Hook, withLFS bool) string {
	lines := []string{"discern_refs=$(cat) || exit", hook.inShell + " || exit"}
	if withLFS {
		lines = append(lines, `printf '%s\n' "$discern_refs" | git lfs pre-push "$@" || exit`)
	}
	return strings.Join(append(lines, `[ -z "$discern_refs" ] || exec <<REFS`, "$discern_refs", "REFS"), "\n")
}

// A Starvation is a command of a pre-push script that gets no list of refs.
type Starvation struct {
	File string
	// Line is that of the starved command, and By that of the one which has read the list.
	Line, By int
	// OfGate says that the starved command is the suite's.
	OfGate bool

	hook Hook
}

func (s *Starvation) String() string {
	who := fmt.Sprintf("line %d", s.Line)
	if s.OfGate {
		who = "git discern"
	}
	return fmt.Sprintf("line %d of %s reads Git's list of refs, and leaves none for %s", s.By, s.File, who)
}

// Fix says how to mend it.
func (s *Starvation) Fix() string {
	return "Put these lines above the script's first command, in place of those that run git discern:\n" + sharingRefs(s.hook, false)
}

// Push returns the slot of the pre-push hook.
func (s *Inventory) Push() Slot { return s.Named([]string{prePush})[0] }

// Starvation looks for one in a script that runs the gate. It knows the gate,
// Git LFS, `while read` and `$(cat)` as readers, and does not follow other scripts.
func (s Slot) Starvation() *Starvation {
	if s.State != Chained || !s.owner.isScript() {
		return nil
	}
	starved := findStarvation(readScript(s.owner.file))
	if starved != nil {
		starved.File, starved.hook = s.owner.file, s.Hook
	}
	return starved
}

func findStarvation(script string) (first *Starvation) {
	const gate = `\bgit[ -]discern[ -]done\b.*--pre-push|discern_refs=\$\(cat\)`
	var (
		isGate     = regexp.MustCompile(gate)
		reader     = regexp.MustCompile(`^[^#]*?(` + gate + `|` + lfsUpload + `|\bwhile\b.*\bread\b|\$\(cat( -)?\))`)
		piped      = regexp.MustCompile(`(^|[^|])\|([^|]|$)`)
		endsInPipe = regexp.MustCompile(`[^|]\|[\s\\]*$`)
		refill     = regexp.MustCompile(`^[^#]*\bexec 0?<`)
		lines      = strings.Split(script, "\n")
		drainedBy  = 0
	)
	for i, line := range lines {
		match := reader.FindStringSubmatchIndex(line)
		switch {
		case refill.MatchString(line):
			drainedBy = 0
		case match == nil, piped.MatchString(line[:match[2]]), i > 0 && endsInPipe.MatchString(lines[i-1]), isRedirected(lines[i:]):
		case drainedBy == 0:
			drainedBy = i + 1
		case isGate.MatchString(line):
			return &Starvation{Line: i + 1, By: drainedBy, OfGate: true}
		case first == nil:
			first = &Starvation{Line: i + 1, By: drainedBy}
		}
	}
	return first
}

// isRedirected reports whether the command that begins the lines has an input of
// its own. A loop's stands after its `done`.
func isRedirected(lines []string) bool {
	command := strings.TrimLeft(lines[0], " \t")
	if strings.HasPrefix(command, "while") && !strings.Contains(command, "done") {
		indent := strings.TrimSuffix(lines[0], command)
		for _, line := range lines[1:] {
			if strings.HasPrefix(line, indent+"done") {
				return strings.Contains(command+line, "<")
			}
		}
	}
	return strings.Contains(command, "<")
}
