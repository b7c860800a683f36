package store

import "testing"

func TestHistoriesAreAlikeButForChance(t *testing.T) {
	t.Parallel()
	before := History{Jobs: map[string]Last{"test": {Duration: 100}}}
	for name, c := range map[string]struct {
		jobs map[string]Last
		want bool
	}{
		"a little slower": {map[string]Last{"test": {Duration: 110}}, true},
		"much quicker":    {map[string]Last{"test": {Duration: 50}}, false},
		"failed":          {map[string]Last{"test": {Duration: 100, Failed: true}}, false},
		"removed":         {map[string]Last{}, false},
		"renamed":         {map[string]Last{"spec": {Duration: 100}}, false},
	} {
		if got := (History{Jobs: c.jobs}).IsLike(before); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
