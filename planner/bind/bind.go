// Package bind turns a syntax tree into a logical plan.
package bind

import (
	"errors"

	"github.com/minisql/minisql/catalog/table"
	"github.com/minisql/minisql/internal/types"
	"github.com/minisql/minisql/parser/ast"
	"github.com/minisql/minisql/planner/logical"
)

// Query returns the plan of a query.
func Query(*ast.Query, Environment) (*logical.Query, error) { return nil, errors.ErrUnsupported }

// Constant returns the value of an expression that reads no table.
func Constant(ast.Expr, Environment) (types.Value, error) {
	return types.Value{}, errors.ErrUnsupported
}

// Insert returns the query for the rows to add to target, in its columns and types.
func Insert(*ast.Insert, *table.Table, Environment) (*logical.Query, error) {
	return nil, errors.ErrUnsupported
}

// Update returns the query for all of target's rows as they will be. After the
// table's columns comes one more, a BOOLEAN that is true in the rows that were updated.
func Update(*ast.Update, *table.Table, Environment) (*logical.Query, error) {
	return nil, errors.ErrUnsupported
}

// Delete returns the query for the rows of target that remain.
func Delete(*ast.Delete, *table.Table, Environment) (*logical.Query, error) {
	return nil, errors.ErrUnsupported
}
