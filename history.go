package minisql

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minisql/minisql/internal/types"
	"github.com/minisql/minisql/parser/ast"
)

// The bounds on what is remembered, so that a long-lived database does not grow.
const (
	rememberedStatements = 1000
	rememberedTextBytes  = 16 << 10
)

// recent keeps the last items added. It is safe for concurrent use.
type recent[T any] struct {
	mutex sync.Mutex
	items []T
	added int
}

func (r *recent[T]) add(item T) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.items) < rememberedStatements {
		r.items = append(r.items, item)
	} else {
		r.items[r.added%rememberedStatements] = item
	}
	r.added++
}

// all returns the items, oldest first.
func (r *recent[T]) all() []T {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	oldest := r.added % rememberedStatements
	return slices.Concat(r.items[oldest:], r.items[:oldest])
}

// pastStatement is a row of sys.queries.
type pastStatement struct {
	id, session int64
	started     time.Time
	text        string
	rows        int64
	stats       Stats
	failure     string
}

// pastQuery is enough to plan one of a session's queries again, as ADVISE does.
type pastQuery struct {
	query      *ast.Query
	parameters []types.Value
	schema     string
}

// clip copies the start of text, so that remembering it keeps no large script alive.
func clip(text string) string {
	if len(text) <= rememberedTextBytes {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:rememberedTextBytes], "") + "…"
}
