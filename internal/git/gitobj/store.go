package gitobj

import (
	"bufio"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/git-discern/git-discern/internal/base/smallfile"
)

// maxIndexBytes is where loading the pack indexes starts to cost more than Git.
const maxIndexBytes = 256 << 10

// errAskGit is for what only Git can read.
var errAskGit = errors.New("not read in process")

type pack struct {
	name  string
	index *idxfile.MemoryIndex
}

// A named object is what a Reader has been asked for.
type named struct {
	kind plumbing.ObjectType
	id   plumbing.Hash
}

// readWhole keeps the small commits and trees, since each path that is looked up begins with the same ones.
func (r *Reader) readWhole(kind plumbing.ObjectType, id plumbing.Hash) ([]byte, error) {
	const small = 16 << 10
	if known, isKnown := r.known.Load(named{kind, id}); isKnown {
		content, _ := known.([]byte)
		return content, nil
	}
	content, err := r.read(kind, id, math.MaxInt64)
	if err == nil && len(content) <= small {
		r.known.Store(named{kind, id}, content)
	}
	return content, err
}

// read returns at most the first bytes of an object.
func (r *Reader) read(kind plumbing.ObjectType, id plumbing.Hash, most int64) ([]byte, error) {
	if r.onlyGit {
		return nil, errAskGit
	}
	name := id.String()
	if file, err := os.Open(filepath.Join(r.repo.Admin.Common, "objects", name[:2], name[2:])); err == nil {
		defer file.Close()
		return readLoose(file, kind, most)
	}
	packs, err := r.packs()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range packs {
		if has, _ := p.index.Contains(id); has {
			return r.readPacked(p, kind, id, most)
		}
	}
	return nil, errors.Join(errAskGit, err)
}

func readLoose(file io.Reader, kind plumbing.ObjectType, most int64) ([]byte, error) {
	object, err := objfile.NewReader(file)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	if found, _, err := object.Header(); err != nil || found != kind {
		return nil, errAskGit
	}
	return io.ReadAll(io.LimitReader(object, most))
}

func (r *Reader) readPacked(p pack, kind plumbing.ObjectType, id plumbing.Hash, most int64) ([]byte, error) {
	folder := osfs.New(r.packFolder())
	file, err := folder.Open(p.name + ".pack")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	object, err := packfile.NewPackfile(p.index, folder, file, smallfile.MaxBytes).Get(id)
	if err != nil || object.Type() != kind {
		return nil, errAskGit
	}
	content, err := object.Reader()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, most))
}

func (r *Reader) packFolder() string { return filepath.Join(r.repo.Admin.Common, "objects", "pack") }

// readIndexes returns no pack where the indexes are too large.
func (r *Reader) readIndexes() (packs []pack, err error) {
	entries, _ := os.ReadDir(r.packFolder())
	var total int64
	for _, entry := range entries {
		if name, isIndex := strings.CutSuffix(entry.Name(), ".idx"); isIndex {
			if info, err := entry.Info(); err == nil {
				total, packs = total+info.Size(), append(packs, pack{name, idxfile.NewMemoryIndex()})
			}
		}
	}
	if total > maxIndexBytes {
		return nil, nil
	}
	for _, p := range packs {
		file, err := os.Open(filepath.Join(r.packFolder(), p.name+".idx"))
		if err != nil {
			return nil, err
		}
		// The decoder reads four bytes at a time.
		if err := errors.Join(idxfile.NewDecoder(bufio.NewReader(file)).Decode(p.index), file.Close()); err != nil {
			return nil, err
		}
	}
	return packs, nil
}
