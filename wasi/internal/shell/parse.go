package shell

import (
	"cmp"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"mvdan.cc/sh/v3/syntax"
)

// maxReparsed bounds the bytes that one text's repairs may have parsed again.
const maxReparsed = 64 << 20

// parse returns the statements of the lines before any error, too.
func parse(text string) (stmts []*syntax.Stmt, err error) {
	text, disguised := disguise(plain(text))
	for spent := 0; ; spent += len(text) {
		stmts, err = parseAsIs(text)
		repaired := repair(text, stmts, err)
		if repaired == text {
			break
		} else if spent > maxReparsed {
			return nil, cmp.Or(err, errors.New("the script is too intricate to parse; split it"))
		}
		text, disguised = repaired, true
	}
	for err != nil && len(stmts) > 0 && !endsLine(text, stmts[len(stmts)-1]) {
		stmts = stmts[:len(stmts)-1]
	}
	for i := 0; disguised && i < len(stmts); i++ {
		reveal(stmts[i])
	}
	return stmts, err
}

func parseAsIs(text string) (stmts []*syntax.Stmt, err error) {
	for stmt, stmtErr := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if stmtErr != nil {
			err = stmtErr
		} else if err == nil {
			stmts = append(stmts, stmt)
		}
	}
	return stmts, err
}

func endsLine(text string, node syntax.Node) bool {
	rest := strings.TrimLeft(text[min(offset(node.End()), len(text)):], " \t")
	return rest == "" || rest[0] == '\n' || rest[0] == '#'
}

// parseWord reads text as one word, whatever spaces and operators it has. It returns nil if that cannot be done.
func parseWord(text string) *syntax.Word {
	if word, err := parseDocument("${_-" + text + "}"); err == nil && len(word.Parts) == 1 {
		return word.Parts[0].(*syntax.ParamExp).Exp.Word
	}
	return nil
}

// parseArithmetic returns nil if text is not an expression.
func parseArithmetic(text string) syntax.ArithmExpr {
	if stmts, err := parse("(( " + text + " ))"); err == nil && len(stmts) == 1 && len(stmts[0].Redirs) == 0 {
		if cmd, ok := stmts[0].Cmd.(*syntax.ArithmCmd); ok {
			return cmd.X
		}
	}
	return nil
}

// parseDocument reads text as if it were in a here-document.
func parseDocument(text string) (*syntax.Word, error) {
	text, disguised := disguise(text)
	word, err := syntax.NewParser().Document(strings.NewReader(text))
	if word != nil && disguised {
		reveal(word)
	}
	return word, err
}

func isUTF16(text string) bool {
	return strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff")
}

// plain undoes what an editor may have done to a whole script: a BOM, UTF-16, or CRLF.
func plain(text string) string {
	if isUTF16(text) {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().String(text) // it has a BOM
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text
}

// The parser refuses what is not UTF-8, and drops CR before LF. Such a byte goes through it as a private-use character.
const firstDisguise = 0x10fe00

func isDisguise(r rune) bool { return r&^0xff == firstDisguise }

func disguise(text string) (_ string, changed bool) {
	needs := func(r rune) bool { return r == utf8.RuneError || r == '\r' || isDisguise(r) }
	if !strings.ContainsFunc(text, needs) {
		return text, false
	}
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		for _, c := range []byte(text[:size]) {
			if needs(r) {
				b.WriteRune(firstDisguise + rune(c))
			} else {
				b.WriteByte(c)
			}
		}
		text = text[size:]
	}
	return b.String(), true
}

func reveal(root syntax.Node) {
	seen := map[*string]bool{}
	for node := range syntax.Preorder(root) {
		var value *string
		switch node := node.(type) {
		case *syntax.Lit:
			value = &node.Value
		case *syntax.SglQuoted:
			value = &node.Value
		}
		if value == nil || seen[value] || !strings.ContainsFunc(*value, isDisguise) {
			continue
		}
		var b strings.Builder
		for _, r := range *value {
			if isDisguise(r) {
				b.WriteByte(byte(r))
			} else {
				b.WriteRune(r)
			}
		}
		*value, seen[value] = b.String(), true
	}
}

// show returns the text of a node.
func show(node syntax.Node) string {
	var b strings.Builder
	_ = syntax.NewPrinter(syntax.Indent(4), syntax.SpaceRedirects(true)).Print(&b, node) // fails only for kinds of node not given here
	return b.String()
}

func showWords(words []*syntax.Word) []string {
	return mapped(words, func(w *syntax.Word) string { return show(w) })
}
