package config

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"
)

// DefaultSigners is the signers file of a config that names none.
const DefaultSigners = "discern/signers"

// ShareURLVariable takes the place of share.url.
const ShareURLVariable = "DISCERN_SHARE_URL"

const defaultShareLimit = 5_000_000_000

// defaultShareTimeout leaves time to start and end the tool that asks, within 2 seconds.
const defaultShareTimeout = 1700 * time.Millisecond

// Share is the [share] table. Only the trunk's counts: see package trust.
type Share struct {
	// IsSet says that the config has the table, if only an empty one.
	IsSet   bool
	Remote  string
	URL     string
	Signers string
	// Timeout is the least that a gate waits for a store, or with HasTimeout the most.
	Timeout    time.Duration
	HasTimeout bool
	// StoreLimit is the most bytes that a folder of URL may hold.
	StoreLimit int64
}

// Address is that of the store for outputs, or "".
func (s Share) Address() string { return cmp.Or(os.Getenv(ShareURLVariable), s.URL) }

func (c *Config) shareKeys() value {
	s := &c.Share
	return table(strict,
		field{"remote", "The Git remote that holds passes, without their outputs.", str(&s.Remote)},
		field{"url", "The store for passes and outputs: a Bazel HTTP cache, s3://BUCKET/PREFIX or file:///FOLDER.",
			cacheURL(&s.URL)},
		field{"signers", "The file of trusted SSH keys. Default: discern/signers.", innerPath(&s.Signers)},
		field{"timeout",
			"How long a gate waits for a store; 0 is no limit. Default: as long as the jobs would take, " +
				"from 1.7 seconds to a minute.",
			duration(&s.Timeout).then(func(*decoder, *node) { s.HasTimeout = true })},
		field{"store_limit", `The most that a file:// store may hold. Default: "5GB".`, size(&s.StoreLimit)},
	).then(func(*decoder, *node) { s.IsSet = true })
}

func cacheURL(target *string) value {
	return value{
		schema: func() *Schema {
			return &Schema{Type: "string", Pattern: `^((https?|s3)://[^/@?#]+(/[^?#]*)?|file://(localhost)?/[^?#]+)?$`}
		},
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
	if err != nil {
		return nil, errNoAddress
	}
	if parsed.User != nil || strings.ContainsAny(address, "?#") {
		return nil, errors.New("expected an address with no password, ? or #; a secret belongs in DISCERN_SHARE_TOKEN")
	}
	parsed.Path, parsed.RawPath = strings.TrimRight(parsed.Path, "/"), ""
	switch parsed.Scheme {
	case "http", "https":
		if parsed.Hostname() == "" {
			return nil, errNoAddress
		}
	case "s3":
		if parsed.Host == "" || strings.Contains(parsed.Host, ":") {
			return nil, errors.New("expected s3://BUCKET/PREFIX; a server's own address belongs in AWS_ENDPOINT_URL")
		}
	case "file":
		isHere := parsed.Host == "" || parsed.Host == "localhost"
		if !isHere || parsed.Path == "" {
			return nil, errors.New("expected file:// and a folder's absolute path, such as file:///mnt/cache")
		}
	default:
		return nil, errNoAddress
	}
	return parsed, nil
}

var errNoAddress = errors.New(
	"expected an address such as https://cache.example.com/app, s3://BUCKET/PREFIX or file:///FOLDER")
