package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

// A bucket is a prefix in an S3-compatible store.
type bucket struct {
	client       *s3.Client
	name, prefix string
	isAnonymous  bool
}

// openBucket takes its credentials, region and endpoint from where the AWS command line does.
// It never asks an instance's metadata service: off AWS, that would hold up every gate that has no credentials.
func openBucket(ctx context.Context, address *url.URL) (*bucket, error) {
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithEC2IMDSClientEnableState(imds.ClientDisabled),
		config.WithDefaultsMode(aws.DefaultsModeLegacy),
		config.WithDefaultRegion("us-east-1"),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(tune)),
		config.WithLogger(logging.Nop{}),
	)
	if err != nil {
		return nil, fmt.Errorf("the AWS settings cannot be read: %w", withoutAnswer(err))
	}
	b := &bucket{name: address.Host, prefix: strings.TrimPrefix(address.Path, "/")}
	// An instance's role is the library's last resort, so here it means that there are no credentials.
	if b.isAnonymous = aws.IsCredentialsProvider(settings.Credentials, (*ec2rolecreds.Provider)(nil)); b.isAnonymous {
		settings.Credentials = aws.AnonymousCredentials{}
	}
	b.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		// Few other servers have a host name for each bucket, or know the newer checksums.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = aws.NopRetryer{}
		o.HTTPClient = boundedClient{o.HTTPClient}
	})
	return b, nil
}

func (b *bucket) key(name string) *string { return new(path.Join(b.prefix, name)) }

func (b *bucket) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: b.key(name)})
	if err != nil {
		return nil, b.explain(err, http.MethodGet)
	}
	return object.Body, nil
}

func (b *bucket) Size(ctx context.Context, name string) (int64, error) {
	object, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: b.key(name)})
	if err != nil {
		return 0, b.explain(err, http.MethodHead)
	}
	return *cmp.Or(object.ContentLength, new(int64(-1))), nil
}

func (b *bucket) Put(ctx context.Context, name string, content Content) error {
	body, err := content.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	input := &s3.PutObjectInput{Bucket: &b.name, Key: b.key(name), Body: body, ContentLength: &content.Size}
	// Readers check every byte, so signing them too would only read each file once more.
	unsigned := s3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
	if _, err := b.client.PutObject(ctx, input, unsigned); err != nil {
		return b.explain(err, http.MethodPut)
	}
	return nil
}

func (*bucket) Trim(context.Context) error { return nil }

const wrongRegion = "the bucket is in another region, so set AWS_REGION"

// meanings words S3's error codes. A server's own words are never shown, since they repeat the key's id.
var meanings = map[string]string{
	"AccessDenied":                 "the credentials need s3:GetObject, s3:ListBucket and, to write, s3:PutObject",
	"AuthorizationHeaderMalformed": wrongRegion,
	"EntityTooLarge":               "a file is larger than it takes",
	"ExpiredToken":                 "the AWS session has expired",
	"InvalidAccessKeyId":           "it does not know the access key",
	"NoSuchBucket":                 "there is no such bucket",
	"PermanentRedirect":            wrongRegion,
	"RequestTimeTooSkewed":         "this machine's clock is wrong",
	"SignatureDoesNotMatch":        "the secret key is wrong",
}

func (b *bucket) explain(err error, method string) error {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		// The library would quote what the program printed.
		return errors.New("the credential_process of the AWS profile gave no credentials")
	}
	answer := answerOf(err)
	if answer == nil {
		return connectionError(err)
	}
	var meaning string
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		meaning = meanings[refusal.ErrorCode()]
	}
	if b.isAnonymous && answer.StatusCode == http.StatusForbidden {
		meaning = "no AWS credentials are set"
	}
	if meaning != "" {
		return statusError(answer, ": "+meaning)
	}
	if answer.StatusCode == http.StatusNotFound && method != http.MethodPut {
		return ErrAbsent
	}
	return statusError(answer, "")
}

// answerOf returns nil if no server answered.
func answerOf(err error) *http.Response {
	failed, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || failed.HTTPStatusCode() == 0 {
		return nil
	}
	return failed.Response.Response
}

// boundedClient cuts short the answers that the library would read to their end: all but an object's bytes.
type boundedClient struct{ s3.HTTPClient }

func (c boundedClient) Do(request *http.Request) (*http.Response, error) {
	const mostBytes = 64 << 10
	answer, err := c.HTTPClient.Do(request)
	if err != nil {
		return nil, err
	}
	if request.Method != http.MethodGet || answer.StatusCode/100 != 2 {
		answer.Body = http.MaxBytesReader(nil, answer.Body, mostBytes)
	}
	return answer, nil
}
