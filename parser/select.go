package parser

import (
	"strings"

	"github.com/xwb1989/sqlparser"

	"github.com/minisql/minisql/parser/ast"
)

// selectBlock lowers one SELECT. The clauses that the library lacks (DISTINCT ON,
// WINDOW and QUALIFY) are parsed by themselves.
func (p *parser) selectBlock() {
	block := &ast.Select{Pos: p.token.pos}
	p.pass("select")
	p.selectModifiers(block)
	p.passList(func() {
		if block.Items = append(block.Items, p.selectItem()); p.sees(", from") {
			p.advance()
		}
	})
	hasFrom := p.pass("from")
	if hasFrom {
		p.fromList()
	}
	if p.pass("where") {
		p.expression()
	}
	block.GroupByAll = p.accept("group by all")
	if !block.GroupByAll && p.pass("group by") {
		p.passList(p.groupingItem)
	}
	if p.pass("having") {
		p.expression()
	}
	p.windowClauses(block)

	l := p.lowering
	l.blocks.push(func(node *sqlparser.Select) ast.QueryBody {
		for i, item := range node.SelectExprs {
			block.Items[i].Expr = l.convertItem(item)
		}
		if hasFrom {
			block.From = l.convertFromList(node.From)
		}
		block.Where = l.convertCondition(node.Where)
		block.GroupBy = l.convertList(node.GroupBy)
		block.Having = l.convertCondition(node.Having)
		return block
	})
}

func (l *lowering) convertCondition(clause *sqlparser.Where) ast.Expr {
	if clause == nil {
		return nil
	}
	return l.convert(clause.Expr)
}

func (p *parser) selectModifiers(block *ast.Select) {
	block.Hints = p.hints()
	if p.accept("distinct on") {
		p.parseParts(func(args *arguments) { args.parenthesizedList(&block.DistinctOn) })
	} else {
		block.Distinct = p.distinctOrAll()
	}
	block.Hints = append(block.Hints, p.hints()...)
	if p.sees("top") && p.peek().kind == numberToken {
		unsupported(p.token.pos, "TOP (write LIMIT)")
	}
}

func (p *parser) selectItem() (item ast.SelectItem) {
	if p.seesStar() {
		item.Text = p.textOf(p.star)
		return item
	}
	item.Text = p.textOf(p.expression)
	if p.accept("as") || p.seesBareAlias() {
		item.Alias = p.label()
	}
	return item
}

func (c *cursor) seesStar() bool {
	ahead := *c
	for ahead.token.isLabel() {
		if ahead.advance(); !ahead.accept(".") {
			return false
		}
	}
	return ahead.sees("*")
}

func (c *cursor) qualifiedStar() *ast.Star {
	star := &ast.Star{Pos: c.token.pos}
	for !c.accept("*") {
		star.Table = append(star.Table, c.label().Name)
		c.expect(".")
	}
	return star
}

func (p *parser) star() {
	star := p.qualifiedStar()
	if p.accept("exclude") || p.sees("except (") && !p.seesSetOperand() && p.accept("except") {
		if star.Exclude = p.optionalIdents(); star.Exclude == nil {
			star.Exclude = []ast.Ident{p.ident()}
		}
	}
	p.refuse("replace", "* REPLACE")
	p.refuse("rename", "* RENAME")
	p.place(star)
}

// seesSetOperand reports whether a parenthesized query follows the next token.
func (p *parser) seesSetOperand() bool {
	ahead := *p
	ahead.advance()
	return ahead.opensQuery()
}

func (p *parser) groupingItem() {
	grouping := &ast.Grouping{Pos: p.token.pos}
	switch {
	case p.accept("( )"):
		p.place(&ast.Row{Pos: grouping.Pos})
	case p.sees("rollup ("), p.sees("cube ("):
		if p.advance().key == "cube" {
			grouping.Kind = ast.Cube
		}
		p.placeCall(grouping, func(args *arguments) { args.parenthesizedList(&grouping.Items) })
	case p.accept("grouping sets"):
		grouping.Kind = ast.GroupingSets
		p.descend(func() { p.groupingSets(grouping) })
		p.place(grouping)
	default:
		p.expression()
	}
}

func (p *parser) groupingSets(grouping *ast.Grouping) {
	p.parseParts(func(args *arguments) {
		p.parenthesizedList(func() {
			args.begin(appendTo(&grouping.Items))
			p.groupingItem()
		})
	})
}

// windowClauses reads WINDOW and QUALIFY, which dialects put in either order.
func (p *parser) windowClauses(block *ast.Select) {
	for {
		switch {
		case block.Windows == nil && p.accept("window"):
			p.parseParts(func(args *arguments) {
				p.commaSeparated(func() {
					name := p.ident()
					p.expect("as")
					block.Windows = append(block.Windows, ast.NamedWindow{Name: name, Window: p.window(args)})
				})
			})
		case block.Qualify == nil && p.accept("qualify"):
			block.Qualify = p.parseExpr(p.expression)
		default:
			return
		}
	}
}

// hints reads any /*+ … */ comments. A bad hint is the planner's to refuse, with a
// notice, so any text reads as hints, and none hides the one after it.
func (c *cursor) hints() (hints []ast.Hint) {
	for c.token.kind == hintToken {
		t := c.advance()
		body := newCursor(Source{Text: t.value(), Start: after(t.pos, "/*+")})
		for body.token.kind != endToken {
			if !body.accept(",", ")") {
				hints = append(hints, body.hint())
			}
		}
	}
	return hints
}

// hint reads "NAME(a, b)" or "NAME a b". The next "NAME(" ends it, if nothing else has.
func (c *cursor) hint() ast.Hint {
	name := c.advance()
	hint, enclosed := ast.Hint{Pos: name.pos, Name: name.text}, c.accept("(")
	for c.token.kind != endToken && !c.sees(")") && c.peek().key != "(" && (enclosed || !c.sees(",")) {
		if !c.accept(",") {
			hint.Args = append(hint.Args, c.hintArgument())
		}
	}
	return hint
}

// hintArgument reads a dotted name, or any other token.
func (c *cursor) hintArgument() string {
	if !c.token.isLabel() {
		return c.advance().text
	}
	parts := []string{c.advance().value()}
	for c.sees(".") && c.peek().isLabel() {
		c.advance()
		parts = append(parts, c.advance().value())
	}
	return strings.Join(parts, ".")
}
