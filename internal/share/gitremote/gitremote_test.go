package gitremote

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/cgi" //nolint:gosec // The flaw was mended in Go 1.6.3.
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gittest"
	"github.com/git-discern/git-discern/internal/project/trust"
	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/sharetest"
	"github.com/git-discern/git-discern/internal/share/signers"
	"github.com/git-discern/git-discern/internal/share/stall"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

func setUp(t *testing.T, initFlags ...string) (clone, server gittest.Repo) {
	server, clone = gittest.New(t, append(initFlags, "--bare")...), gittest.New(t, initFlags...)
	clone.Git("remote", "add", "origin", server.Dir)
	return clone, server
}

func write(t *testing.T, repo *git.Repo, key *signers.Key, records ...*claim.Record) error {
	remote, err := Open(t.Context(), repo, "origin", false, stall.NewWatch(time.Minute))
	if err != nil {
		return err
	}
	defer remote.Close()
	remote.WriteAs(key.Public)
	return remote.Write(t.Context(), records)
}

func read(t *testing.T, clone gittest.Repo, jobs ...string) ([]*claim.Record, error) {
	remote, err := Open(t.Context(), clone.Open(), "origin", false, stall.NewWatch(time.Minute))
	sharetest.Must(t, err)
	defer remote.Close()
	return remote.Read(t.Context(), sharetest.Topics(jobs...))
}

func TestEightPushersWithOneKeyLoseNothing(t *testing.T) {
	clone, server := setUp(t)
	key, _ := sharetest.NewKey(t)
	repo, jobs := clone.Open(), strings.Fields("a b c d e f g h")
	sharetest.Must(t, parallel.Each(len(jobs), len(jobs), func(i int) error {
		return write(t, repo, key, sharetest.Sign(t, key, sharetest.Claim(jobs[i])))
	}))
	if records, err := read(t, clone, jobs...); err != nil || len(records) != len(jobs) {
		t.Error(len(records), err)
	}
	if commits := server.Git("rev-list", "--all", "--count"); commits != "1" {
		t.Errorf("the remote has %s commits", commits)
	}
}

// The bench row share-pushes makes as many through Git itself.
func TestTenThousandPushesKeepTheLatestAndStaySmall(t *testing.T) {
	var kept []*claim.Record
	const size = 4 << 10
	for i := range 10_000 {
		kept = append(keep(kept, keptBytes), &claim.Record{Claim: claim.Claim{At: time.Now(), Project: fmt.Sprint(i)}, Bytes: make([]byte, size)})
	}
	if count := keptBytes/size + 1; len(kept) != count || kept[0].Project != fmt.Sprint(10_000-count) {
		t.Errorf("%d are kept, from %s on", len(kept), kept[0].Project)
	}
}

func TestOnlyTheRecordsOnATopicAreParsed(t *testing.T) {
	key, _ := sharetest.NewKey(t)
	var file []byte
	for _, job := range []string{"old", "test", "other", "test", "test", "other"} {
		file = append(file, sharetest.Sign(t, key, sharetest.Claim(job)).Bytes...)
	}
	for name, c := range map[string]struct {
		topics     []claim.Topic
		room, want int
	}{
		"none":                      {sharetest.Topics("absent"), earlierBytes, 0},
		"with room":                 {sharetest.Topics("test"), earlierBytes, 3},
		"the latest alone":          {sharetest.Topics("test"), 0, 1},
		"no gap back to the oldest": {sharetest.Topics("test", "old"), 0, 4},
		"a name that JSON escapes":  {[]claim.Topic{claim.OfJob(`a"b`)}, 0, 6},
	} {
		if got := subjectsOf(c.topics).pick(git.Ref{}, file, c.room); len(got) != c.want {
			t.Errorf("%s: %d were picked", name, len(got))
		}
	}
	padded := slices.Concat(file, make([]byte, keptBytes/2))
	if picked := subjectsOf(sharetest.Topics("test")).pick(git.Ref{}, padded, 0); picked[0].lasts {
		t.Error("a record that its ref will soon drop is relied on")
	}
}

