package rewrite

import (
	"github.com/minisql/minisql/planner/logical"
)

// dropNeedlessSorts removes the sorts whose order nothing sees, and those of one row.
func dropNeedlessSorts(_ *logical.Query, root logical.Node) logical.Node { return sortedIf(true, root) }

func sortedIf(orderMatters bool, n logical.Node) logical.Node {
	switch n := n.(type) {
	case *logical.Sort:
		if !orderMatters || logical.ExactlyOneRow(n.Input) {
			return sortedIf(false, n.Input)
		}
		orderMatters = false
	case *logical.Limit:
		orderMatters = true
	case *logical.Project:
	default:
		orderMatters = false
	}
	for _, input := range n.Inputs() {
		*input = sortedIf(orderMatters, *input)
	}
	return n
}
