package proc

import (
	"strings"
	"time"
)

// Location returns the time zone that TZ names, or else UTC. The host's own is not known.
func (s *Spec) Location() *time.Location {
	if name := strings.TrimPrefix(s.Getenv("TZ"), ":"); name != "Local" {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
		return ruledZone(name)
	}
	return time.UTC
}

// ruledZone returns the zone that a rule such as "JST-9" or "CET-1CEST,M3.5.0,M10.5.0/3" describes, or else UTC.
func ruledZone(rule string) *time.Location {
	// Package time reads a rule only from the end of a zone file. This one has a single type, UTC, and no transitions.
	part := "TZif2" + strings.Repeat("\x00", 15+16) + "\x00\x00\x00\x01\x00\x00\x00\x04" + "\x00\x00\x00\x00\x00\x00UTC\x00"
	zone, err := time.LoadLocationFromTZData(rule, []byte(part+part+"\n"+rule+"\n"))
	if err != nil {
		return time.UTC
	}
	return zone
}
