package joingraph

import "slices"

// Neighbours returns the relations outside s that share a condition with one in it.
func (g *Graph) Neighbours(s Set) (neighbours Set) {
	for i := range s.All() {
		neighbours |= g.Relations[i].neighbours
	}
	return neighbours &^ s
}

// Pairs returns every allowed pair of connected sets that are neighbours, smallest
// first, so that a search meets the plans of both before it joins them. It returns
// none if there are more than budget.
//
// The method is that of Moerkotte and Neumann, "Analysis of Two Existing and One New
// Dynamic Programming Algorithm for the Generation of Optimal Bushy Join Trees without
// Cross Products" (2006). Each set is grown from its first relation, and never takes a
// relation that an earlier step passed over, so no pair is found twice. A condition
// on three or more relations makes them all neighbours.
func (g *Graph) Pairs(budget int) []Pair {
	var pairs []Pair
	partner := func(left Set) bool {
		barred := left | upTo(left.First())
		neighbours := g.Neighbours(left) &^ barred
		for i := range neighbours.All() {
			found := func(right Set) bool {
				if pair := (Pair{left, right}); g.Allows(pair) {
					pairs = append(pairs, pair)
				}
				budget--
				return budget >= 0
			}
			if !found(Only(i)) || !g.grow(Only(i), barred|neighbours&upTo(i), found) {
				return false
			}
		}
		return true
	}
	for i := range slices.Backward(g.Relations) {
		if !partner(Only(i)) || !g.grow(Only(i), upTo(i), partner) {
			return nil
		}
	}
	slices.SortStableFunc(pairs, func(a, b Pair) int { return (a[0] | a[1]).Len() - (b[0] | b[1]).Len() })
	return pairs
}

// grow visits the connected supersets of s that add nothing barred, until visit returns false.
func (g *Graph) grow(s, barred Set, visit func(Set) bool) bool {
	neighbours := g.Neighbours(s) &^ barred
	next := func(subset Set) Set { return (subset - neighbours) & neighbours }
	for subset := next(0); subset != 0; subset = next(subset) {
		if !visit(s|subset) || !g.grow(s|subset, barred|neighbours, visit) {
			return false
		}
	}
	return true
}