func TestEachPushURLGetsTheRecords(t *testing.T) {
	for _, variable := range []string{"pushurl", "url"} {
		clone, server := setUp(t)
		key, _ := sharetest.NewKey(t)
		second := gittest.New(t, "--bare")
		sharetest.Must(t, write(t, clone.Open(), key, sharetest.Sign(t, key, sharetest.Claim("first"))))
		clone.Git("config", "--add", "remote.origin."+variable, second.Dir)
		clone.Git("config", "--add", "remote.origin."+variable, server.Dir)
		for _, job := range []string{"second", "third"} {
			sharetest.Must(t, write(t, clone.Open(), key, sharetest.Sign(t, key, sharetest.Claim(job))))
		}
		for dir, want := range map[string]int{server.Dir: 3, second.Dir: 2} {
			clone.Git("config", "--replace-all", "remote.origin.url", dir)
			if records, err := read(t, clone, "first", "second", "third"); len(records) != want {
				t.Errorf("with a second %s, %d records arrived, want %d: %v", variable, len(records), want, err)
			}
		}
	}
}

func TestOnlyTheStartOfAFloodIsKept(t *testing.T) {
	clone, _ := setUp(t)
	clone.Git("config", "remote.origin.uploadpack", "echo the cause >&2; yes | head -c 3000000 >&2; false")
	_, err := read(t, clone, "test")
	if !strings.Contains(err.Error(), "the cause") || len(err.Error()) > 10_000 {
		t.Errorf("%.200s…, %d bytes", err, len(err.Error()))
	}
}

func TestARefOfExpiredRecordsIsRemoved(t *testing.T) {
	clone, server := setUp(t, "--object-format=sha256")
	for _, age := range []time.Duration{trust.RecordLifetime + time.Hour, trust.RecordLifetime - time.Hour, 0} {
		key, _ := sharetest.NewKey(t)
		c := sharetest.Claim("test")
		c.At = c.At.Add(-age)
		sharetest.Must(t, write(t, clone.Open(), key, sharetest.Sign(t, key, c)))
	}
	if refs := strings.Fields(server.Git("for-each-ref", "--format=%(refname)")); len(refs) != 2 {
		t.Error(refs)
	}
}

func TestAPushKeepsRecordsThatItCannotParse(t *testing.T) {
	clone, server := setUp(t)
	key, _ := sharetest.NewKey(t)
	unknown := append([]byte("of another format "), sharetest.Sign(t, key, sharetest.Claim("old")).Bytes...)
	sharetest.Must(t, write(t, clone.Open(), key, &claim.Record{Bytes: append(slices.Clone(unknown), "cut off"...)}))
	added := sharetest.Sign(t, key, sharetest.Claim("new"))
	sharetest.Must(t, write(t, clone.Open(), key, added))
	got := server.Git("show", server.Git("for-each-ref", "--format=%(refname)")+":"+fileName)
	if strings.TrimSpace(got) != strings.TrimSpace(string(unknown)+string(added.Bytes)) {
		t.Error(got)
	}
}

func TestAFetchStopsAtItsLimit(t *testing.T) {
	clone, _ := setUp(t)
	clone.Write(fileName, "junk")
	clone.Git("push", "--quiet", "origin", fmt.Sprintf("%s:%sjunk", clone.Commit("Junk"), Prefix))
	m, err := openMirror(t.Context(), clone.Open(), "origin", true)
	sharetest.Must(t, err)
	defer m.close()
	_, err = m.fetch(t.Context(), m.Mirror, Prefix, 10, stall.NewWatch(time.Minute))
	if err == nil || !strings.Contains(err.Error(), "past the limit") {
		t.Error(err)
	}
}

