package bazel

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/git-discern/git-discern/internal/share/claim"
	"github.com/git-discern/git-discern/internal/state/blobs"
)

// The numbers of the few fields that are used of remote_execution.proto. Its
// generated types would bring gRPC with them.
const (
	commandArguments  protowire.Number = 1
	actionCommand     protowire.Number = 1
	actionInputRoot   protowire.Number = 2
	actionSalt        protowire.Number = 9
	resultOutputFiles protowire.Number = 2
	filePath          protowire.Number = 1
	fileDigest        protowire.Number = 2
	digestHash        protowire.Number = 1
	digestSize        protowire.Number = 2
)

const errNotTheEntry = claim.Unusable("an entry is damaged, or belongs to another job")

func field(number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
}

func encodeDigest(blob Blob) []byte {
	encoded := field(digestHash, []byte(blob.Digest))
	if blob.Size > 0 {
		encoded = protowire.AppendVarint(protowire.AppendTag(encoded, digestSize, protowire.VarintType), uint64(blob.Size))
	}
	return encoded
}

func encodeCommand(arguments ...string) (encoded []byte) {
	for _, argument := range arguments {
		encoded = append(encoded, field(commandArguments, []byte(argument))...)
	}
	return encoded
}

func encodeAction(command Blob, topic claim.Topic) []byte {
	noInputs := encodeDigest(BlobOf(nil))
	return slices.Concat(field(actionCommand, encodeDigest(command)), field(actionInputRoot, noInputs), field(actionSalt, []byte(topic)))
}

// encodeEntry is an ActionResult with an output file for each record. Servers
// rewrite entries, so an entry can only point at what is signed.
func encodeEntry(name blobs.Digest, records ...Blob) (entry []byte) {
	for i, record := range records {
		file := slices.Concat(field(filePath, outputPath(name, i)), field(fileDigest, encodeDigest(record)))
		entry = append(entry, field(resultOutputFiles, file)...)
	}
	return entry
}

// outputPath ties an entry to its name, and sorts as the records do.
func outputPath(name blobs.Digest, position int) []byte {
	if position == 0 {
		return []byte(name)
	}
	return fmt.Appendf(nil, "%s.%02d", name, position)
}

func decodeEntry(entry []byte, name blobs.Digest) (records []Blob, err error) {
	for file := range valuesAt(entry, resultOutputFiles, protowire.BytesType) {
		file, _ = protowire.ConsumeBytes(file)
		record := decodeDigest(bytesAt(file, fileDigest))
		if !bytes.Equal(bytesAt(file, filePath), outputPath(name, len(records))) || !record.Digest.IsValid() {
			return nil, errNotTheEntry
		}
		if records = append(records, record); len(records) == mostRecords {
			break
		}
	}
	if records == nil {
		return nil, errNotTheEntry
	}
	return records, nil
}

func decodeDigest(message []byte) Blob {
	blob := Blob{Digest: blobs.Digest(bytesAt(message, digestHash))}
	for value := range valuesAt(message, digestSize, protowire.VarintType) {
		size, _ := protowire.ConsumeVarint(value)
		blob.Size = int64(min(size, math.MaxInt64))
	}
	return blob
}

// bytesAt returns the value of a message's first field of that number, or nil.
func bytesAt(message []byte, wanted protowire.Number) []byte {
	for value := range valuesAt(message, wanted, protowire.BytesType) {
		value, _ = protowire.ConsumeBytes(value)
		return value
	}
	return nil
}

// valuesAt yields the encoded value of each field of that number and type.
func valuesAt(message []byte, wanted protowire.Number, wantedType protowire.Type) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := message; ; {
			number, kind, length := protowire.ConsumeField(rest)
			if length < 0 {
				return
			}
			_, _, tagLength := protowire.ConsumeTag(rest)
			value := rest[tagLength:length]
			rest = rest[length:]
			if number != wanted || kind != wantedType {
				continue
			}
			if !yield(value) {
				return
			}
		}
	}
}
