// Package blobs stores the files that jobs make, by content, for every worktree
// of a repository. What comes in is hashed, what goes out is checked, and a bad
// entry is removed. So any number of runs may add, read and trim at once.
package blobs

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// The store's folders.
const (
	blobsDir     = "blobs"
	manifestsDir = "manifests"
	incomingDir  = "incoming"
)

// ErrTooLarge says that one manifest's files would not fit in an empty store.
var ErrTooLarge = errors.New("they are larger than gate.store_limit")

// ErrMissing says that the store lacks a blob.
var ErrMissing = errors.New("it is not in the store")

// A Store is the folder of blobs and manifests in the common directory.
type Store struct {
	dir string
	// limit is in bytes.
	limit int64
	// workers is how many blobs Add takes at once.
	workers int
}

// Open reads nothing yet.
func Open(admin adminstate.Dirs, limit int64) Store {
	return Store{admin.Path(adminstate.StoredOutputs), limit, max(4, parallel.CoreCount())}
}

// WithWorkers is for a Source that mostly waits, as one on the network does.
func (s Store) WithWorkers(count int) Store {
	s.workers = count
	return s
}

func (s Store) path(folder string, d Digest) string { return s.dir + "/" + folder + "/" + string(d) }

// Manifest reads a manifest. Its blobs may be gone: see Missing.
func (s Store) Manifest(d Digest) (Manifest, error) {
	encoded, err := s.EncodedManifest(d)
	if err != nil {
		return Manifest{}, err
	}
	return DecodeManifest(encoded)
}

// EncodedManifest returns the bytes of which d is the digest.
func (s Store) EncodedManifest(d Digest) ([]byte, error) {
	file, err := s.open(manifestsDir, d)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	encoded, err := io.ReadAll(io.LimitReader(file, MaxManifestBytes))
	if err == nil && DigestOf(encoded) != d {
		return nil, ErrDamaged
	}
	return encoded, err
}

// Blob opens a blob, whose bytes the caller must hold to d.
func (s Store) Blob(d Digest) (*os.File, error) { return s.open(blobsDir, d) }

func (s Store) open(folder string, d Digest) (*os.File, error) {
	if !d.IsValid() {
		return nil, fs.ErrNotExist
	}
	return OpenFile(s.path(folder, d))
}

// Missing returns one of the files for each blob that the store lacks.
func (s Store) Missing(files []File) (missing []File) {
	dir, _ := os.Open(filepath.Join(s.dir, blobsDir)) // Fd and Close take nil, which holds no blob.
	defer dir.Close()
	seen := map[Digest]bool{"": true}
	for _, file := range files {
		if seen[file.Digest] {
			continue
		}
		seen[file.Digest] = true
		if blob := digests.LstatAt(int(dir.Fd()), string(file.Digest)); !blob.IsFile() || blob.Size != file.Size {
			missing = append(missing, file)
		}
	}
	return missing
}

// Touch makes a manifest the last to be trimmed.
func (s Store) Touch(d Digest) {
	if d.IsValid() {
		_ = os.Chtimes(s.path(manifestsDir, d), time.Time{}, time.Now())
	}
}

// A Source opens the bytes of a file. It is called from several goroutines.
type Source func(File) (io.ReadCloser, error)

// Add stores an encoded manifest, and takes from source each blob that the store
// lacks. It trims the store first, if they would not fit.
func (s Store) Add(ctx context.Context, encoded []byte, source Source) error {
	manifest, err := DecodeManifest(encoded)
	if err != nil {
		return err
	}
	if onDisk(int64(len(encoded)))+(blobSet{}).add(manifest.Files) > s.limit {
		return ErrTooLarge
	}
	for _, folder := range []string{blobsDir, manifestsDir, incomingDir} {
		if err := adminstate.MakeFolder(filepath.Join(s.dir, folder)); err != nil {
			return err
		}
	}
	incoming, err := os.Open(filepath.Join(s.dir, incomingDir))
	if err != nil {
		return err
	}
	defer incoming.Close()
	missing, err := s.reserve(ctx, incoming, encoded, manifest)
	if err != nil {
		return err
	}
	defer s.removeOrphans(ctx, DigestOf(encoded))
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	_ = parallel.Each(len(missing), s.workers, func(i int) error {
		if ctx.Err() == nil {
			if err := s.addBlob(incoming, missing[i], source); err != nil {
				stop(err)
			}
		}
		return nil
	})
	return context.Cause(ctx)
}

func (s Store) addBlob(incoming *os.File, file File, source Source) error {
	from, err := source(file)
	if err != nil {
		return err
	}
	defer from.Close()
	return s.write(incoming, blobsDir, file, from)
}

func (s Store) addManifest(incoming *os.File, encoded []byte) error {
	d := DigestOf(encoded)
	if _, err := s.EncodedManifest(d); err != nil {
		if err := s.write(incoming, manifestsDir, File{Digest: d, Size: int64(len(encoded))}, bytes.NewReader(encoded)); err != nil {
			return err
		}
	}
	// The clock that dates a new file is too coarse to order two of them.
	s.Touch(d)
	return nil
}

// write does not wait for the disk: what a power cut spoils fails its digest.
func (s Store) write(incoming *os.File, folder string, file File, from io.Reader) error {
	name := rand.Text()
	// Whatever comes in is held to its digest, since a CRC stands up only to accidents.
	isPrivate := file.IsPrivate()
	if file.Executable, file.CRC, file.Mode = false, 0, 0; isPrivate {
		file.Mode = 0o600
	}
	if err := copyChecked(incoming, name, file, from); err != nil {
		return err
	}
	aside := filepath.Join(incoming.Name(), name)
	if !isPrivate {
		adminstate.SetFileMode(aside)
	}
	err := os.Rename(aside, s.path(folder, file.Digest))
	if err != nil {
		_ = os.Remove(aside)
	}
	return err
}

// CopyTo makes a stored file as name, which must not exist, in dir. It leaves
// nothing if it fails, and removes a blob that proves damaged.
func (s Store) CopyTo(dir *os.File, name string, file File) error {
	if !file.Digest.IsValid() {
		return ErrMissing
	}
	path := s.path(blobsDir, file.Digest)
	blob, err := openToRead(path)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrMissing
	} else if err != nil {
		return err
	}
	defer blob.Close()
	if err = copyChecked(dir, name, file, &stored{descriptor: blob, left: file.Size}); errors.Is(err, ErrDamaged) {
		_ = os.Remove(path)
	}
	return err
}
