package rewrite

import (
	"github.com/minisql/minisql/internal/expr"
	"github.com/minisql/minisql/internal/function"
	"github.com/minisql/minisql/internal/types"
)

// isHarmless reports whether e may be evaluated on any rows, any number of times.
func isHarmless(e expr.Expr) bool { return !expr.IsVolatile(e) && !function.CanFail(e) }

func hasHazard(e expr.Expr) bool { return contains(e, isHazard) }

// isHazard reports whether a call can itself fail, other than by overflow. Nobody
// guards a sum against that, and treating it as a hazard would pin most arithmetic.
func isHazard(e expr.Expr) bool {
	call, ok := e.(*expr.Call)
	if !ok {
		return false
	}
	switch call.Name {
	case "+", "-", "*", "abs":
		return false
	case "/", "%":
		return !isNeverZero(call.Args[1])
	case expr.Cast:
		from, to := call.Args[0].Type(), call.Result
		if widens(from, to) || from == types.Date && to == types.Timestamp {
			return false
		}
	}
	return !function.TraitsOf(call).Has(function.Safe)
}

// isNeverZero reports whether e is a constant other than zero, or the CASE that NULLIF(x, 0) stands for.
func isNeverZero(e expr.Expr) bool {
	if call, ok := expr.AsCall(e, expr.Case); ok && len(call.Args) == 3 && isNullConstant(call.Args[1]) {
		test, ok := expr.AsCall(call.Args[0], expr.Equal)
		return ok && isZero(test.Args[1]) && expr.Same(uncast(test.Args[0]), uncast(call.Args[2]))
	}
	if inner := uncast(e); inner != e {
		return isNeverZero(inner)
	}
	return isConstant(e) && !isZero(e)
}

// uncast returns a number without the casts that only widen it, and so keep it zero or not.
func uncast(e expr.Expr) expr.Expr {
	if call, ok := expr.AsCall(e, expr.Cast); ok && widens(call.Args[0].Type(), call.Result) {
		return uncast(call.Args[0])
	}
	return e
}

func widens(from, to types.Type) bool {
	return from.IsNumeric() && to.IsNumeric() && from.Kind <= to.Kind && (to.IsFloat() || from.Scale <= to.Scale)
}

func isZero(e expr.Expr) bool {
	constant, ok := e.(expr.Constant)
	return ok && types.Compare(constant.Value, types.FromWord(e.Type(), 0)) == 0
}

// pin returns e with its hazards marked volatile, so that nothing moves them.
func pin(e expr.Expr) expr.Expr {
	if !hasHazard(e) {
		return e
	}
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		if isHazard(e) {
			e.(*expr.Call).Volatile = true // the call is Rewrite's own copy
		}
		return e
	})
}
