package bazel

import (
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

const errNotTheEntry = claim.Unusable("an entry is damaged, or belongs to another key")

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

// encodeEntry is an ActionResult with one output file: the record. Servers
// rewrite entries, so an entry can only point at what is signed.
func encodeEntry(name blobs.Digest, record Blob) []byte {
	return field(resultOutputFiles, slices.Concat(field(filePath, []byte(name)), field(fileDigest, encodeDigest(record))))
}

func decodeEntry(entry []byte, name blobs.Digest) (blobs.Digest, error) {
	file := bytesAt(entry, resultOutputFiles)
	digest := blobs.Digest(bytesAt(bytesAt(file, fileDigest), digestHash))
	if blobs.Digest(bytesAt(file, filePath)) != name || !digest.IsValid() {
		return "", errNotTheEntry
	}
	return digest, nil
}

// bytesAt returns the value of a message's first field of that number, or nil.
func bytesAt(message []byte, wanted protowire.Number) []byte {
	for {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if number == wanted && kind == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tagLength:])
			return value
		}
		message = message[length:]
	}
}
