package minisql

import (
	"errors"

	"github.com/minisql/minisql/parser/ast"
)

func (x *execution) explain(*ast.Explain) error { return errors.ErrUnsupported }
