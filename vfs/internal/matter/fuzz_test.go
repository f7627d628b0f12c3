package matter

import (
	"math/big"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

// FuzzParse takes front matter, and a text that is both a condition and a value to compare its fields with.
func FuzzParse(f *testing.F) {
	for _, e := range edits {
		f.Add(strings.ReplaceAll(plain, e[0], e[1]), "status>=1 Mar 2025 2:30 pm +01:00")
	}
	f.Add("---\na: &a {b: 03/04/2025, c: '1,500'}\nd: {<<: *a}\n---\n", "d.b<2025年3月1日")
	f.Add("+++\n[a]\nb = 2025-03-01\nc = [1.5, '''x''']\n+++\nTitle\n===\n", "2025-02-28")
	f.Add("---\nid: 12345678901234567890\nat: 2025-03-01T14:30:05+08:00\n---\n", "2025-03-01T06:30:05Z")
	f.Fuzz(func(t *testing.T, text, condition string) {
		m := Parse([]byte(text))
		checkBounds(t, []byte(text), m)
		if !strings.Contains(text, "\r") && len(text) < MaxSize/2 {
			crlf := Parse([]byte("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")))
			if crlf.Body = m.Body; m.Body > 0 && !reflect.DeepEqual(m, crlf) {
				t.Errorf("%+v, but with a BOM and CRLF %+v", m, crlf)
			}
		}
		if c, err := ParseCondition(condition); err == nil {
			if ok, warning := c.Holds(m.Fields); ok && warning != "" {
				t.Errorf("holds, yet warns: %s", warning)
			}
		}
		for _, field := range m.Fields[:min(len(m.Fields), 4)] {
			checkOrder(t, field.Value, condition)
		}
	})
}

// checkOrder holds the comparisons to each other, and to plainOrder.
func checkOrder(t *testing.T, value, operand string) {
	holds := map[string]bool{}
	for _, op := range []string{"<", "=", ">", "<=", ">=", "!="} {
		c, err := ParseCondition("k" + op + "'" + operand + "'")
		if err != nil {
			return
		}
		holds[op], _ = c.Holds([]Field{{"k", value}})
	}
	lt, eq, gt := holds["<"], holds["="], holds[">"]
	if (lt || eq) && (gt || !holds["<="]) || (gt || eq) && (lt || !holds[">="]) || eq && holds["!="] {
		t.Errorf("%q with %q: %v", value, operand, holds)
	}
	if sign, ok := plainOrder(value, operand); ok && [3]bool{lt, eq, gt} != [3]bool{sign < 0, sign == 0, sign > 0} {
		t.Errorf("%q with %q: %v, want %d", value, operand, holds, sign)
	}
}

var (
	decimal = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,30})?$`)
	instant = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|[+-](0\d|1[0-4]):[0-5]\d)$`)
)

// plainOrder compares the spellings that the standard library can.
func plainOrder(a, b string) (sign int, ok bool) {
	if decimal.MatchString(a) && decimal.MatchString(b) {
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		return x.Cmp(y), true
	}
	layout := time.DateOnly
	if instant.MatchString(a) && instant.MatchString(b) {
		layout = time.RFC3339
	}
	x, errX := time.Parse(layout, a)
	y, errY := time.Parse(layout, b)
	return x.Compare(y), errX == nil && errY == nil
}
