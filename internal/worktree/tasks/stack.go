package tasks

import "slices"

// Follows reports whether w lands after a branch: its parent, or a task that it carries.
func (w *Work) Follows(branch string) bool {
	if w.Parent != nil && w.Parent.Branch == branch {
		return true
	}
	return slices.ContainsFunc(w.Carried, func(part Part) bool { return part.Of.Branch == branch })
}

// ParentsFirst reorders items so that each comes after those that it follows, and otherwise keeps their order.
func ParentsFirst[T comparable](items []T, workOf func(T) *Work) (ordered []T) {
	seen := map[T]bool{}
	var place func(item T)
	place = func(item T) {
		if seen[item] {
			return
		}
		seen[item] = true
		for _, other := range items {
			if !seen[other] && workOf(item).Follows(workOf(other).Branch) {
				place(other)
			}
		}
		ordered = append(ordered, item)
	}
	for _, item := range items {
		place(item)
	}
	return ordered
}
