package proc

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// marksVariable lists the marks of a process, which its descendants inherit.
const marksVariable = "DISCERN_PROCESS_MARKS"

// A Mark finds the descendants of a script again after they have left its session, as daemons do.
type Mark string

// NewMark returns a mark that no process has.
func NewMark() Mark { return Mark(rand.Text()) }

// MarkOf returns the same mark each time for a folder that exists.
func MarkOf(folder string) Mark {
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	sum := sha256.Sum256([]byte(folder))
	return Mark(hex.EncodeToString(sum[:16]))
}

func (e Env) withMarks(marks ...Mark) Env {
	if e == nil {
		e = os.Environ() // That is what a Command makes of none.
	}
	all := strings.Fields(e.Get(marksVariable))
	for _, mark := range marks {
		if mark != "" {
			all = append(all, string(mark))
		}
	}
	return e.With(marksVariable + "=" + strings.Join(all, " "))
}

// isIn looks through an environment whose variables each end in NUL.
func (m Mark) isIn(environment []byte) bool {
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		if marks, ok := bytes.CutPrefix(variable, []byte(marksVariable+"=")); ok {
			return slices.Contains(strings.Fields(string(marks)), string(m))
		}
	}
	return false
}

// A process is one that has not ended.
type process struct {
	parent, session int
	hasTerminal     bool
}

// A table has the system's processes by their ids.
type table map[int]process

func readTable() table {
	all := table{}
	for _, id := range allProcesses(nil) {
		if p, isAlive := describe(id); isAlive {
			all[id] = p
		}
	}
	return all
}

// lineage lists a process and its ancestors.
func (t table) lineage(id int) (ids []int) {
	// The table is not read in one instant, so an id that was used again could make a circle.
	for id > 1 && !slices.Contains(ids, id) {
		ids = append(ids, id)
		id = t[id].parent
	}
	return ids
}

// sessionsFrom lists the sessions of the processes that isRoot picks, and of all their descendants. It leaves out
// those of the spared processes and of their ancestors.
func (t table) sessionsFrom(isRoot func(id int) bool, spared []int) []int {
	isSpared, roots := map[int]bool{0: true, 1: true}, map[int]bool{}
	for _, id := range spared {
		for _, ancestor := range t.lineage(id) {
			isSpared[t[ancestor].session] = true
		}
	}
	for id, p := range t {
		roots[id] = !isSpared[p.session] && isRoot(id)
	}
	var sessions []int
	for id, p := range t {
		if !isSpared[p.session] && slices.ContainsFunc(t.lineage(id), func(id int) bool { return roots[id] }) {
			sessions = append(sessions, p.session)
		}
	}
	return sessions
}

// A family is all that descends from one script.
type family struct {
	session int
	// mark may be empty.
	mark Mark
}

// endFamilies ends scripts that were cut short, with the daemons that they can no longer stop.
func endFamilies(families ...family) {
	all := readTable()
	sessions := all.sessionsFrom(func(id int) bool {
		return slices.ContainsFunc(families, func(f family) bool { return all[id].session == f.session || f.mark.isOn(id) })
	}, []int{os.Getpid()})
	for _, f := range families {
		sessions = append(sessions, f.session)
	}
	EndSessions(sessions...)
}

// EndServers ends what scripts with this Owner have left running. It spares a process that has a terminal, and its
// ancestors: an editor or a tmux that such a script started may hold someone's work by now.
func EndServers(owner Mark) {
	all, spared := readTable(), []int{os.Getpid()}
	for id, p := range all {
		if p.hasTerminal {
			spared = append(spared, id)
		}
	}
	if sessions := all.sessionsFrom(owner.isOn, spared); sessions != nil {
		EndSessions(sessions...)
	}
}

func (m Mark) isOn(id int) bool {
	if m == "" {
		return false
	}
	return m.isIn(environmentOf(id)) || m.isHeldBy(id)
}
