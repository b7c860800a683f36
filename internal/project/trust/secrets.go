package trust

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/project"
)

// awsCredentials are the variables that hold AWS credentials, or that can be traded for some.
var awsCredentials = []string{
	"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN",
	"AWS_SECURITY_TOKEN", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
	"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN",
	"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
}

// StoreCredentials names the variables with the credentials of the project's S3 store, which its commands do not get.
// In a project with no such store, the same variables are the commands' own business.
func StoreCredentials(ctx context.Context, p *project.Project) []string {
	if !slices.ContainsFunc(awsCredentials, func(name string) bool { return os.Getenv(name) != "" }) {
		return nil
	}
	addresses := []string{p.Config.Share.Address()}
	if policy, _ := Read(ctx, p); policy != nil {
		addresses = append(addresses, policy.Address())
	}
	for _, address := range addresses {
		if strings.HasPrefix(strings.ToLower(strings.TrimSpace(address)), "s3:") {
			return slices.Clone(awsCredentials)
		}
	}
	return nil
}
