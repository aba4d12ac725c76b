package minisql

import (
	"errors"

	"github.com/minisql/minisql/parser/ast"
)

func (x *execution) advise(*ast.Advise) error { return errors.ErrUnsupported }
