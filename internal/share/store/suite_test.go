package store

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/share/sharetest"
	"github.com/git-discern/git-discern/internal/share/stall"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// secret is every store's credential.
const secret = "s3cretWord"

// memory stores what it is given by its path. That is enough of both a Bazel cache and S3.
type memory struct{ files sync.Map }

func (m *memory) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPut {
		if body, err := io.ReadAll(r.Body); err == nil {
			m.files.Store(r.URL.Path, body)
		}
	} else if content, found := m.files.Load(r.URL.Path); found {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content.([]byte)))
	} else {
		http.NotFound(w, r)
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func open(t *testing.T, address string, options Options) Store {
	t.Helper()
	parsed, err := url.Parse(address)
	sharetest.Must(t, err)
	if options.Watch == nil {
		options.Watch = stall.NewWatch(time.Minute)
	}
	s, err := Open(t.Context(), parsed, options)
	sharetest.Must(t, err)
	return s
}

// useEndpoint leaves the AWS library nothing of the developer's, and no address but this one.
func useEndpoint(t *testing.T, endpoint string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_ENDPOINT_URL", endpoint)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", endpoint)
	t.Setenv("AWS_ACCESS_KEY_ID", secret)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
}

// remoteKinds open a store of each kind that has a server.
var remoteKinds = map[string]func(t *testing.T, handler http.Handler, watch *stall.Watch) Store{
	"http": func(t *testing.T, handler http.Handler, watch *stall.Watch) Store {
		return open(t, serve(t, handler)+"/app", Options{Token: secret, Watch: watch})
	},
	"s3": func(t *testing.T, handler http.Handler, watch *stall.Watch) Store {
		useEndpoint(t, serve(t, handler))
		return open(t, "s3://bucket/app", Options{Watch: watch})
	},
	// The library signs and frames an upload in another way here.
	"s3 over TLS": func(t *testing.T, handler http.Handler, watch *stall.Watch) Store {
		server := httptest.NewTLSServer(handler)
		t.Cleanup(server.Close)
		useEndpoint(t, server.URL)
		bundle := filepath.Join(t.TempDir(), "bundle.pem")
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		sharetest.Must(t, os.WriteFile(bundle, certificate, 0o600))
		t.Setenv("AWS_CA_BUNDLE", bundle)
		return open(t, "s3://bucket/app", Options{Watch: watch})
	},
}

func forEachKind(t *testing.T, test func(t *testing.T, s Store)) {
	t.Run("file", func(t *testing.T) { test(t, open(t, "file://"+t.TempDir()+"/new", Options{Limit: 1 << 30})) })
	for kind, openKind := range remoteKinds {
		t.Run(kind, func(t *testing.T) { test(t, openKind(t, &memory{}, nil)) })
	}
}

func nameOf(seed any) string { return "cas/" + string(blobs.DigestOf(fmt.Append(nil, seed))) }

func get(ctx context.Context, s Store, name string) ([]byte, error) {
	body, err := s.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

func TestWhatIsPutComesBack(t *testing.T) {
	forEachKind(t, func(t *testing.T, s Store) {
		_, getErr := s.Get(t.Context(), nameOf(1))
		_, sizeErr := s.Size(t.Context(), nameOf(1))
		if !errors.Is(getErr, ErrAbsent) || !errors.Is(sizeErr, ErrAbsent) {
			t.Fatal(getErr, sizeErr)
		}
		for _, want := range [][]byte{[]byte("first"), bytes.Repeat([]byte{0, 255}, 1<<20), {}} {
			sharetest.Must(t, s.Put(t.Context(), nameOf(1), ContentOf(want)))
			sharetest.Must(t, s.Trim(t.Context()))
			got, err := get(t.Context(), s, nameOf(1))
			sharetest.Must(t, err)
			size, err := s.Size(t.Context(), nameOf(1))
			if !bytes.Equal(got, want) || size != int64(len(want)) {
				t.Errorf("got %d bytes and the size %d, want %d: %v", len(got), size, len(want), err)
			}
		}
	})
}

func TestReadersNeverSeeAPartOfAWrite(t *testing.T) {
	const size, writers = 256 << 10, 8
	forEachKind(t, func(t *testing.T, s Store) {
		sharetest.Must(t, parallel.Each(4*writers, writers, func(i int) error {
			own := bytes.Repeat([]byte{"0123456789"[i%10]}, size)
			if err := s.Put(t.Context(), nameOf(1), ContentOf(own)); err != nil {
				return err
			}
			got, err := get(t.Context(), s, nameOf(1))
			if err == nil && bytes.Count(got, got[:1]) != size {
				return fmt.Errorf("a reader got a mix of %d bytes", len(got))
			}
			return err
		}))
	})
}

func TestAnUploadThatBreaksOffLeavesTheOldBytes(t *testing.T) {
	forEachKind(t, func(t *testing.T, s Store) {
		sharetest.Must(t, s.Put(t.Context(), nameOf(1), ContentOf([]byte("old"))))
		broken := Content{Size: 100, Open: ContentOf([]byte("only a start")).Open}
		if s.Put(t.Context(), nameOf(1), broken) == nil {
			t.Error("the upload seemed to work")
		}
		if got, err := get(t.Context(), s, nameOf(1)); string(got) != "old" {
			t.Errorf("%q, %v", got, err)
		}
	})
}

func TestAStreamEndsWithItsContext(t *testing.T) {
	forEachKind(t, func(t *testing.T, s Store) {
		sharetest.Must(t, s.Put(t.Context(), nameOf(1), ContentOf(make([]byte, 16<<20))))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		body, err := s.Get(ctx, nameOf(1))
		sharetest.Must(t, err)
		defer body.Close()
		cancel()
		if _, err := io.Copy(io.Discard, body); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}
