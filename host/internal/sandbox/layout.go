package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/host/internal/posix"
)

const (
	firstProcess = "/.cairn-init"
	systemPath   = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	// user stands for whoever runs it. Programs that take themselves for root try what they cannot do here.
	user = "1000"
)

// system is what every sandbox has of the host, as globs. Of /etc it names only what programs need in order to
// work: much else there has passwords or tokens, and not only in files that are root's alone.
const system = `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /sys/devices/system/cpu
/etc/alternatives /etc/ld.so.* /etc/ld-musl-* /etc/localtime /etc/timezone /etc/locale.alias /etc/os-release /etc/debian_version
/etc/protocols /etc/services /etc/mime.types /etc/magic /etc/terminfo /etc/inputrc /etc/fonts /etc/groff /etc/manpath.config
/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates /etc/crypto-policies
/etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf
/etc/java-*-openjdk /etc/maven/m2.conf /etc/maven/logging /etc/python3* /etc/perl /etc/vim`

// ownFiles stand in for the host's.
func ownFiles() [][2]string {
	return [][2]string{
		{"/etc/passwd", "cairn:x:" + user + ":" + user + ":cairn:" + home + ":/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n"},
		{"/etc/group", "cairn:x:" + user + ":\nnogroup:x:65534:\n"},
		{"/etc/hosts", "127.0.0.1 localhost cairn\n::1 localhost\n"},
		{"/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"},
	}
}

// A secret is a directory that is hidden where a bind holds it. Only naming it grants it.
type secret struct{ given, real string }

func (s *Sandbox) secrets() (found []secret) {
	for _, place := range [][2]string{{s.config.Home, ""}, {s.config.Home, ".ssh"}, {s.store, ""}, {s.store, "run"}} {
		given := filepath.Join(place[0], place[1])
		dir, err := filepath.EvalSymlinks(given)
		isPrograms := slices.Contains(strings.Split(systemPath, ":"), dir) // as the home of some system users is
		if err == nil && place[0] != "" && !isPrograms {
			found = append(found, secret{given, dir})
		}
	}
	return found
}

// A layout is the arguments that have bubblewrap make a sandbox's files.
type layout struct {
	args    []string
	secrets []string // real paths, outermost first
	binds   []Bind
	sealed  []string // made read-only at the end, once they have their mount points
}

func (l *layout) add(args ...string) { l.args = append(l.args, args...) }

func (l *layout) bind(b Bind) {
	l.add(map[bool]string{false: "--ro-bind", true: "--bind"}[b.Write], b.Host, b.Path)
	l.binds = append(l.binds, b)
	var hidden []string
	for _, secret := range l.secrets {
		if secret != b.Host && posix.Within(secret, b.Host) && !slices.ContainsFunc(hidden, func(dir string) bool { return posix.Within(secret, dir) }) {
			at := filepath.Join(b.Path, strings.TrimPrefix(secret, b.Host))
			l.add("--tmpfs", at)
			hidden, l.sealed = append(hidden, secret), append(l.sealed, at)
		}
	}
}

// layOut takes the descriptor of the first of ownFiles.
func (s *Sandbox) layOut(dir, executable string, readOnly bool, fd int) *layout {
	// As root, a program could change the kernel's settings through a /proc that it could write to.
	l := &layout{sealed: []string{"/proc", "/dev", "/"}}
	l.secrets = []string{filepath.Dir(dir)} // other commands' workspaces are mounted there as they start
	for _, secret := range s.secrets() {
		l.secrets = append(l.secrets, secret.real)
	}
	slices.Sort(l.secrets)
	l.add("--proc", "/proc", "--dev", "/dev", "--symlink", "/tmp", "/var/tmp", "--ro-bind", executable, firstProcess)
	for _, temp := range []string{"/tmp", home, "/dev/shm"} {
		if s.config.TempSize > 0 {
			l.add("--size", strconv.FormatInt(s.config.TempSize, 10))
		}
		l.add("--tmpfs", temp)
	}
	for i, file := range ownFiles() {
		l.add("--perms", "0644", "--file", strconv.Itoa(fd+i), file[0])
	}
	globs := strings.Fields(system)
	if s.config.Net {
		globs = append(globs, "/etc/resolv.conf", "/etc/hosts")
	}
	for _, glob := range globs {
		names, _ := filepath.Glob(glob)
		for _, name := range names {
			switch target, err := filepath.EvalSymlinks(name); {
			case err != nil || slices.ContainsFunc(s.config.Binds, func(b Bind) bool { return posix.Within(name, b.Path) }):
			case target != name && posix.Within(target, "/usr"):
				l.add("--symlink", target, name)
			default:
				l.bind(Bind{Host: target, Path: name})
			}
		}
	}
	l.bind(Bind{Host: dir, Path: Workspace, Write: !readOnly})
	for _, b := range s.config.Binds {
		l.bind(b)
	}
	for _, at := range l.sealed {
		l.add("--remount-ro", at)
	}
	return l
}

// searchPath has those of the host's directories that are in the sandbox, and then the usual ones.
func (l *layout) searchPath(host string) string {
	var dirs []string
	add := func(dir string) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range filepath.SplitList(host) {
		dir, err := filepath.EvalSymlinks(dir)
		for _, b := range l.binds {
			hides := func(secret string) bool { return posix.Within(dir, secret) && !posix.Within(b.Host, secret) }
			if err == nil && posix.Within(dir, b.Host) && !slices.ContainsFunc(l.secrets, hides) {
				add(filepath.Join(b.Path, strings.TrimPrefix(dir, b.Host)))
			}
		}
	}
	for dir := range strings.SplitSeq(systemPath, ":") {
		add(dir)
	}
	return strings.Join(dirs, string(os.PathListSeparator))
}
