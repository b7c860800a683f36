package store

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/share/sharetest"
	"github.com/git-discern/git-discern/internal/share/stall"
)

func answering(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		http.Error(w, "<Error><Code>"+secret+"</Code><Message>"+secret+"</Message></Error>", status)
	}
}

func hangingUp(last string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		connection, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(connection, last)
		_ = connection.Close()
	}
}

func TestAFailureThatPassesIsTriedAgain(t *testing.T) {
	for kind, openKind := range remoteKinds {
		for name, fault := range map[string]http.HandlerFunc{
			"429": answering(http.StatusTooManyRequests, "Retry-After", "0"), "502": answering(http.StatusBadGateway),
			"hung up": hangingUp(""),
		} {
			var requests atomic.Int64
			files := &memory{}
			s := openKind(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1)%2 == 1 {
					fault(w, r)
				} else {
					files.ServeHTTP(w, r)
				}
			}), nil)
			err := s.Put(t.Context(), nameOf(1), ContentOf([]byte("whole")))
			if got, getErr := get(t.Context(), s, nameOf(1)); string(got) != "whole" {
				t.Errorf("%s, %s: %q, %v, %v", kind, name, got, err, getErr)
			}
		}
	}
}

func TestAFailureThatStaysIsAFaultAndRepeatsNoSecret(t *testing.T) {
	endless := func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat(secret, 1000))
		}
	}
	for kind, openKind := range remoteKinds {
		for want, fault := range map[string]http.HandlerFunc{
			"401 Unauthorized":        answering(http.StatusUnauthorized),
			"403 Forbidden":           answering(http.StatusForbidden),
			"501 Not Implemented":     answering(http.StatusNotImplemented),
			"503 Service Unavailable": answering(http.StatusServiceUnavailable, "Retry-After", "86400"),
			"400 Bad Request":         endless,
			"malformed HTTP":          hangingUp(secret + "\r\n\r\n"),
		} {
			var requests atomic.Int64
			s := openKind(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				fault(w, r)
			}), nil)
			_, err := s.Get(t.Context(), nameOf(1))
			if !claim.IsFault(err) || requests.Load() != 1 {
				t.Fatalf("%s, %s: %v, after %d requests", kind, want, err, requests.Load())
			}
			if !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
				t.Errorf("%s: wanted %q, got %v", kind, want, err)
			}
		}
	}
}

func TestAStallEndsARequest(t *testing.T) {
	for kind, openKind := range remoteKinds {
		for _, start := range []string{"", "a start"} {
			s := openKind(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if start != "" {
					_, _ = io.WriteString(w, start)
					_ = http.NewResponseController(w).Flush()
				}
				<-r.Context().Done()
			}), stall.NewWatch(50*time.Millisecond))
			if _, err := get(t.Context(), s, nameOf(1)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s, after %q: %v", kind, start, err)
			}
		}
	}
}

func TestNoContentIsAMiss(t *testing.T) {
	s := open(t, serve(t, answering(http.StatusNoContent)), Options{})
	_, getErr := s.Get(t.Context(), nameOf(1))
	_, sizeErr := s.Size(t.Context(), nameOf(1))
	if !errors.Is(getErr, ErrAbsent) || !errors.Is(sizeErr, ErrAbsent) {
		t.Error(getErr, sizeErr)
	}
	sharetest.Must(t, s.Put(t.Context(), nameOf(1), ContentOf(nil)))
}

func TestTheTokenGoesOnlyToTheConfiguredHost(t *testing.T) {
	var atHome, elsewhere atomic.Value
	other := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		elsewhere.Store(r.Header.Get("Authorization"))
		http.NotFound(w, r)
	}))
	home := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		atHome.Store(r.Header.Get("Authorization"))
		http.Redirect(w, r, other, http.StatusFound)
	}))
	for token, want := range map[string]string{"word\n": "Bearer word", "a:b:c": "Basic YTpiOmM="} {
		_, err := open(t, home, Options{Token: token}).Get(t.Context(), nameOf(1))
		if got := [2]any{atHome.Load(), elsewhere.Load()}; got != [2]any{want, ""} || !errors.Is(err, ErrAbsent) {
			t.Error(got, err)
		}
	}
	err := open(t, home, Options{}).Put(t.Context(), nameOf(1), ContentOf([]byte("lost")))
	if err == nil || !strings.Contains(err.Error(), "redirects uploads") {
		t.Error(err)
	}
}

func TestEndlessRedirectsEnd(t *testing.T) {
	address := serve(t, http.RedirectHandler("/"+secret, http.StatusFound))
	_, err := open(t, address, Options{}).Get(t.Context(), nameOf(1))
	if err == nil || err.Error() != "it redirects too often" {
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
		if _, err := Open(t.Context(), parsed, Options{Token: secret}); (err == nil) != isAllowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}

// The endpoint stands for the metadata service too, so any request to that would show here.
func TestABucketIsReadAsNobodyOrByAProfile(t *testing.T) {
	var requests []string
	useEndpoint(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		credential, _, _ := strings.Cut(r.Header.Get("Authorization"), "/")
		requests = append(requests, r.URL.Path+" "+credential)
		w.WriteHeader(http.StatusForbidden)
	})))
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	_, err := open(t, "s3://bucket/a/b", Options{}).Get(t.Context(), nameOf(1))
	if !strings.Contains(err.Error(), "no AWS credentials are set") {
		t.Error(err)
	}
	file := filepath.Join(t.TempDir(), "credentials")
	sharetest.Must(t, os.WriteFile(file, []byte("[work]\naws_access_key_id = ID\naws_secret_access_key = x\n"), 0o600))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	t.Setenv("AWS_PROFILE", "work")
	_, _ = open(t, "s3://bucket", Options{}).Get(t.Context(), nameOf(1))
	want := "/bucket/a/b/" + nameOf(1) + " ,/bucket/" + nameOf(1) + " AWS4-HMAC-SHA256 Credential=ID"
	if got := strings.Join(requests, ","); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestWhatACredentialProgramPrintsIsNotRepeated(t *testing.T) {
	useEndpoint(t, serve(t, &memory{}))
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	file := filepath.Join(t.TempDir(), "config")
	sharetest.Must(t, os.WriteFile(file, []byte("[default]\ncredential_process = echo "+secret+"\n"), 0o600))
	t.Setenv("AWS_CONFIG_FILE", file)
	_, err := open(t, "s3://bucket", Options{}).Get(t.Context(), nameOf(1))
	if !claim.IsFault(err) || strings.Contains(err.Error(), secret) {
		t.Error(err)
	}
}
