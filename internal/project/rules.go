package project

import (
	"context"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// WrittenConfigAt returns as much of a commit's discern.toml as can be made
// out. Where there is none, nothing is detected: all has its default.
func (p *Project) WrittenConfigAt(ctx context.Context, commit git.ID) (*config.Config, error) {
	var source []byte
	if commit != "" {
		var err error
		if source, _, err = p.Objects.File(ctx, commit, config.FileName); err != nil {
			return nil, err
		}
	}
	written, _ := config.Parse(source)
	return written, nil
}
