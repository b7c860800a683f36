package store

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// tune sets what both kinds of server need of a connection.
func tune(transport *http.Transport) {
	transport.Proxy = http.ProxyFromEnvironment
	transport.ForceAttemptHTTP2 = true
	transport.MaxIdleConnsPerHost = Connections
	transport.DisableCompression = true
	transport.MaxResponseHeaderBytes = 64 << 10
}

// statusError words an answer that is no success. advice may be empty.
func statusError(answer *http.Response, advice string) error {
	status := answer.StatusCode
	err := fmt.Errorf("it answered %s%s", strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))), advice)
	switch status {
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported, http.StatusInsufficientStorage:
		return err
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
	default:
		if status < http.StatusInternalServerError {
			return err
		}
	}
	return &transientError{err, retryAfter(answer.Header.Get("Retry-After"))}
}

// retryAfter reads seconds or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}

// connectionError words a request that got no answer. A connection that broke is worth another try.
func connectionError(err error) error {
	for _, broken := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(err, broken) {
			return &transientError{error: errors.New("it closed the connection")}
		}
	}
	return withoutAnswer(err)
}

// withoutAnswer drops what net/http quotes of addresses and answers, since a
// server may have echoed a credential there.
func withoutAnswer(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if before, _, quotes := strings.Cut(err.Error(), `"`); quotes {
		return errors.New(strings.TrimRight(before, ": "))
	}
	return err
}
