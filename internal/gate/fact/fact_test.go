package fact

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A world is a view in which each thing has a state, and a few are required or mentioned.
type world struct {
	states    map[string]string
	required  []Fact
	mentioned []string
}

func (w world) State(f Fact) string {
	switch f.Kind {
	case File, Ambient, Variable:
		return w.states[f.Name]
	case Folder:
		var below []string
		for _, name := range slices.Sorted(maps.Keys(w.states)) {
			if f.Name == "." || strings.HasPrefix(name, f.Name+"/") {
				below = append(below, name+"="+w.states[name])
			}
		}
		return "folder of " + strings.Join(below, " ")
	}
	return Unknown
}

func (w world) Required(Set) Set { return NewSet(w.required...) }

func (w world) Mentioned(_ Set, names []Fact) []Fact {
	return slices.DeleteFunc(names, func(f Fact) bool { return !slices.Contains(w.mentioned, f.Name) })
}

func (world) Covers(string, Fact) bool { return true }

func file(name, state string) Fact { return Fact{Kind: File, Name: name, State: state} }

func TestCheck(t *testing.T) {
	now := world{
		states:    map[string]string{"a": "1", "flux": Unknown, "/etc/x": "2", "SEEN": "3", "UNSEEN": "4"},
		mentioned: []string{"SEEN"},
	}
	ambient := func(name, state string) Fact { return Fact{Kind: Ambient, Name: name, State: state} }
	for _, c := range []struct {
		name            string
		facts, required []Fact
		want            []string
	}{
		{name: "no facts"},
		{name: "the same file", facts: []Fact{file("a", "1")}},
		{name: "another content", facts: []Fact{file("a", "2")}, want: []string{"a"}},
		{name: "a file that has gone", facts: []Fact{file("b", "1")}, want: []string{"b"}},
		{name: "a file that has come", facts: []Fact{file("a", Absent)}, want: []string{"a"}},
		{name: "a file that is still absent", facts: []Fact{file("b", Absent)}},
		{name: "as the job left it", facts: []Fact{{File, "a", "0", "1"}}},
		{name: "neither as found nor as left", facts: []Fact{{File, "a", "0", "2"}}, want: []string{"a"}},
		{name: "unknown then", facts: []Fact{file("a", Unknown)}, want: []string{"a"}},
		{name: "unknown both times", facts: []Fact{file("flux", Unknown)}, want: []string{"flux"}},
		{name: "an unknown kind", facts: []Fact{{Kind: "later", Name: "a", State: "1"}}, want: []string{"a"}},
		{name: "the inside first", facts: []Fact{file("/etc/x", "0"), file("a", "0")}, want: []string{"a", "/etc/x"}},
		{name: "a requirement that it lacks", required: []Fact{file("a", "1")}, want: []string{"a"}},
		{name: "a mentioned variable", facts: []Fact{ambient("SEEN", "0")}, want: []string{"SEEN"}},
		{name: "a variable that nothing mentions", facts: []Fact{ambient("UNSEEN", "0")}},
		{name: "a new one of each", required: []Fact{ambient("SEEN", "3"), ambient("UNSEEN", "4")}, want: []string{"SEEN"}},
		{name: "a declared variable", facts: []Fact{{Kind: Variable, Name: "UNSEEN"}}, want: []string{"UNSEEN"}},
	} {
		now.required = c.required
		var got []string
		for mismatch := range Check(NewSet(c.facts...), now) {
			got = append(got, mismatch.Name)
		}
		if !slices.Equal(got, c.want) || Holds(Check(NewSet(c.facts...), now)) != (c.want == nil) {
			t.Errorf("%s: the mismatches are %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTwoFactsAboutOneThing(t *testing.T) {
	for _, c := range [][3]Fact{
		{file("a", "1"), file("a", "1"), file("a", "1")},
		{file("a", "1"), file("a", "2"), file("a", Unknown)},
		{file("a", Absent), file("a", "1"), file("a", Unknown)},
		{{File, "a", "1", "2"}, {File, "a", "2", "3"}, {File, "a", "1", "3"}},
	} {
		if got := NewSet(c[0], c[1]).List(); !slices.Equal(got, c[2:]) {
			t.Errorf("%v and %v give %v", c[0], c[1], got)
		}
	}
}

func randomPath(random *rand.Rand) string {
	name := fmt.Sprint("f", random.IntN(12))
	for range random.IntN(4) {
		name = []string{"a", "a.b", "ab", "\xff é"}[random.IntN(4)] + "/" + name
	}
	return name
}

func randomWorld(random *rand.Rand) (w world, facts []Fact) {
	w.states = map[string]string{}
	for range random.IntN(400) {
		w.states[randomPath(random)] = fmt.Sprint(random.IntN(3))
	}
	for range 1 + random.IntN(400) {
		name := randomPath(random)
		facts = append(facts, file(name, w.states[name]))
	}
	return w, NewSet(facts...).List()
}

func TestASetIsItsFactsInAnyOrderAndForm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		_, facts := randomWorld(random)
		shuffled := slices.Clone(facts)
		random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		set, decoded := NewSet(shuffled...), Set{}
		encoded, err := json.Marshal(set)
		if err = errors.Join(err, json.Unmarshal(encoded, &decoded)); err != nil || !decoded.Equal(NewSet(facts...)) {
			t.Fatalf("%v came back as %v: %v", facts, decoded.List(), err)
		}
		name := randomPath(random)
		isListed := slices.ContainsFunc(facts, func(f Fact) bool { return f.Name == name })
		if _, found := set.Find(File, name); found != isListed {
			t.Fatalf("%q is found (%t) in %v", name, found, facts)
		}
		want := slices.DeleteFunc(slices.Clone(facts), func(f Fact) bool { return !strings.HasPrefix(f.Name, "a/") })
		if got := slices.Collect(set.Below(File, "a/")); !slices.Equal(got, want) {
			t.Fatalf("below a/ are %v, want %v", got, want)
		}
	}
}

func TestSetsCombineAsTheirListsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 100 {
		_, some := randomWorld(random)
		_, others := randomWorld(random)
		set, other := NewSet(some...), NewSet(others...)
		if got, want := set.With(others...), NewSet(slices.Concat(some, others)...); !got.Equal(want) {
			t.Fatalf("together they are %v, want %v", got.List(), want.List())
		}
		isInOther := func(f Fact) bool {
			return slices.ContainsFunc(others, func(each Fact) bool { return each.Name == f.Name })
		}
		want := slices.DeleteFunc(slices.Clone(some), isInOther)
		if got := slices.Collect(set.Without(other)); !slices.Equal(got, want) {
			t.Fatalf("the rest is %v, want %v", got, want)
		}
		if got := set.Filter(func(f Fact) bool { return !isInOther(f) }); !got.Equal(NewSet(want...)) {
			t.Fatalf("filtered, it is %v, want %v", got.List(), want)
		}
	}
}

