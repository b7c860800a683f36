package share

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/share/signers"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// InitOptions are the flags of `share init`.
type InitOptions struct {
	// Key is a path. Name is the signer's, in place of user.email.
	Key, Name string
	DryRun    bool
}

// InitReport is the `data` of `share init`.
type InitReport struct {
	DryRun      bool     `json:"dry_run,omitempty"`
	Signer      string   `json:"signer"`
	Fingerprint string   `json:"fingerprint"`
	Effects     []string `json:"effects"`
}

// An enrolment is the plan of `share init`, as it is put together.
type enrolment struct {
	project *project.Project
	effects effect.Plan
	// edited has the files to commit.
	edited []string
	hints  []string
}

// Init enrols a key, and turns sharing on. It commits nothing.
func Init(ctx context.Context, p *project.Project, options InitOptions) (r result.Result, report InitReport, err error) {
	if err := p.Repo.NeedWorktree(); err != nil {
		return r, report, err
	}
	e := &enrolment{project: p}
	signer, err := e.chooseKey(ctx, options.Key)
	if err != nil {
		return r, report, err
	}
	name, err := e.addSigner(ctx, signer, options.Name)
	if err == nil && !p.Config.Share.IsSet {
		err = e.addTable(ctx)
	}
	if err == nil {
		err = e.effects.Run(ctx, options.DryRun)
	}
	if err != nil {
		return r, report, err
	}
	report = InitReport{options.DryRun, name, signer.Fingerprint(), e.effects.Summaries()}
	if r.Data, r.Hints = report, e.hints; options.DryRun {
		r.Message = "Dry run: nothing was changed."
		return r, report, nil
	}
	r.Message = fmt.Sprintf("This clone signs as %s, with the key %s.", name, report.Fingerprint)
	r.NextAction = "To share with each `git push`, run: git discern setup hooks"
	if len(e.edited) > 0 {
		r.NextAction = fmt.Sprintf("Commit the changes to %s; they count once they are on the trunk. %s", text.Names(e.edited), r.NextAction)
	}
	if ignored, _ := p.Repo.Ignored(ctx, p.Config.Share.Signers); len(ignored) > 0 {
		r.Hints = append(r.Hints, "Git ignores the signers file. Add it with: git add --force "+text.ShellQuote(ignored[0]))
	}
	return r, report, nil
}

func (e *enrolment) chooseKey(ctx context.Context, path string) (found signer, err error) {
	repo := e.project.Repo
	if path == "" {
		// The variable is for one process, and a clone that has chosen keeps its choice.
		if found, err = findSigner(ctx, repo); found.source != gitsOwn {
			return found, err
		}
	} else if found, err = readSigner(path, fromFlag); err == nil {
		path, err = absolute(path)
	}
	e.effects = append(e.effects, effect.Effect{
		Summary: "remember the key for this clone", Targets: []adminstate.Target{repo.Admin.Target(adminstate.ShareKey)},
		Apply: func(context.Context) error {
			return record.Write(repo.Admin.Path(adminstate.ShareKey), chosenKey{path})
		},
	})
	return found, err
}

// addSigner returns the name that the key has, or gets.
func (e *enrolment) addSigner(ctx context.Context, signer signer, name string) (string, error) {
	file := path.Clean(e.project.Config.Share.Signers)
	content, err := os.ReadFile(filepath.Join(e.project.Repo.Root, file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := trust.CheckEncoding(file, content); err != nil {
		return "", err
	}
	if admission, err := signers.Parse(trust.Lines(content)).Admit(signer.Public, time.Now()); err == nil {
		return admission.Voucher.Signer, nil
	}
	settings, err := e.project.Repo.Settings(ctx)
	if err != nil {
		return "", err
	}
	name = cmp.Or(name, os.Getenv("GIT_COMMITTER_EMAIL"), settings.Get("user.email"), os.Getenv("EMAIL"))
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == '"' || r == ',' || unicode.IsControl(r) }) {
		return "", result.Fail(result.Usage, "the signer needs a name, with no quote or comma").Next("Set Git's user.email, or give --name NAME.")
	}
	newline := "\n"
	if bytes.Contains(content, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		content = append(content, newline...)
	}
	return name, e.write(fmt.Sprintf("add %s to %s", name, file), file, append(content, signers.Line(name, signer.Public)+newline...))
}

// addTable keeps jobs that were only detected, which a new discern.toml would otherwise turn off.
func (e *enrolment) addTable(ctx context.Context) error {
	p := e.project
	trunk, err := p.Trunk(ctx)
	if err != nil {
		return err
	}
	remote, summary := cmp.Or(trunk.Remote, onlyRemote(ctx, p.Repo)), "add [share] to "+config.FileName
	if remote == "" {
		remote, e.hints = "origin", append(e.hints, "This clone has no remote called origin. Add it, or name another remote or a url in [share].")
	}
	if p.Config.Detected {
		summary = "write " + config.FileName + ", with the detected jobs and [share]"
	}
	edited, err := config.Set(p.Config.Source, strconv.Quote(remote), "share", "remote")
	if err != nil {
		return err
	}
	return e.write(summary, config.FileName, edited)
}

func onlyRemote(ctx context.Context, repo *git.Repo) string {
	settings, _ := repo.Settings(ctx)
	if remotes := settings.Subsections("remote", "url"); len(remotes) == 1 {
		return remotes[0]
	}
	return ""
}

// write refuses a symlink, since the file is read from a commit, which follows none.
func (e *enrolment) write(summary, file string, content []byte) error {
	target, mode := filepath.Join(e.project.Repo.Root, file), fs.FileMode(0o644)
	for part := file; part != "."; part = path.Dir(part) {
		if _, err := os.Readlink(filepath.Join(e.project.Repo.Root, part)); err == nil {
			return result.Fail(result.InvalidConfig, "%s is a symlink, which cannot be followed on the trunk", part).
				Next("Put the file or folder itself there, or name another signers file in [share].")
		}
	}
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode().Perm()
	}
	e.edited = append(e.edited, file)
	e.effects = append(e.effects, effect.Effect{
		Summary: summary, Targets: []adminstate.Target{effect.File(target)},
		Apply: func(context.Context) error {
			if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
				return err
			}
			_ = atomicfile.RemoveLeftovers(target)
			return atomicfile.Write(target, content, mode)
		},
	})
	return nil
}
