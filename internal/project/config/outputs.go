package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// DefaultStoreLimit is that of gate.store_limit, in bytes.
const DefaultStoreLimit = 2_000_000_000

const sizeSyntax = `^([0-9]+(?:\.[0-9]+)?) ?(?:([kKmMgGtT])(i?))?[bB]?$`

func (g *Gate) storeLimitKey() field {
	return field{"store_limit", `The most that stored outputs may take. Default: "2GB".`, size(&g.StoreLimit)}
}

func size(target *int64) value {
	const wanted = `a size such as "500MB" or "2GiB"`
	return value{
		schema: func() *Schema {
			return &Schema{AnyOf: []*Schema{atLeast("integer", 0), {Type: "string", Pattern: sizeSyntax}}}
		},
		decode: func(d *decoder, n *node) {
			if !d.expect(n, wanted, unstable.String, unstable.Integer) {
				return
			}
			size, isValid := parseSize(n.text)
			if n.kind == unstable.Integer {
				size, isValid = parseNumber(n)
			}
			if *target = int64(min(size, 1<<62)); !isValid || size < 0 {
				d.add(n.start, "%s: expected %s, found %q", n.path(), wanted, n.text)
			}
		},
	}
}

func parseSize(text string) (bytes float64, isValid bool) {
	parts := regexp.MustCompile(sizeSyntax).FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	bytes, _ = strconv.ParseFloat(parts[1], 64)
	step := 1000.0
	if parts[3] != "" {
		step = 1024
	}
	for range strings.Index(" kmgt", strings.ToLower(cmp.Or(parts[2], " "))) {
		bytes *= step
	}
	return bytes, true
}

// OutputPatterns select the ignored files that are stored with the job's pass.
func (j *Job) OutputPatterns() []string {
	if j.Kind == Generator {
		return slices.Concat(j.Paths, j.Outputs)
	}
	return j.Outputs
}

// checkOutputs is for the jobs of the whole project. Those for each package are checked as steps.
func (d *decoder) checkOutputs() {
	jobs := slices.DeleteFunc(slices.Clone(d.config.Jobs), func(job *Job) bool { return job.Each != nil })
	if job, problem := wrongOutputs(jobs); job != nil {
		n := d.nodeOf[job].find("outputs")
		d.add(n.start, "%s: %s", n.path(), problem)
	}
}

// wrongOutputs finds what the patterns alone show to be wrong. Other overlaps come out when a job runs.
func wrongOutputs(jobs []*Job) (_ *Job, problem string) {
	owners := map[string]*Job{}
	for _, job := range jobs {
		for _, line := range job.Outputs {
			plain := strings.Trim(strings.TrimSuffix(strings.TrimSuffix(line, "/**"), "/*"), "/")
			switch owner := owners[plain]; {
			case strings.HasPrefix(line, "!"):
			case slices.Contains(strings.Split(line, "/"), ".."):
				return job, fmt.Sprintf("%q leaves the worktree, where outputs must lie", line)
			case owner != nil && owner != job:
				return job, fmt.Sprintf("%s and %s have the same outputs, %q; give each job files of its own", owner.Name(), job.Name(), line)
			default:
				owners[plain] = job
			}
		}
	}
	return nil, ""
}
