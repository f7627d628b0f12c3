package jsonlimit

import (
	"strings"
	"testing"
)

func TestOnlyWhatIsOutsideStringsCounts(t *testing.T) {
	many := strings.Repeat("0,", MaxValues-1)
	for text, refused := range map[string]bool{
		"[" + many + "0]":                false,
		"[" + many + "0,0]":              true,
		strings.Repeat("[", MaxValues+1): true,
		`["` + many + many + `"]`:        false,
		`["\"` + many + many + `"]`:      false,
		`["\\\"` + many + many:           false,
		`["\\",` + many + `""]`:          true,
	} {
		if err := Check([]byte(text)); (err != nil) != refused {
			t.Errorf("%.20s: %v", text, err)
		}
	}
}
