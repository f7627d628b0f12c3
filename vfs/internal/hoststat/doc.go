// Package hoststat has what differs between systems in the attributes of a host file.
package hoststat