func TestAWiderSetMissesNoChange(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 100 {
		w, facts := randomWorld(random)
		most := 1 + random.IntN(100)
		wide := NewSet(Widen(slices.Clone(facts), most, w)...)
		if len(wide.List()) > most || !Holds(Check(wide, w)) {
			t.Fatalf("widened to %d, it has %d facts, and holds: %t", most, len(wide.List()), Holds(Check(wide, w)))
		}
		for range 5 {
			changed, name := world{states: maps.Clone(w.states)}, facts[random.IntN(len(facts))].Name
			if changed.states[name] = "new"; Holds(Check(wide, changed)) {
				t.Fatalf("%v holds after a change to %s", wide.List(), name)
			}
		}
	}
}

func TestACrowdedFolderWidensNoOther(t *testing.T) {
	w := world{states: map[string]string{}}
	few := []string{"/usr/lib/one/libc.so", "/usr/lib/one/libm.so", "src/deep/down/a", "src/deep/down/b"}
	names := slices.Clone(few)
	for i := range 1000 {
		names = append(names, fmt.Sprintf("crowd/%d/%d", i/10, i%10))
	}
	var facts []Fact
	for _, name := range names {
		w.states[name] = "1"
		facts = append(facts, Fact{Kind: File, Name: name, State: "1"})
	}
	wide := NewSet(Widen(facts, 500, w)...)
	if count := len(wide.List()); count > 500 || count < 490 {
		t.Errorf("it has %d facts, want nearly 500", count)
	}
	for _, name := range few {
		if _, isKept := wide.Find(File, name); !isKept {
			t.Errorf("%s was merged", name)
		}
	}
}
