// Package signers reads OpenSSH's allowed_signers format, as ssh-keygen(1)
// describes it, and signs with the user's key.
package signers

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/git-discern/git-discern/internal/project/trust"
)

// Namespace keeps a signature of ours from counting as one of a commit or a
// file, and the other way round.
const Namespace = "git-discern-share"

// ErrUnknown says that no entry has the key.
var ErrUnknown = errors.New("is not among the signers")

// A List is a signers file.
type List struct {
	Entries []Entry
	// Problems tell of the lines that admit nobody, since they cannot be read.
	Problems []string
}

// An Entry admits one key, or the certificates that it signs.
type Entry struct {
	Key ssh.PublicKey

	line                    trust.Line
	principals, namespaces  string
	isAuthority             bool
	validAfter, validBefore time.Time
}

// Parse goes on past a bad line, as ssh-keygen does.
func Parse(lines []trust.Line) (list List) {
	for _, line := range lines {
		if entry, err := parseEntry(line); err != nil {
			list.Problems = append(list.Problems, fmt.Sprintf("line %d %v", line.Number, err))
		} else {
			list.Entries = append(list.Entries, entry)
		}
	}
	return list
}

var principalsAndRest = regexp.MustCompile(`^(?:"([^"]+)"|([^"\s]+))\s+(.*)$`)

func parseEntry(line trust.Line) (Entry, error) {
	errShape := errors.New("is not a name, any options, and a public key")
	fields := principalsAndRest.FindStringSubmatch(line.Text)
	if fields == nil {
		return Entry{}, errShape
	}
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(fields[3]))
	if err != nil {
		return Entry{}, errShape
	}
	entry := Entry{Key: key, line: line, principals: fields[1] + fields[2], namespaces: "*"}
	for _, option := range options {
		if err := entry.set(option); err != nil {
			return Entry{}, err
		}
	}
	return entry, nil
}

func (e *Entry) set(option string) (err error) {
	name, quoted, hasValue := strings.Cut(option, "=")
	value := strings.Trim(quoted, `"`)
	switch name = strings.ToLower(name); {
	case name == "cert-authority" && !hasValue:
		e.isAuthority = true
	case hasValue && quoted != `"`+value+`"`:
		err = fmt.Errorf("lacks the quotes around the value of %q", name)
	case name == "namespaces":
		e.namespaces = value
	case name == "valid-after":
		e.validAfter, err = parseTime(value)
	case name == "valid-before":
		e.validBefore, err = parseTime(value)
	default:
		err = fmt.Errorf("has the unknown option %q", name)
	}
	return err
}

func parseTime(value string) (time.Time, error) {
	zone := time.Local
	digits, isUTC := strings.CutSuffix(strings.ToUpper(value), "Z")
	if !isUTC {
		digits, isUTC = strings.CutSuffix(digits, "UTC")
	}
	if isUTC {
		zone = time.UTC
	}
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if parsed, err := time.ParseInLocation(layout, digits, zone); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, fmt.Errorf("has the time %q, which is not like 20300131 or 203001311200Z", value)
}

// An Admission is the entry that lets a key sign, and under which name.
type Admission struct {
	Entry
	// Voucher has a zero Until if the key never expires.
	Voucher trust.Voucher
}

// Admit finds the entry that lets key sign at the time now. Its error
// completes a sentence that begins with the key.
func (l List) Admit(key ssh.PublicKey, now time.Time) (Admission, error) {
	var refusal error
	for _, entry := range l.Entries {
		if !entry.has(key) {
			continue
		}
		voucher, err := entry.admit(key, now)
		if err == nil {
			return Admission{entry, voucher}, nil
		}
		refusal = cmp.Or(refusal, fmt.Errorf("of %s %w", entry.principals, err))
	}
	return Admission{}, cmp.Or(refusal, ErrUnknown)
}

func (e Entry) has(key ssh.PublicKey) bool {
	if e.isAuthority {
		certificate, isCertificate := key.(*ssh.Certificate)
		if !isCertificate {
			return false
		}
		key = certificate.SignatureKey
	}
	return bytes.Equal(key.Marshal(), e.Key.Marshal())
}

func (e Entry) admit(key ssh.PublicKey, now time.Time) (trust.Voucher, error) {
	name, _, _ := strings.Cut(e.principals, ",")
	voucher := trust.Voucher{Signer: name, Line: e.line.Digest, Until: e.validBefore}
	switch {
	case !matches(e.namespaces, Namespace):
		return voucher, errors.New("may not sign in the namespace " + Namespace)
	case now.Before(e.validAfter):
		return voucher, errors.New("is not valid until " + e.validAfter.Format(time.DateOnly))
	case !e.validBefore.IsZero() && now.After(e.validBefore):
		return voucher, errors.New("expired on " + e.validBefore.Format(time.DateOnly))
	}
	if certificate, isCertificate := key.(*ssh.Certificate); isCertificate && e.isAuthority {
		return e.admitCertificate(certificate, voucher, now)
	}
	return voucher, nil
}

func (e Entry) admitCertificate(certificate *ssh.Certificate, voucher trust.Voucher, now time.Time) (trust.Voucher, error) {
	checker := ssh.CertChecker{Clock: func() time.Time { return now }}
	// Critical options restrict logins, so ssh-keygen ignores them for a signature.
	checker.SupportedCriticalOptions = slices.Collect(maps.Keys(certificate.CriticalOptions))
	for _, name := range certificate.ValidPrincipals {
		if certificate.CertType == ssh.UserCert && matches(e.principals, name) && checker.CheckCert(name, certificate) == nil {
			voucher.Signer = name
			if certificate.ValidBefore < 1<<40 {
				voucher.Until = Earlier(voucher.Until, time.Unix(int64(certificate.ValidBefore), 0))
			}
			return voucher, nil
		}
	}
	return voucher, errors.New("has a certificate that has expired, or is not for such a name")
}

// Earlier takes a zero limit for none.
func Earlier(limit, other time.Time) time.Time {
	if limit.IsZero() || other.Before(limit) {
		return other
	}
	return limit
}

// matches reads a list of patterns as ssh_config(5) does: with *, ? and !.
func matches(patterns, name string) (matched bool) {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern, isNegated := strings.CutPrefix(pattern, "!")
		if found, _ := regexp.MatchString("^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$", name); found {
			if isNegated {
				return false
			}
			matched = true
		}
	}
	return matched
}

// Line is the entry that lets key sign passes, and nothing else, as name.
func Line(name string, key ssh.PublicKey) string {
	if strings.ContainsAny(name, " \t#") {
		name = `"` + name + `"`
	}
	return fmt.Sprintf("%s namespaces=%q %s", name, Namespace, bytes.TrimSpace(ssh.MarshalAuthorizedKey(key)))
}