func TestARefusalIsReported(t *testing.T) {
	clone, server := setUp(t)
	server.Git("config", "receive.hideRefs", "refs/discern")
	key, _ := sharetest.NewKey(t)
	if err := write(t, clone.Open(), key, sharetest.Sign(t, key, sharetest.Claim("test"))); !errors.Is(err, git.ErrRejected) {
		t.Error(err)
	}
}

func TestBadRefsSpareTheRest(t *testing.T) {
	clone, _ := setUp(t)
	key, _ := sharetest.NewKey(t)
	sharetest.Must(t, write(t, clone.Open(), key, sharetest.Sign(t, key, sharetest.Claim("test"))))
	for i, file := range [][2]string{{"other", "no records"}, {fileName, "nonsense"}, {fileName, strings.Repeat("x", mostRefBytes+1)}} {
		clone.Write(file[0], file[1])
		clone.Git("push", "--quiet", "origin", fmt.Sprintf("%s:%s-%d", clone.Commit("Junk"), Prefix, i))
	}
	if records, err := read(t, clone, "test"); len(records) != 1 || err == nil || claim.IsFault(err) {
		t.Error(records, err)
	}
}

func TestTheClonesOwnSettingsReachTheRemote(t *testing.T) {
	clone, server := setUp(t)
	relative, _ := filepath.Rel(clone.Dir, server.Dir)
	clone.Git("remote", "set-url", "origin", "short:")
	clone.Git("config", "url."+relative+".insteadOf", "short:")
	clone.Git("config", "remote.origin.mirror", "true")
	key, _ := sharetest.NewKey(t)
	signed := sharetest.Sign(t, key, sharetest.Claim("test"))
	sharetest.Must(t, write(t, clone.Open(), key, signed))
	if records, err := read(t, clone, "test"); err != nil || len(records) != 1 || !bytes.Equal(records[0].Bytes, signed.Bytes) {
		t.Error(records, err)
	}
	if refs, objects := clone.Git("for-each-ref"), clone.Git("cat-file", "--batch-all-objects", "--batch-check"); refs+objects != "" {
		t.Error("the clone gained", refs, objects)
	}
}

// A CI's checkout keeps its token so, and a host refuses a header that comes twice.
func TestAHeaderInTheClonesSettingsIsSentOnce(t *testing.T) {
	clone, server := setUp(t)
	program, err := exec.LookPath("git")
	sharetest.Must(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, InheritEnv: []string{"HOME"}, Env: []string{
		"GIT_PROJECT_ROOT=" + server.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=ci",
	}}
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if slices.Equal(r.Header.Values("Authorization"), []string{"Bearer word"}) {
			backend.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer host.Close()
	clone.Git("remote", "set-url", "origin", host.URL)
	if _, err := read(t, clone, "test"); !claim.IsFault(err) || !strings.Contains(err.Error(), "prompts disabled") {
		t.Error(err)
	}
	clone.Git("config", "http."+host.URL+"/.extraHeader", "Authorization: Bearer word")
	key, _ := sharetest.NewKey(t)
	sharetest.Must(t, write(t, clone.Open(), key, sharetest.Sign(t, key, sharetest.Claim("test"))))
	if records, err := read(t, clone, "test"); err != nil || len(records) != 1 {
		t.Error(records, err)
	}
}

func TestADamagedMirrorIsMadeAgain(t *testing.T) {
	clone, _ := setUp(t)
	key, _ := sharetest.NewKey(t)
	dir := clone.Open().Admin.Path(adminstate.ShareMirror)
	for _, file := range []string{"HEAD", "config", "packed-refs", "packed-refs.lock", Prefix + "gone"} {
		sharetest.Must(t, write(t, clone.Open(), key, sharetest.Sign(t, key, sharetest.Claim(file))))
		sharetest.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o777))
		sharetest.Must(t, os.WriteFile(filepath.Join(dir, file), []byte(strings.Repeat("1", 40)+"\n"), 0o666))
		_, _ = read(t, clone, file)
		if records, err := read(t, clone, file); err != nil || len(records) != 1 {
			t.Errorf("after damage to %s: %v, %v", file, records, err)
		}
	}
}
