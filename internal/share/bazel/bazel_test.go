package bazel

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/sharetest"
	"github.com/git-discern/git-discern/internal/share/stall"
	"github.com/git-discern/git-discern/internal/share/store"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// memory stores whatever it is given, as a WebDAV server does.
type memory struct {
	mu       sync.Mutex
	files    map[string][]byte
	puts     []string
	requests int
}

func (m *memory) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests++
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

func open(t *testing.T, address *url.URL, project string) *Cache {
	c, err := Open(t.Context(), address, project, store.Options{Watch: stall.NewWatch(time.Minute)})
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
	sharetest.Must(t, c.Upload(t.Context(), []Build{{UploadOf(ofTest.Bytes), cutShort, absent}}, false))
	if len(server.puts) != 2 || strings.Contains(fmt.Sprint(server.puts), string(blobs.DigestOf(ofTest.Bytes))) {
		t.Error(server.puts)
	}
}

func TestProjectsHaveTheirOwnEntries(t *testing.T) {
	names := map[blobs.Digest]bool{}
	for _, each := range [][2]string{{"/one", ""}, {"/two", ""}, {"/one", "shop"}} {
		c := open(t, &url.URL{Path: each[0]}, each[1])
		names[c.action("topic").Digest] = true
	}
	if len(names) != 3 {
		t.Error(names)
	}
}

func TestOneBadThingSparesTheRest(t *testing.T) {
	for name, want := range map[string]error{
		"moved": errNotTheEntry, "pointed": errNotTheEntry, "garbled": errNotTheEntry,
		"altered": ErrAltered, "evicted": store.ErrAbsent, "oversized": errTooLarge,
	} {
		c, server, ofTest := filled(t)
		lint, test := c.action(sharetest.Topics("lint")[0]).Digest, c.action(sharetest.Topics("test")[0]).Digest
		entry := "/ac/" + string(lint)
		pointed, _ := decodeEntry(server.files[entry], lint)
		switch blob := "/" + blobPath(pointed[0].Digest); name {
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
		hasTheGoodOne := len(records) == 1 && records[0].Passes[0].Name == "test"
		isTheError := errors.Is(err, want) && !claim.IsFault(err)
		if !isTheError || !hasTheGoodOne {
			t.Errorf("%s: %v, %v", name, records, err)
		}
	}
}

func TestAnEntryKeepsItsLatestRecords(t *testing.T) {
	c, server, ofTest := filled(t)
	key, _ := sharetest.NewKey(t)
	for written := 2; written <= mostRecords+1; written++ {
		record := sharetest.Sign(t, key, sharetest.Claim("test"))
		sharetest.Must(t, c.Write(t.Context(), []*claim.Record{record}))
		sharetest.Must(t, c.Write(t.Context(), []*claim.Record{record}))
		records, err := c.Read(t.Context(), sharetest.Topics("test"))
		hasFirst := slices.ContainsFunc(records, func(r *claim.Record) bool { return bytes.Equal(r.Bytes, ofTest.Bytes) })
		if len(records) != min(written, mostRecords) || hasFirst != (written <= mostRecords) {
			t.Fatalf("after %d records, %d are read: %v", written, len(records), err)
		}
		ofEarlier := "/" + blobPath(blobs.DigestOf(ofTest.Bytes))
		delete(server.files, ofEarlier)
		if _, err := c.Read(t.Context(), sharetest.Topics("test")); err != nil {
			t.Errorf("an earlier record that was evicted is reported: %v", err)
		}
		server.files[ofEarlier] = ofTest.Bytes
	}
}

func TestAPushAsksAboutFewFilesOfBuildsThatAreThere(t *testing.T) {
	c, server, _ := filled(t)
	builds := make([]Build, 10)
	for i := range 400 {
		builds[i%10] = append(builds[i%10], UploadOf(fmt.Append(nil, "file ", i)))
	}
	expect := func(what string, mostRequests int, do func() error) {
		t.Helper()
		server.requests = 0
		sharetest.Must(t, do())
		for _, upload := range blobsOf(builds) {
			if server.files["/"+blobPath(upload.Digest)] == nil {
				t.Fatalf("%s: a file is missing", what)
			}
		}
		if server.requests > mostRequests {
			t.Errorf("%s: %d requests", what, server.requests)
		}
	}
	push := func() error { return c.Upload(t.Context(), builds, false) }
	expect("the first push", 900, push)
	expect("no change", 1+sampleSize, push)
	builds[0] = Build{UploadOf([]byte("a new manifest")), builds[0][1]}
	expect("one build changed", 20+sampleSize, push)
	for _, upload := range blobsOf(builds) {
		delete(server.files, "/"+blobPath(upload.Digest))
	}
	expect("all evicted", 900, push)
	delete(server.files, "/"+blobPath(builds[3][7].Digest))
	expect("one evicted", 41, func() error { return c.Mend(t.Context(), builds[3:4]) })
}

func FuzzEntry(f *testing.F) {
	name := blobs.DigestOf(nil)
	f.Add(encodeEntry(name, BlobOf([]byte("a record"))))
	f.Fuzz(func(t *testing.T, entry []byte) {
		records, err := decodeEntry(entry, name)
		isInvalid := func(record Blob) bool { return !record.Digest.IsValid() }
		if (err == nil) != (len(records) > 0) || slices.ContainsFunc(records, isInvalid) {
			t.Error(records, err)
		}
	})
}
