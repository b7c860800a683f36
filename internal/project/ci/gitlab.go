package ci

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/project/document"
)

// A pipeline is the top-level keys of .gitlab-ci.yml and of the files that it includes.
type pipeline struct {
	*reader
	root *yaml.Node
	// from has the file in which each key was last set.
	from map[string]string
}

var gitLabKeywords = strings.Fields(`default include stages variables workflow spec image services cache
	before_script after_script`)

func (r *reader) readGitLab(name string) error {
	p := pipeline{reader: r, root: &yaml.Node{Kind: yaml.MappingNode}, from: map[string]string{}}
	if err := p.include(name, 0); err != nil {
		return err
	}
	for id, node := range document.Pairs(p.root) {
		if strings.HasPrefix(id, ".") || slices.Contains(gitLabKeywords, id) {
			continue
		}
		r.current = p.from[id]
		job, err := p.extended(node, 0)
		if err == nil {
			err = p.readJob(id, job)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pipeline) include(name string, depth int) error {
	if depth > maxNesting {
		return tooDeep()
	}
	file, err := p.open(name)
	if err != nil {
		return err
	}
	includes := document.Items(document.Find(file, "include"))
	if one := document.Find(file, "include"); one.Kind == yaml.MappingNode {
		includes = []*yaml.Node{one}
	}
	for _, include := range includes {
		if err := p.spend(); err != nil {
			return err
		}
		local := path.Clean(strings.TrimPrefix(cmp.Or(document.Find(include, "local").Value, include.Value), "/"))
		if content, _ := p.files(local); len(content) == 0 || strings.HasPrefix(local, "..") {
			p.steps = append(p.steps, Step{Path: name, Job: "include", Uses: describeInclude(include), Dir: "."})
		} else if err := p.include(local, depth+1); err != nil {
			return err
		}
	}
	for key := range document.Pairs(file) {
		p.from[key] = name
	}
	p.root = overlay(p.root, file)
	return nil
}

func describeInclude(include *yaml.Node) string {
	parts := document.Texts(include)
	for _, key := range []string{"local", "remote", "template", "component", "project", "file"} {
		parts = append(parts, document.Texts(document.Find(include, key))...)
	}
	return strings.Join(parts, " ")
}

// overlay merges tables as include and extends do: deeply, with the later value winning.
func overlay(base, over *yaml.Node) *yaml.Node {
	if base.Kind != yaml.MappingNode || over.Kind != yaml.MappingNode {
		return over
	}
	joined := &yaml.Node{Kind: yaml.MappingNode}
	at := map[string]int{}
	for _, table := range []*yaml.Node{base, over} {
		for key, node := range document.Pairs(table) {
			if i, isSet := at[key]; isSet {
				joined.Content[i] = overlay(joined.Content[i], node)
				continue
			}
			joined.Content = append(joined.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, node)
			at[key] = len(joined.Content) - 1
		}
	}
	return joined
}

func (p *pipeline) extended(job *yaml.Node, depth int) (*yaml.Node, error) {
	if depth > maxNesting {
		return nil, tooDeep()
	}
	joined := &yaml.Node{Kind: yaml.MappingNode}
	for _, name := range document.Texts(document.Find(job, "extends")) {
		if err := p.spend(); err != nil {
			return nil, err
		}
		parent, err := p.extended(document.Find(p.root, name), depth+1)
		if err != nil {
			return nil, err
		}
		if parent.Kind == yaml.MappingNode {
			joined = overlay(joined, parent)
		}
	}
	return overlay(joined, job), nil
}

// flattened lists the items of a list that may hold lists and !reference tags.
func (p *pipeline) flattened(list *yaml.Node, depth int) (items []*yaml.Node) {
	switch {
	case list.IsZero(), depth > maxNesting, p.spend() != nil:
		return nil
	case list.Tag == "!reference":
		return p.flattened(document.Find(p.root, document.Texts(list)...), depth+1)
	case list.Kind != yaml.SequenceNode:
		return []*yaml.Node{list}
	}
	for _, item := range document.Items(list) {
		items = append(items, p.flattened(item, depth+1)...)
	}
	return items
}

// setting is a job's key, or else the pipeline's default.
func (p *pipeline) setting(job *yaml.Node, key string) *yaml.Node {
	for _, table := range []*yaml.Node{job, document.Find(p.root, "default")} {
		if node := document.Find(table, key); !node.IsZero() {
			return node
		}
	}
	return document.Find(p.root, key)
}

func (p *pipeline) readJob(id string, job *yaml.Node) error {
	has := func(key string) bool { return !document.Find(job, key).IsZero() }
	var global, own variables
	_ = global.UnmarshalYAML(document.Find(p.root, "variables")) // It never fails.
	_ = own.UnmarshalYAML(document.Find(job, "variables"))
	env := merged(global, own)
	use := max(purposeOf(id, document.Find(job, "stage").Value), purposeUnder(func(e event) truth {
		return p.runs(job, e, env)
	}))
	if has("environment") || has("release") {
		use = max(use, purposeOf(id+" deploy", ""))
	}
	if use == other {
		return p.spend()
	}
	step := Step{Path: p.from[id], Job: id, Dir: ".", IsDoubtful: use == doubtful}
	step.HasServices = len(p.setting(job, "services").Content) > 0
	if has("trigger") {
		step.Uses = "trigger " + id
	}
	switch {
	case has("secrets"), has("id_tokens"):
		step.Obstacle = needsSecret
	case document.Find(job, "allow_failure").Value == "true":
		step.Obstacle = mayFail
	}
	// One shell runs all the lines, so a cd or an export lasts.
	lines := slices.Concat(p.flattened(p.setting(job, "before_script"), 0), p.flattened(document.Find(job, "script"), 0))
	for _, line := range lines {
		step.Run += line.Value + "\n"
	}
	for _, e := range parallelEntries(job) {
		step.Env, step.Unknown = resolveVariables(merged(env, e.known()))
		p.steps = append(p.steps, step)
		if err := p.spend(); err != nil {
			return err
		}
	}
	return nil
}

func parallelEntries(job *yaml.Node) (entries []entry) {
	for _, table := range document.Items(document.Find(job, "parallel", "matrix")) {
		if len(entries) < maxEntries {
			entries = append(entries, combinations(table)...)
		}
	}
	if entries == nil {
		return []entry{{}}
	}
	return entries
}

// resolveVariables fills in the variables that others name, and leaves out those that only CI can fill in.
func resolveVariables(env map[string]string) (known map[string]string, unknowns []string) {
	const longest = 4 << 10
	known = map[string]string{}
	for name, text := range env {
		isKnown := len(text) <= longest
		expanded := os.Expand(text[:min(len(text), longest)], func(other string) string {
			v, isSet := env[other]
			if !isSet || strings.Contains(v, "$") {
				isKnown = false
			}
			return v[:min(len(v), longest)]
		})
		if isKnown {
			known[name] = expanded
		} else {
			unknowns = append(unknowns, name)
		}
	}
	return known, unknowns
}
