package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/gate/weakening"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
)

// allowLooserTrailer stands for --allow-looser where work lands by pull request,
// since the reviewer there cannot give CI a flag.
const allowLooserTrailer = "Allow-Looser"

// allowedByTrailers lists the standards that the branch's commits ask to loosen,
// if the trunk says that a pull request's reviewer decides on that.
func allowedByTrailers(ctx context.Context, s *view.Checkout) (names []string, err error) {
	trunk, err := s.Project.Trunk(ctx)
	if err != nil {
		return nil, err
	}
	head, ruling := s.Tree.Head.Commit, trunk.Tip
	// A commit that is the trunk's tip does not set its own rules either.
	if ruling == "" || ruling == head {
		ruling = s.Base
	}
	written, err := s.Project.WrittenConfigAt(ctx, ruling)
	if err != nil || written.Landing.Via != config.ViaPullRequest {
		return nil, err
	}
	values, err := s.Project.Repo.Trailers(ctx, git.Span{From: s.Base, To: head}, allowLooserTrailer)
	for _, value := range values {
		for name := range strings.SplitSeq(value, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names, err
}

// checkLoosening refuses a looser limit that neither a flag nor a trailer allows.
func checkLoosening(
	ctx context.Context, s *view.Checkout, review *weakening.Review, request Request, report *Report,
) error {
	if refuseLoosening(review, request.AllowLooser, s.Base) != nil {
		asked, err := allowedByTrailers(ctx, s)
		if err != nil {
			return err
		}
		if err := refuseLoosening(review, slices.Concat(request.AllowLooser, asked), s.Base); err != nil {
			return err
		}
		report.hint("An " + allowLooserTrailer + " trailer asks for a looser " + text.Names(asked) + ". The pull request's reviewer decides on that.")
	}
	for _, loosened := range review.Loosened {
		report.Loosened = append(report.Loosened, loosened.Name)
	}
	return nil
}
