package config

import (
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"
)

// DefaultSigners is the signers file of a config that names none.
const DefaultSigners = "discern/signers"

// defaultShareTimeout leaves time to start and end the tool that asks, within 2 seconds.
const defaultShareTimeout = 1700 * time.Millisecond

// Share is the [share] table. Only the trunk's counts: see package trust.
type Share struct {
	// IsSet says that the config has the table, if only an empty one.
	IsSet   bool
	Remote  string
	URL     string
	Signers string
	Timeout time.Duration
}

func (c *Config) shareKeys() value {
	s := &c.Share
	return table(strict,
		field{"remote", "The Git remote that holds verdicts.", str(&s.Remote)},
		field{"url", "The Bazel HTTP cache that holds verdicts and outputs.", cacheURL(&s.URL)},
		field{"signers", "The file of trusted SSH keys. Default: discern/signers.", innerPath(&s.Signers)},
		field{"timeout", "How long a gate waits for a store; 0 is no limit. Default: 1.7 seconds.", duration(&s.Timeout)},
	).then(func(*decoder, *node) { s.IsSet = true })
}

func cacheURL(target *string) value {
	return value{
		schema: func() *Schema { return &Schema{Type: "string", Pattern: `^(https?://[^/@?#]+(/[^?#]*)?)?$`} },
		decode: func(d *decoder, n *node) {
			if !d.expect(n, "an address", unstable.String) {
				return
			}
			*target = n.text
			if _, err := ParseCacheURL(n.text); err != nil && n.text != "" {
				d.add(n.start, "%s: %v", n.path(), err)
			}
		},
	}
}

// ParseCacheURL reads the address of a cache. Its errors never quote the
// address, which may hold a password.
func ParseCacheURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "":
		return nil, errors.New("expected an address such as https://cache.example.com/app")
	case parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "":
		return nil, errors.New("expected an address with no password, ? or #; a secret belongs in DISCERN_SHARE_TOKEN")
	}
	parsed.Path, parsed.RawPath = strings.TrimRight(parsed.Path, "/"), ""
	return parsed, nil
}
