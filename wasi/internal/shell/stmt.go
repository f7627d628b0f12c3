package shell

import (
	"fmt"
	"slices"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

func (s *shell) stmts(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		if s.isLeaving() {
			return
		}
		s.stmt(stmt)
	}
}

func (s *shell) stmt(stmt *syntax.Stmt) {
	switch s.check(); {
	case s.has(noExec):
	case stmt.Background:
		s.background(stmt)
	default:
		s.foreground(stmt)
	}
}

func (s *shell) foreground(stmt *syntax.Stmt) {
	if stmt.Negated {
		s.tested++
		s.redirected(stmt)
		if s.tested--; !s.isLeaving() {
			s.status = truth(s.status != 0)
		}
	} else if isLeaf := s.redirected(stmt); isLeaf && s.status != 0 && s.tested == 0 && !s.leaving.returning {
		s.failed()
	}
}

// truth returns the status that stands for ok.
func truth(ok bool) int {
	if ok {
		return 0
	}
	return 1
}

func (s *shell) failed() {
	if action := s.traps["ERR"]; action != "" {
		s.runTrap(action)
	}
	if s.has(errExit) {
		if s.subshells > 0 { // only there does bash still have the local variables
			s.runLastTrap("EXIT")
		}
		panic(exiting(s.status))
	}
}

// condition runs statements whose failure is an answer.
func (s *shell) condition(stmts ...*syntax.Stmt) bool {
	s.tested++
	s.stmts(stmts)
	s.tested--
	return s.status == 0
}

// redirected runs a statement's command, and reports whether its status is its own rather than that of one within it.
func (s *shell) redirected(stmt *syntax.Stmt) (isLeaf bool) {
	s.line = s.source.before + int(stmt.Pos().Line())
	defer s.dropSubstitutions(len(s.temporary))
	if call, isCall := stmt.Cmd.(*syntax.CallExpr); isCall || stmt.Cmd == nil {
		if !s.inTrap {
			s.command = stmt
		}
		s.status = s.simple(call, stmt.Redirs)
		s.pipeStatus = []int{s.status}
		return true
	}
	if len(stmt.Redirs) > 0 {
		var saved []savedFile
		defer s.restore(&saved)
		if !s.redirect(stmt.Redirs, &saved) {
			s.status = 1
			return true
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			s.pipeline(cmd)
			return true
		}
		if s.condition(cmd.X) == (cmd.Op == syntax.AndStmt) && !s.isLeaving() {
			s.stmt(cmd.Y)
		}
	case *syntax.Block:
		s.stmts(cmd.Stmts)
	case *syntax.IfClause:
		s.ifClause(cmd)
	case *syntax.WhileClause:
		s.loop(cmd.Do, func() bool { return s.condition(cmd.Cond...) != cmd.Until })
	case *syntax.ForClause:
		s.forClause(cmd)
	case *syntax.CaseClause:
		s.caseClause(cmd)
	case *syntax.TimeClause:
		s.timeClause(cmd)
	default:
		if !s.inTrap {
			s.command = stmt
		}
		s.status = s.leaf(cmd)
		s.pipeStatus = []int{s.status}
		return true
	}
	return false
}

func (s *shell) leaf(cmd syntax.Command) int {
	switch cmd := cmd.(type) {
	case *syntax.Subshell:
		child := s.fork()
		return child.live(func() { child.stmts(cmd.Stmts) })
	case *syntax.FuncDecl:
		if cmd.Name == nil { // the parser lets "() body" through
			s.fatalf("syntax error: a function needs a name")
		}
		s.define(&function{name: cmd.Name.Value, body: cmd.Body, source: s.source})
		return 0
	case *syntax.DeclClause:
		return s.declClause(cmd)
	case *syntax.TestClause:
		return s.testClause(cmd.X)
	case *syntax.ArithmCmd:
		s.traceNode(cmd)
		n, ok := s.tryArithmetic("((: ", cmd.X)
		return truth(ok && n != 0)
	case *syntax.LetClause:
		s.traceNode(cmd)
		n, ok := s.tryArithmetic("let: ", cmd.Exprs...)
		return truth(ok && n != 0)
	}
	return s.errorf("coproc is not supported")
}

func (s *shell) ifClause(clause *syntax.IfClause) {
	for ; clause != nil; clause = clause.Else {
		if len(clause.Cond) == 0 || s.condition(clause.Cond...) || s.isLeaving() {
			s.stmts(clause.Then)
			return
		}
	}
	s.status = 0
}

// loop runs body for as long as next says to.
func (s *shell) loop(body []*syntax.Stmt, next func() bool) {
	s.loops++
	defer func() { s.loops-- }()
	for status := 0; ; status = s.status {
		if s.check(); !next() && !s.isLeaving() {
			s.status = status
			return
		}
		if s.stmts(body); s.leaving.returning {
			return
		}
		if s.leaving.loops > 0 {
			if s.leaving.loops--; s.leaving.loops > 0 || !s.leaving.continuing {
				return
			}
		}
	}
}

func (s *shell) forClause(clause *syntax.ForClause) {
	switch loop := clause.Loop.(type) {
	case *syntax.WordIter:
		items := s.params
		if loop.InPos.IsValid() {
			items = s.fields(loop.Items...)
		}
		if clause.Select {
			s.status = s.errorf("select is not supported")
			return
		}
		header := slices.Clip([]string{"for", loop.Name.Value, "in"})
		s.loop(clause.Do, func() bool {
			if len(items) == 0 || !s.set(ref{name: loop.Name.Value}, items[0]) {
				return false
			}
			if items = items[1:]; s.has(xTrace) {
				s.trace(append(header, showWords(loop.Items)...)...)
			}
			return true
		})
	case *syntax.CStyleLoop:
		step := loop.Init
		s.loop(clause.Do, func() bool {
			n, ok := s.tryArithmetic("((: ", step, loop.Cond)
			step = loop.Post
			return ok && (n != 0 || loop.Cond == nil)
		})
	}
}

func (s *shell) caseClause(clause *syntax.CaseClause) {
	if s.has(xTrace) {
		s.trace("case", show(clause.Word), "in")
	}
	subject, status, falling := s.literal(clause.Word), 0, false
	for _, item := range clause.Items {
		if !falling && !slices.ContainsFunc(item.Patterns, func(w *syntax.Word) bool { return s.pattern(w, noCaseMatch).Match(subject) }) {
			continue
		}
		if status = 0; len(item.Stmts) > 0 {
			s.stmts(item.Stmts)
			status = s.status
		}
		if falling = item.Op == syntax.Fallthrough; item.Op == syntax.Break || s.isLeaving() {
			break
		}
	}
	s.status = status
}

// timeClause gives only the real time: a worker's processor time is not any one command's.
func (s *shell) timeClause(clause *syntax.TimeClause) {
	start := time.Now()
	if clause.Stmt != nil {
		s.stmt(clause.Stmt)
	}
	if took := time.Since(start); clause.PosixFormat {
		s.say(fmt.Sprintf("real %.2f\n", took.Seconds()))
	} else {
		s.say(fmt.Sprintf("\nreal\t%dm%.3fs\n", took/time.Minute, (took % time.Minute).Seconds()))
	}
}
