package claim

import (
	"errors"
	"slices"
)

// A Topic is something that a store can be asked for records of.
type Topic string

// OfKey asks for the passes on a key.
func OfKey(k string) Topic { return Topic("key " + k) }

// OfJob asks for recent passes of a job on any key, to explain a miss.
func OfJob(name string) Topic { return Topic("job " + name) }

// Topics lists what the claim answers.
func (c Claim) Topics() (topics []Topic) {
	for _, pass := range c.Passes {
		topics = append(topics, OfKey(pass.Key), OfJob(pass.Name))
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Unusable is the error for one bad thing in a store that works. Such a store
// can still be written to, which often mends it.
type Unusable string

func (u Unusable) Error() string { return string(u) }

// IsFault reports whether err is of a store that does not work.
func IsFault(err error) bool {
	_, works := errors.AsType[Unusable](err)
	return err != nil && !works
}
