package bazel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/sharetest"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// memory stores whatever it is given, as a WebDAV server does.
type memory struct {
	mu    sync.Mutex
	files map[string][]byte
	puts  []string
}

func (m *memory) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.Method == http.MethodPut {
		m.files[r.URL.Path], m.puts = body, append(m.puts, r.URL.Path)
	} else if content, found := m.files[r.URL.Path]; found {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	} else {
		http.NotFound(w, r)
	}
}

func serve(t *testing.T, handler http.Handler) *url.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL)
	return address
}

func open(t *testing.T, address *url.URL, token string) *Cache {
	c, err := Open(address, token, "", time.Minute)
	sharetest.Must(t, err)
	return c
}

// filled has a record of lint, and one of test.
func filled(t *testing.T) (*Cache, *memory, *claim.Record) {
	server := &memory{files: map[string][]byte{}}
	c := open(t, serve(t, server), "")
	key, _ := sharetest.NewKey(t)
	ofTest := sharetest.Sign(t, key, sharetest.Claim("test"))
	sharetest.Must(t, c.Write(t.Context(), []*claim.Record{sharetest.Sign(t, key, sharetest.Claim("lint")), ofTest}))
	return c, server, ofTest
}

func TestEntriesComeLastAndHaveTheirActions(t *testing.T) {
	c, server, ofTest := filled(t)
	hasEntry := false
	for _, path := range server.puts {
		name, isEntry := strings.CutPrefix(path, "/ac/")
		if hasEntry && !isEntry || isEntry && server.files["/cas/"+name] == nil {
			t.Errorf("%s is out of order, or lacks its action", path)
		}
		hasEntry = hasEntry || isEntry
	}
	records, err := c.Read(t.Context(), append(sharetest.Topics("test", "absent"), claim.OfJob("test")))
	if err != nil || len(records) != 1 || !bytes.Equal(records[0].Bytes, ofTest.Bytes) {
		t.Error(records, err)
	}
}

func TestUploadSkipsWhatIsThere(t *testing.T) {
	c, server, ofTest := filled(t)
	cutShort, absent := UploadOf([]byte("cut short")), UploadOf(nil)
	server.files["/"+blobPath(cutShort.Digest)], server.puts = []byte("cut"), nil
	sharetest.Must(t, c.Upload(t.Context(), []Upload{UploadOf(ofTest.Bytes), cutShort, absent}, false))
	if len(server.puts) != 2 || strings.Contains(fmt.Sprint(server.puts), string(blobs.DigestOf(ofTest.Bytes))) {
		t.Error(server.puts)
	}
}

func TestProjectsHaveTheirOwnEntries(t *testing.T) {
	names := map[blobs.Digest]bool{}
	for _, each := range [][2]string{{"/one", ""}, {"/two", ""}, {"/one", "shop"}} {
		c, _ := Open(&url.URL{Path: each[0]}, "", each[1], time.Minute)
		names[c.action("topic").Digest] = true
	}
	if len(names) != 3 {
		t.Error(names)
	}
}

func TestOneBadThingSparesTheRest(t *testing.T) {
	for name, want := range map[string]error{
		"moved": errNotTheEntry, "pointed": errNotTheEntry, "garbled": errNotTheEntry, "altered": ErrAltered, "evicted": errAbsent, "oversized": errTooLarge,
	} {
		c, server, ofTest := filled(t)
		lint, test := c.action(sharetest.Topics("lint")[0]).Digest, c.action(sharetest.Topics("test")[0]).Digest
		entry := "/ac/" + string(lint)
		digest, _ := decodeEntry(server.files[entry], lint)
		switch blob := "/" + blobPath(digest); name {
		case "moved":
			server.files[entry] = server.files["/ac/"+string(test)]
		case "pointed":
			server.files[entry] = encodeEntry(lint, BlobOf(ofTest.Bytes))
		case "garbled":
			server.files[entry] = []byte("<html>Sign in</html>")
		case "altered":
			server.files[blob][40]++
		case "evicted":
			delete(server.files, blob)
		case "oversized":
			server.files[blob] = make([]byte, claim.MaxBytes+1)
		}
		records, err := c.Read(t.Context(), sharetest.Topics("lint", "test"))
		if !errors.Is(err, want) || claim.IsFault(err) || len(records) != 1 || records[0].Passes[0].Job != "test" {
			t.Errorf("%s: %v, %v", name, records, err)
		}
	}
}

func TestAStallEndsARequest(t *testing.T) {
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("a start"))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	c, _ := Open(address, "", "", 50*time.Millisecond)
	if _, err := io.ReadAll(c.Stream(t.Context(), blobs.DigestOf(nil))); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestTheTokenGoesOnlyToTheConfiguredHost(t *testing.T) {
	var atHome, elsewhere atomic.Value
	other := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		elsewhere.Store(r.Header.Get("Authorization"))
		http.NotFound(w, r)
	}))
	home := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		atHome.Store(r.Header.Get("Authorization"))
		http.Redirect(w, r, other.String(), http.StatusFound)
	}))
	for token, want := range map[string]string{"word\n": "Bearer word", "a:b:c": "Basic YTpiOmM="} {
		_, err := open(t, home, token).Read(t.Context(), sharetest.Topics("test"))
		if err != nil || atHome.Load() != want || elsewhere.Load() != "" {
			t.Error(atHome.Load(), elsewhere.Load(), err)
		}
	}
	if err := open(t, home, "").TryWrite(t.Context()); err == nil || !strings.Contains(err.Error(), "redirects uploads") {
		t.Error(err)
	}
}

// Open makes no request, so none of these addresses is contacted.
func TestATokenIsInClearTextOnlyOnLoopback(t *testing.T) {
	for address, isAllowed := range map[string]bool{
		"https://cache.invalid": true, "http://localhost:1": true, "http://127.0.0.1:1": true, "http://[::1]:1": true,
		"http://cache.invalid": false, "http://localhost.invalid": false, "http://127.0.0.1.invalid": false,
	} {
		parsed, _ := url.Parse(address)
		if _, err := Open(parsed, "secret", "", time.Minute); (err == nil) != isAllowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestErrorsRepeatNothingOfAnAnswer(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"401 Unauthorized to the token": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "secret", http.StatusUnauthorized) },
		"redirects too often":           func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/secret", http.StatusFound) },
		"malformed HTTP": func(w http.ResponseWriter, _ *http.Request) {
			connection, _, _ := http.NewResponseController(w).Hijack()
			_, _ = connection.Write([]byte("secret\r\n\r\n"))
			_ = connection.Close()
		},
	} {
		_, err := open(t, serve(t, handler), "secret").Read(t.Context(), sharetest.Topics("test"))
		if !claim.IsFault(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("wanted %q, got %v", want, err)
		}
	}
}

func FuzzEntry(f *testing.F) {
	name := blobs.DigestOf(nil)
	f.Add(encodeEntry(name, BlobOf([]byte("a record"))))
	f.Fuzz(func(t *testing.T, entry []byte) {
		if digest, err := decodeEntry(entry, name); (err == nil) != digest.IsValid() {
			t.Error(digest, err)
		}
	})
}
