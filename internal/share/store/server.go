package store

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
)

const mostRedirects = 3

// A server is a Bazel HTTP cache, or anything else that answers GET, HEAD and PUT.
type server struct {
	base   *url.URL
	token  string
	client *http.Client
}

func openServer(base *url.URL, token string) (*server, error) {
	s := &server{base: base, token: strings.TrimSpace(token)}
	if s.token != "" && !isPrivate(base) {
		return nil, errors.New("the token would travel in clear text, so use an https address")
	}
	transport := &http.Transport{}
	tune(transport)
	s.client = &http.Client{CheckRedirect: s.checkRedirect, Transport: transport}
	return s, nil
}

// isPrivate reports whether what is sent to an address is encrypted, or stays on this machine.
func isPrivate(base *url.URL) bool {
	if base.Scheme == "https" || base.Hostname() == "localhost" {
		return true
	}
	address, err := netip.ParseAddr(base.Hostname())
	return err == nil && address.IsLoopback()
}

// checkRedirect is stricter than net/http, which gives the token to subdomains
// and other ports, and turns a PUT into a GET that then seems to have worked.
func (s *server) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > mostRedirects {
		return errors.New("it redirects too often")
	}
	if next.Method != earlier[0].Method {
		return errors.New("it redirects uploads, so give the address that it leads to")
	}
	if next.URL.Scheme != s.base.Scheme || next.URL.Host != s.base.Host {
		next.Header.Del("Authorization")
	}
	return nil
}

func (s *server) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	answer, err := s.do(ctx, http.MethodGet, name, Content{})
	if err != nil {
		return nil, err
	}
	return answer.Body, nil
}

func (s *server) Size(ctx context.Context, name string) (int64, error) {
	answer, err := s.do(ctx, http.MethodHead, name, Content{})
	if err != nil {
		return 0, err
	}
	discard(answer)
	return answer.ContentLength, nil
}

func (s *server) Put(ctx context.Context, name string, content Content) error {
	answer, err := s.do(ctx, http.MethodPut, name, content)
	if err == nil {
		discard(answer)
	}
	return err
}

func (*server) Trim(context.Context) error { return nil }

// do returns only a successful answer, whose body the caller must close.
func (s *server) do(ctx context.Context, method, name string, content Content) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.base.JoinPath(name).String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	if user, password, isBasic := strings.Cut(s.token, ":"); isBasic {
		request.SetBasicAuth(user, password)
	} else if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	// Caches refuse a chunked upload, so the length is always given.
	if content.Size > 0 {
		request.ContentLength, request.GetBody = content.Size, content.Open
		if request.Body, err = content.Open(); err != nil {
			return nil, err
		}
	}
	answer, err := s.client.Do(request)
	if err != nil {
		return nil, connectionError(err)
	}
	if err := s.refusal(method, answer); err != nil {
		discard(answer)
		return nil, err
	}
	return answer, nil
}

// discard reads a short rest of an answer, so that the connection can be used again.
func discard(answer *http.Response) {
	_, _ = io.CopyN(io.Discard, answer.Body, 4<<10)
	_ = answer.Body.Close()
}

func (s *server) refusal(method string, answer *http.Response) error {
	switch answer.StatusCode {
	case http.StatusNotFound, http.StatusNoContent:
		if method != http.MethodPut {
			return ErrAbsent
		}
	case http.StatusUnauthorized, http.StatusForbidden:
		if s.token == "" {
			return statusError(answer, ", and "+proc.ShareTokenVariable+" is not set")
		}
		return statusError(answer, " to the token in "+proc.ShareTokenVariable)
	}
	if answer.StatusCode/100 == 2 {
		return nil
	}
	return statusError(answer, "")
}
