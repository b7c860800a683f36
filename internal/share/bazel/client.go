package bazel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/share/claim"
)

const (
	// Connections is how many requests are under way at once.
	Connections   = 64
	mostRedirects = 3
)

// errAbsent is a 404.
const errAbsent = claim.Unusable("a blob is missing, or was evicted")

// A client speaks HTTP to one cache, and gives up on a request that stalls.
type client struct {
	base     *url.URL
	token    string
	patience time.Duration
	http     *http.Client
}

func newClient(base *url.URL, token string, patience time.Duration) (*client, error) {
	token = strings.TrimSpace(token)
	if token != "" && base.Scheme != "https" && !isLoopback(base.Hostname()) {
		return nil, errors.New("the token would travel in clear text, so use an https address")
	}
	c := &client{base: base, token: token, patience: patience}
	c.http = &http.Client{CheckRedirect: c.checkRedirect, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: Connections,
		DisableCompression: true, MaxResponseHeaderBytes: 64 << 10,
	}}
	return c, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// checkRedirect is stricter than net/http, which gives the token to subdomains
// and other ports, and turns a PUT into a GET that then seems to have worked.
func (c *client) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > mostRedirects {
		return errors.New("it redirects too often")
	}
	if next.Method != earlier[0].Method {
		return errors.New("it redirects uploads, so give the address that it leads to")
	}
	if next.URL.Scheme != c.base.Scheme || next.URL.Host != c.base.Host {
		next.Header.Del("Authorization")
	}
	return nil
}

// A request is one exchange with the cache.
type request struct {
	method, path string
	// open gives the size bytes of an upload.
	open func() (io.ReadCloser, error)
	size int64
	// read takes a successful answer. It may be nil.
	read func(body io.Reader, size int64) error
}

func (c *client) do(ctx context.Context, r request) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(c.patience, func() { cancel(context.DeadlineExceeded) })
	defer stalled.Stop()
	err := c.exchange(ctx, r, func(stream io.ReadCloser) io.ReadCloser {
		return watched{stream, func() { stalled.Reset(c.patience) }}
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *client) exchange(ctx context.Context, r request, watch func(io.ReadCloser) io.ReadCloser) error {
	sent, err := http.NewRequestWithContext(ctx, r.method, c.base.JoinPath(r.path).String(), http.NoBody)
	if err != nil {
		return err
	}
	if user, password, isBasic := strings.Cut(c.token, ":"); isBasic {
		sent.SetBasicAuth(user, password)
	} else if c.token != "" {
		sent.Header.Set("Authorization", "Bearer "+c.token)
	}
	// Caches refuse a chunked upload, so the length is always given.
	if sent.ContentLength = r.size; r.size > 0 {
		sent.GetBody = func() (io.ReadCloser, error) {
			body, err := r.open()
			return watch(body), err
		}
		if sent.Body, err = sent.GetBody(); err != nil {
			return err
		}
	}
	answer, err := c.http.Do(sent)
	if err != nil {
		return withoutAnswer(err)
	}
	defer answer.Body.Close()
	if err := c.refusal(r.method, answer.StatusCode); err != nil || r.read == nil {
		// A short rest is read, so that the connection can be used again.
		_, _ = io.CopyN(io.Discard, answer.Body, 4<<10)
		return err
	}
	return r.read(watch(answer.Body), answer.ContentLength)
}

// withoutAnswer drops what net/http quotes of addresses and answers, since a
// server may have echoed the token there.
func withoutAnswer(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if before, _, quotes := strings.Cut(err.Error(), `"`); quotes {
		return errors.New(strings.TrimRight(before, ": "))
	}
	return err
}

func (c *client) refusal(method string, status int) error {
	advice, isDenied := "", status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case status/100 == 2:
		return nil
	case status == http.StatusNotFound && method != http.MethodPut:
		return errAbsent
	case isDenied && c.token == "":
		advice = ", and " + proc.ShareTokenVariable + " is not set"
	case isDenied:
		advice = " to the token in " + proc.ShareTokenVariable
	}
	return fmt.Errorf("it answered %s%s", strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))), advice)
}

// watched is a stream that tells of its progress.
type watched struct {
	io.ReadCloser
	moved func()
}

func (w watched) Read(buffer []byte) (int, error) {
	n, err := w.ReadCloser.Read(buffer)
	if n > 0 {
		w.moved()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = withoutAnswer(err)
	}
	return n, err
}
