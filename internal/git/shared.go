package git

import (
	"context"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// ShareState gives discern's state the modes that core.sharedRepository gives
// Git's own files. A write that this fails to allow is reported by its probe.
func (r *Repo) ShareState(ctx context.Context) {
	if shared := r.sharing(ctx); shared.bits != 0 {
		_ = r.Admin.Share(shared.adjust)
	}
}

// ShareFolder does the same for one folder that all the repository's users write in.
func (r *Repo) ShareFolder(ctx context.Context, dir string) {
	if info, err := os.Stat(dir); err == nil && r.sharing(ctx).bits != 0 {
		_ = os.Chmod(dir, r.sharing(ctx).adjust(info.Mode()))
	}
}

func (r *Repo) sharing(ctx context.Context) sharing {
	settings, _ := r.Settings(ctx)
	return parseSharing(settings.Get("core.sharedrepository"))
}

// sharing is a value of core.sharedRepository. The zero value leaves modes to the umask.
type sharing struct {
	bits fs.FileMode
	// isExact says that the bits replace the umask's, where they otherwise add to them.
	isExact bool
}

func parseSharing(value string) sharing {
	number, err := strconv.ParseUint(value, 8, 32)
	switch word := strings.ToLower(value); {
	case word == "group", word == "true", word == "yes", word == "on", number == 1:
		return sharing{bits: 0o660}
	case word == "all", word == "world", word == "everybody", number == 2:
		return sharing{bits: 0o664}
	case err == nil && number&0o600 == 0o600:
		return sharing{bits: fs.FileMode(number & 0o666), isExact: true}
	}
	return sharing{}
}

// adjust returns the mode that Git would give a file or folder of this mode.
func (s sharing) adjust(mode fs.FileMode) fs.FileMode {
	bits := s.bits
	if mode&0o200 == 0 {
		bits &^= 0o222
	}
	if mode&0o100 != 0 {
		bits |= bits & 0o444 >> 2
	}
	if s.isExact {
		mode &^= fs.ModePerm
	}
	if mode |= bits; mode.IsDir() && mode&0o060 != 0 {
		mode |= fs.ModeSetgid
	}
	return mode
}
