package git

import "slices"

// Unlanded has the parents of commits that the trunk lacks. It answers questions
// about them that would each take a Git process.
type Unlanded map[ID][]ID

// Walk returns the commits that the tips have and the trunk lacks, and the
// trunk's commits that those rest on.
func (u Unlanded) Walk(tips ...ID) (own map[ID]bool, boundary []ID) {
	own = map[ID]bool{}
	for queue := slices.Clone(tips); len(queue) > 0; queue = queue[1:] {
		switch parents, isUnlanded := u[queue[0]]; {
		case !isUnlanded:
			boundary = append(boundary, queue[0])
		case !own[queue[0]]:
			own[queue[0]], queue = true, append(queue, parents...)
		}
	}
	slices.Sort(boundary)
	return own, slices.Compact(boundary)
}

// Newest returns those of some unlanded commits that no other of them contains, in their order.
func (u Unlanded) Newest(commits []ID) []ID {
	var parents []ID
	for _, commit := range commits {
		parents = append(parents, u[commit]...)
	}
	contained, _ := u.Walk(parents...)
	return slices.DeleteFunc(slices.Clone(commits), func(commit ID) bool { return contained[commit] })
}
