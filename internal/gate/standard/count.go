package standard

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

func countFiles(root string, files []snapshot.File, unit config.Unit) (float64, error) {
	if unit == config.Files {
		return float64(len(files)), nil
	}
	var count counter
	for _, file := range files {
		if file.Mode.IsFile() {
			if err := copyFile(&count, filepath.Join(root, file.Path)); err != nil {
				return 0, err
			}
			count.endFile()
		}
	}
	return float64(map[config.Unit]int{config.Lines: count.lines, config.Words: count.words, config.Bytes: count.bytes}[unit]), nil
}

// A counter is wc, but a last line counts even without its newline.
type counter struct {
	lines, words, bytes int
	inLine, inWord      bool
}

func (c *counter) Write(chunk []byte) (int, error) {
	for _, b := range chunk {
		if !c.inLine {
			c.lines++
		}
		if b > ' ' && !c.inWord {
			c.words++
		}
		c.inLine, c.inWord = b != '\n', b > ' '
	}
	c.bytes += len(chunk)
	return len(chunk), nil
}

func (c *counter) endFile() { c.inLine, c.inWord = false, false }

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, file)
	return errors.Join(err, file.Close())
}
