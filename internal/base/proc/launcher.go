package proc

import (
	"os"
	"slices"
)

// LauncherFile is the descriptor at which a Launcher finds its File.
const LauncherFile = 4

// A Launcher is a program that prepares its own process, and then becomes the
// command in its further arguments.
type Launcher struct {
	Path string
	Args []string
	File *os.File
}

// Wrap returns c as the launcher starts it. c may inherit one file. A nil Launcher changes nothing.
func (l *Launcher) Wrap(c Command) Command {
	if l == nil {
		return c
	}
	inherited := []*os.File{nil, l.File}
	copy(inherited[:1], c.Inherit)
	c.Path, c.Args, c.Inherit = l.Path, slices.Concat(l.Args, []string{c.Path}, c.Args), inherited
	return c
}
