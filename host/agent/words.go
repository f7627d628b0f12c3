package agent

import (
	"fmt"
	"strings"
)

// clip returns valid UTF-8 of up to n bytes.
func clip(text string, n int) string {
	const mark = "[...]"
	if text = strings.ToValidUTF8(text, "\ufffd"); len(text) > n {
		return strings.ToValidUTF8(text[:max(0, n-len(mark))], "") + mark
	}
	return text
}

func plural[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// when returns text if it applies.
func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}
