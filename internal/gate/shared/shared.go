// Package shared is the gate's side of sharing. It runs git-discern-share for
// all that needs the network, so that no other tool links a client.
package shared

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/receipt"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/trust"
)

// OfflineVariable does for every command what --offline does for one.
const OfflineVariable = "DISCERN_OFFLINE"

// IsOffline reads OfflineVariable.
func IsOffline() bool {
	isOn, _ := proc.Switch(OfflineVariable)
	return isOn
}

// A Query is what the gate gives `share serve` on stdin. It has keys or receipts.
type Query struct {
	Policy *trust.Policy `json:"policy"`
	// Failed hands back what earlier answers had there, so that a store which fails costs its time once.
	Failed []string `json:"failed"`
	// Wait is how long an answer to a lookup is worth waiting for. A share.timeout in the config overrules it.
	Wait time.Duration `json:"wait"`
	// SureWait is the part of Wait that comes from jobs which have been timed here. The rest is a guess.
	SureWait time.Duration `json:"sure_wait"`

	// Keys are looked up. Unless it is a dry run, the outputs of their passes are stored.
	Keys       []string `json:"keys"`
	DryRun     bool     `json:"dry_run"`
	StoreLimit int64    `json:"store_limit"`

	// Receipts are pushed, if there is a key to sign with.
	Receipts []*receipt.Receipt `json:"receipts"`
}

// An Answer is the `data` of `share serve`.
type Answer struct {
	Passes []*store.Result `json:"passes"`
	Pushed []string        `json:"pushed"`
	// Failed has the stores that did not work.
	Failed []string `json:"failed"`
}

// A Client remembers what one command has learned, so that no key is asked for
// twice, and a store that fails costs its time once. The zero value is ready.
type Client struct {
	// passes has nil for a key that was asked for in vain.
	passes map[string][]*store.Result
	failed []string
	// isBroken says that the tool itself did not answer.
	isBroken bool
}

// Lookup returns the passes on the query's keys. It asks only for those that it has not asked for yet.
func (c *Client) Lookup(ctx context.Context, repo *git.Repo, query Query) (passes []*store.Result, hints []string) {
	if c.passes == nil {
		c.passes = map[string][]*store.Result{}
	}
	keys := query.Keys
	query.Keys = slices.DeleteFunc(slices.Clone(keys), func(k string) bool {
		_, isAsked := c.passes[k]
		return isAsked
	})
	if len(query.Keys) > 0 {
		var answer Answer
		answer, hints = c.ask(ctx, repo, query)
		for _, k := range query.Keys {
			c.passes[k] = nil
		}
		for _, pass := range answer.Passes {
			c.passes[pass.Key] = append(c.passes[pass.Key], pass)
		}
	}
	for _, k := range keys {
		passes = append(passes, c.passes[k]...)
	}
	return passes, hints
}

// Push shares the passes behind the receipts, and returns the names of their jobs.
func (c *Client) Push(ctx context.Context, repo *git.Repo, policy *trust.Policy, receipts []*receipt.Receipt) (pushed, hints []string) {
	answer, hints := c.ask(ctx, repo, Query{Policy: policy, Receipts: receipts})
	return answer.Pushed, hints
}

// ask turns every failure into a hint, since sharing is advisory.
func (c *Client) ask(ctx context.Context, repo *git.Repo, query Query) (answer Answer, hints []string) {
	if c.isBroken {
		return answer, nil
	}
	query.Failed = c.failed
	reply := result.Result{Data: &answer}
	if err := serve(ctx, repo, query, &reply); err != nil {
		if ctx.Err() != nil {
			return Answer{}, nil
		}
		c.isBroken = true
		return Answer{}, []string{"Nothing is shared: " + Advice(err)}
	}
	c.failed = append(c.failed, answer.Failed...)
	if !reply.OK {
		reply.Hints = append(reply.Hints, text.Sentence(reply.Message)+" "+reply.NextAction)
	}
	return answer, reply.Hints
}

func serve(ctx context.Context, repo *git.Repo, query Query, reply *result.Result) error {
	const tool = suite.ToolPrefix + "share"
	path, err := suite.Locate(tool)
	if err != nil {
		return err
	}
	input, err := json.Marshal(query)
	if err != nil {
		return err
	}
	var output bytes.Buffer
	err = proc.Run(ctx, proc.Command{
		Path: path, Args: []string{"serve", "--json"}, Dir: repo.Dir(), Env: git.EnvWithSecrets(),
		Stdin: bytes.NewReader(input), Stdout: &output, Detach: true,
	})
	if json.Unmarshal(output.Bytes(), reply) != nil {
		return result.Fail(result.ToolMissing, "%s gave no answer (%v)", path, err).Next("Check the install with: git discern doctor")
	}
	return nil
}

// Advice is an error's cause and its fix, for the end of a hint.
func Advice(err error) string {
	failure := result.AsFailure(err)
	return fmt.Sprintf("%s. %s", failure.Message, failure.NextAction)
}
