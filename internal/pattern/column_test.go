package pattern

import (
	"fmt"
	"slices"
	"testing"
)

func TestAnIndexThatHasSeenManyPatternsAnswersLikeANewOne(t *testing.T) {
	var files []string
	for i := range 200 {
		files = append(files, fmt.Sprintf("p%d/d%d/%d.x%d", i%7, i%11, i, i%13))
	}
	slices.Sort(files)
	worn, selected := NewIndex(files, nil), 0
	for i := range 2 * scansBeforeIndexing {
		// The last spans the seam between two paths, and must match neither.
		for _, form := range []string{"*.x%d", "%d.*", "d%d/", "**/d%d/*", "p%d", "*x%dp*"} {
			list := Compile([]string{fmt.Sprintf(form, i)})
			got, want := slices.Collect(worn.Select(list).All()), slices.Collect(NewIndex(files, nil).Select(list).All())
			if selected += len(want); !slices.Equal(got, want) {
				t.Errorf("%v selects %v; want %v", list, got, want)
			}
		}
	}
	if worn.fileColumn.suffixes == nil || selected == 0 {
		t.Error("the suffix array was not put to use")
	}
}
