package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// A unit is how one kind of number is written.
type unit struct {
	name  string
	parse func(string) (int64, error)
	show  func(int64) string
}

var (
	sizes     = unit{"SIZE", parseSize, showSize}
	durations = unit{"DURATION", parseDuration, showDuration}
	counts    = unit{"N", parseCount, showCount}
)

// parseSize takes 4096, 512MiB or 1.5GB. It refuses what humanize would guess at: commas, and a fraction of a byte.
func parseSize(text string) (int64, error) {
	suffix := strings.TrimLeft(text, "0123456789.")
	whole, fraction, hasPoint := strings.Cut(strings.TrimSuffix(text, suffix), ".")
	switch scale := strings.TrimSuffix(strings.ToLower(strings.TrimPrefix(suffix, " ")), "b"); scale {
	case "", "k", "ki", "m", "mi", "g", "gi", "t", "ti", "p", "pi", "e", "ei":
		n, err := humanize.ParseBigBytes(text)
		isWritten := whole != "" && suffix != " " && utf8.RuneCountInString(suffix) == len(suffix) && (!hasPoint || fraction != "" && scale != "")
		if err == nil && isWritten && n.IsInt64() && !isLost(text, n.Int64()) {
			return n.Int64(), nil
		}
	}
	return 0, errors.New("not a size, such as 4096 or 512MiB")
}

// parseDuration takes those of package time, or whole days.
func parseDuration(text string) (int64, error) {
	d, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || d < 0 || isLost(text, int64(d)) {
		return 0, errors.New("not a duration, such as 30s, 5m, 12h or 7d")
	}
	return int64(d), nil
}

// isLost reports whether a number was rounded to 0, which for a limit would mean none.
func isLost(text string, n int64) bool { return n == 0 && strings.ContainsAny(text, "123456789") }

func parseCount(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, errors.New("not a count, such as 1000")
	}
	return n, nil
}

func showSize(n int64) string { return strings.ReplaceAll(humanize.IBytes(uint64(n)), " ", "") }

func showDuration(n int64) string {
	if d, day := time.Duration(n), 24*time.Hour; d%day == 0 && d/day >= 1 && d/day < 1<<16 {
		return showCount(int64(d/day)) + "d"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(n).String())
}

func showCount(n int64) string { return strconv.FormatInt(n, 10) }

func showTime(t time.Time) string { return t.Format(time.DateTime) }

// amount is a flag for a number in some unit.
type amount struct {
	value *int64
	unit  unit
}

func (a amount) Type() string { return a.unit.name }

func (a amount) String() string {
	if *a.value <= 0 {
		return "0"
	}
	return a.unit.show(*a.value)
}

func (a amount) Set(text string) (err error) {
	*a.value, err = a.unit.parse(text)
	return err
}

// limit is a flag for a field whose 0 is the default, and whose -1 is no limit. Here 0 is no limit.
type limit amount

func (l limit) Type() string   { return amount(l).Type() }
func (l limit) String() string { return amount(l).String() }

func (l limit) Set(text string) error {
	err := amount(l).Set(text)
	if *l.value == 0 {
		*l.value = -1
	}
	return err
}

// moment is a flag for a time, or how long ago it was.
type moment struct {
	inv *invocation
	time.Time
}

func (m *moment) Type() string   { return "TIME" }
func (m *moment) String() string { return "" }

func (m *moment) Set(text string) (err error) {
	if ago, err := parseDuration(text); err == nil {
		m.Time = time.Now().Add(-time.Duration(ago))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if m.Time, err = time.ParseInLocation(layout, text, m.inv.local(time.Now()).Location()); err == nil {
			return nil
		}
	}
	return errors.New("not a time, such as 2026-01-31 or 2026-01-31T09:00:00Z, nor how long ago, such as 2h")
}
