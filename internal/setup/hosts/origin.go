package hosts

import (
	"crypto/sha256"
	"fmt"
	"math"
	"regexp"
	"strings"
)

// An origin says who made an entry of a host file what it is. Setup and refresh
// take out only what is written, and uninstall also what is edited.
type origin int

const (
	written origin = iota
	// edited was written by the tools, and changed by someone since.
	edited
	// handWritten does the same as the tools' entry, but they did not write it.
	handWritten
)

const sumLabel = "discern:sum "

// withSum ends generated text with its checksum, in a comment that format spells.
// By it a later run knows an edit, whatever has become of the text's sources.
func withSum(generated, format string) string {
	return generated + fmt.Sprintf(format, sumLabel+sumOf(generated))
}

func sumOf(generated string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(strings.TrimPrefix(generated, bom)), " ")))
	return fmt.Sprintf("%x", sum[:4])
}

// originBySum takes text with no checksum for an earlier release's.
func originBySum(source string) origin {
	line := regexp.MustCompile(`(?m)^(?:<!--|#) `+sumLabel+`(\w+)(?: -->)?`).FindAllStringSubmatchIndex(source, -1)
	if line == nil {
		return written
	}
	last := line[len(line)-1]
	if sumOf(source[:last[0]]+source[last[1]:]) != source[last[2]:last[3]] {
		return edited
	}
	return written
}

// originOfJSON judges an entry by its keys. The tools always write a timeout, in whole units.
func originOfJSON(entry *jsonValue, keys int, unit float64) origin {
	switch timeout := entry.get("timeout"); {
	case entry == nil:
		return written
	case timeout == nil:
		return handWritten
	case len(entry.children) != keys || math.Mod(timeout.number(), unit) != 0:
		return edited
	}
	return written
}
