package ci

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/git-discern/git-discern/internal/project/document"
)

// gitLab gives the variables of a plain pipeline. One that is not set is empty.
func (e event) gitLab(env map[string]string) lookup {
	values := merged(env, map[string]string{
		"CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_REF_NAME": e.branch,
		"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": e.branch,
	})
	if e.isPullRequest {
		values["CI_PIPELINE_SOURCE"], values["CI_COMMIT_BRANCH"] = "merge_request_event", ""
	}
	return func(name string) value {
		name = strings.TrimPrefix(name, "$")
		switch v, isSet := values[name]; {
		case isSet:
			return value{text: v}
		case strings.HasPrefix(name, "CI_PROJECT_"), strings.HasPrefix(name, "CI_SERVER_"):
			return unknown
		case !e.isPullRequest || !strings.HasPrefix(name, "CI_MERGE_REQUEST_"):
			return value{}
		case NameHas(name, "id iid"):
			return value{text: "1"}
		case NameHas(name, "target"):
			return value{text: "main"}
		}
		return value{}
	}
}

// runs says whether GitLab starts the job unasked.
func (p *pipeline) runs(job *yaml.Node, e event, env map[string]string) truth {
	find := e.gitLab(env)
	when := document.Find(job, "when").Value
	if rules := document.Find(job, "rules"); !rules.IsZero() {
		return p.applyRules(rules, when, find)
	}
	runs := startsUnasked(when)
	if only := document.Find(job, "only"); !only.IsZero() {
		runs = min(runs, e.isAmong(only, find))
	}
	if except := document.Find(job, "except"); !except.IsZero() && document.Find(except, "changes").IsZero() {
		runs = min(runs, yes-e.isAmong(except, find))
	}
	return runs
}

func startsUnasked(when string) truth {
	return boolean(!slices.Contains([]string{"never", "manual", "on_failure"}, when)).truth()
}

// applyRules goes by the first rule that matches. One about changed files matches some changes.
func (p *pipeline) applyRules(rules *yaml.Node, when string, find lookup) truth {
	runs := no
	for _, rule := range p.flattened(rules, 0) {
		matches := yes
		if condition := document.Find(rule, "if").Value; condition != "" {
			matches = evaluate(condition, find).truth()
		}
		starts := startsUnasked(cmp.Or(document.Find(rule, "when").Value, when))
		if starts == no && !document.Find(rule, "changes").IsZero() {
			continue
		}
		if runs = max(runs, min(matches, starts)); matches == yes {
			break
		}
	}
	return runs
}

// isAmong takes the value of only or except.
func (e event) isAmong(list *yaml.Node, find lookup) truth {
	refs, conditions := document.Texts(list), document.Texts(document.Find(list, "variables"))
	if list.Kind == yaml.MappingNode {
		refs = document.Texts(document.Find(list, "refs"))
	}
	byRef, byVariable := boolean(refs == nil).truth(), boolean(conditions == nil).truth()
	for _, ref := range refs {
		byRef = max(byRef, e.isRef(ref))
	}
	for _, condition := range conditions {
		byVariable = max(byVariable, evaluate(condition, find).truth())
	}
	return min(byRef, byVariable)
}

func (e event) isRef(ref string) truth {
	ref, _, _ = strings.Cut(ref, "@")
	switch {
	case ref == "merge_requests":
		return boolean(e.isPullRequest).truth()
	case ref == "branches", ref == "pushes":
		return boolean(!e.isPullRequest).truth()
	case strings.HasPrefix(ref, "/"):
		return matchSlashed(ref, e.branch)
	}
	return boolean(ref == e.branch).truth()
}
