package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
)

func build(t *testing.T, source string, goal Goal) (*Graph, error) {
	t.Helper()
	parsed, err := config.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return Build(parsed, goal, nil)
}

func names(nodes []*Node) (all []string) {
	for _, node := range nodes {
		all = append(all, node.Job.Name())
	}
	return all
}

func TestWhatEachGoalLinks(t *testing.T) {
	const source = `[jobs]
test = "t"
unit = { stage = "test", run = "u", needs = [] }
build = "b"
lint = { run = "l", at_commit = false }
types = { stage = "check", run = "y", needs = ["build"] }
format = "f"
[standards.cover]
producer = "test"
direction = "up"
limit = 1`
	// Each job is followed by its needs. A "-" marks one that is left out, and a "?" one that is only measured.
	for want, goal := range map[string]Goal{
		"format build lint:build types:build test:build unit standards.cover:test": {Command: Done},
		"format build lint:build types:build":                                      {Command: Prepare},
		"format build -lint types:build":                                           {Command: Prepare, AtCommit: true},

		"build lint:build": {Command: Prepare, AtCommit: true, Only: []string{"lint"}},
		"build test:build": {Command: Test, Only: []string{"test"}, Args: []string{"x"}},

		"build test:build unit ?standards.cover:test": {Command: Test},
		"unit":                                  {Command: Done, Only: []string{"unit"}},
		"build test:build standards.cover:test": {Command: Standards},
		"format build lint:build types:build -test unit -standards.cover:test":      {Command: Done, Skip: []string{"test"}},
		"format -build lint:build types:build test:build unit standards.cover:test": {Command: Done, Skip: []string{"build"}},
	} {
		g, err := build(t, source, goal)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, node := range g.Nodes {
			mark := map[bool]string{true: "-"}[node.IsSkipped] + map[bool]string{true: "?"}[node.MeasureOnly]
			got = append(got, mark+strings.Join(names(append([]*Node{node}, node.Needs...)), ":"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v links\n%s, want\n%s", goal, strings.Join(got, " "), want)
		}
	}
}

func TestAnUnknownNameIsRefused(t *testing.T) {
	for _, goal := range []Goal{{Command: Done, Only: []string{"tset"}}, {Command: Done, Skip: []string{"tset"}}} {
		if _, err := build(t, "jobs.test = 't'", goal); !result.Is(err, result.UnknownJob) {
			t.Errorf("%+v gives %v", goal, err)
		}
	}
}

func randomConfig(random *rand.Rand) string {
	var lines []string
	var earlier []string
	for _, stage := range []string{"fix", "build", "check", "test"} {
		for i := range 1 + random.IntN(4) {
			line := fmt.Sprintf("jobs.%s%d = { stage = %q, run = 'x'", stage, i, stage)
			if random.IntN(2) == 0 {
				needs := slices.DeleteFunc(slices.Clone(earlier), func(string) bool { return random.IntN(3) > 0 })
				line += ", needs = " + text.TOMLList(needs)
			}
			lines, earlier = append(lines, line+" }"), append(earlier, fmt.Sprint(stage, i))
		}
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return strings.Join(lines, "\n")
}

func TestAJobFollowsTheSameNeedsUnderEveryGoal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		source := randomConfig(random)
		whole, err := build(t, source, Goal{Command: Done})
		if err != nil {
			t.Fatal(err)
		}
		one := whole.Nodes[random.IntN(len(whole.Nodes))].Job.Name()
		goals := []Goal{{Command: Done}, {Command: Prepare}, {Command: Test}, {Command: Done, Only: []string{one}}}
		for _, goal := range goals {
			g, err := build(t, source, goal)
			if err != nil {
				t.Fatal(err)
			}
			for i, node := range g.Nodes {
				if want := names(whole.Node(node.Job.Name()).Needs); !slices.Equal(names(node.Needs), want) {
					t.Fatalf("under %+v, %s needs %v, and not %v, in\n%s", goal, node.Job.Name(), names(node.Needs), want, source)
				}
				if slices.ContainsFunc(g.Nodes[i:], node.Follows) {
					t.Fatalf("under %+v, %s comes before one of its needs, in\n%s", goal, node.Job.Name(), source)
				}
			}
		}
	}
}
