package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/host/internal/posix"
)

// maxSymlinks is how many Linux follows in one path.
const maxSymlinks = 40

// resolveBinds makes the paths of each bind absolute, and the host's a real one.
func (s *Sandbox) resolveBinds() error {
	binds, given := s.config.Binds, slices.Clone(s.config.Binds)
	for i, b := range given {
		var err error
		if binds[i], err = s.resolve(b); err != nil {
			return fmt.Errorf("bind %s: %w", b.Host, err)
		}
	}
	for _, b := range given {
		if dir := s.writableOnTheWay(b.Host, 0); dir != "" {
			return fmt.Errorf("bind %s: it is reached through %s, where a program could put a symlink to any other file", b.Host, dir)
		}
	}
	slices.SortStableFunc(binds, func(a, b Bind) int { return cmp.Compare(a.Path, b.Path) }) // so that none covers one below it
	return nil
}

func (s *Sandbox) resolve(b Bind) (Bind, error) {
	source, err := filepath.Abs(b.Host)
	if err != nil || b.Host == "" {
		return b, cmp.Or(err, errors.New("the host's path is empty"))
	}
	if b.Host, err = filepath.EvalSymlinks(source); err != nil {
		return b, cmp.Or(errors.Unwrap(err), err)
	}
	switch b.Path = cmp.Or(b.Path, source); {
	case b.Path == "~" || strings.HasPrefix(b.Path, "~/"):
		b.Path = home + b.Path[1:]
	case !path.IsAbs(b.Path):
		b.Path = Workspace + "/" + b.Path
	}
	if b.Path = path.Clean(b.Path); posix.Within(Workspace, b.Path) || posix.Within(b.Path, "/proc") || b.Path == firstProcess || b.Path == path.Dir(home) {
		return b, fmt.Errorf("%s is the sandbox's own; give another path after a colon", b.Path)
	}
	for _, secret := range s.secrets() {
		// Toolchains and dotfiles are often symlinks to somewhere in the home directory.
		grants := b.Host == secret.real || secret.given != filepath.Clean(s.config.Home) && posix.Within(b.Host, secret.real)
		switch {
		case b.Write && secret.real != b.Host && posix.Within(secret.real, b.Host):
			return b, fmt.Errorf("it holds %s, which could not be kept hidden from a program that can write there", secret.real)
		case grants && !posix.Within(source, secret.given) && !posix.Within(source, secret.real):
			return b, fmt.Errorf("a symlink leads from it to %s, which is granted only by its own name", b.Host)
		}
	}
	return b, nil
}

// writableOnTheWay returns a writable bind in which a program could change what a path of the host's means, or "".
func (s *Sandbox) writableOnTheWay(file string, symlinks int) string {
	file, _ = filepath.Abs(file)
	for ; file != filepath.Dir(file) && symlinks <= maxSymlinks; file = filepath.Dir(file) {
		dir, _ := filepath.EvalSymlinks(filepath.Dir(file))
		for _, b := range s.config.Binds {
			if b.Write && posix.Within(dir, b.Host) {
				return b.Host
			}
		}
		if target, err := os.Readlink(file); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Join(dir, target)
			}
			if found := s.writableOnTheWay(target, symlinks+1); found != "" {
				return found
			}
		}
	}
	return ""
}

// findProgram looks for one to run on the host. It passes over relative directories, which may be a project's, and over
// whatever a sandbox could have put there.
func (s *Sandbox) findProgram(name, searchPath string) string {
	for _, dir := range filepath.SplitList(searchPath) {
		file := filepath.Join(dir, name)
		info, err := os.Stat(file)
		if err == nil && filepath.IsAbs(dir) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && s.writableOnTheWay(file, 0) == "" {
			return file
		}
	}
	return ""
}

// checkBinds is for each command, since a server's binds were resolved long ago. Mounts is the directory in which
// workspaces are lent. Its errors reach an agent, so they have no paths of the host's.
func (s *Sandbox) checkBinds(mounts string) error {
	for i, b := range s.config.Binds {
		if now, _ := filepath.EvalSymlinks(b.Host); now != b.Host {
			return fmt.Errorf("bind at %s: the host's file has gone, or has become a symlink", b.Path)
		} else if b.Host == mounts || b.Write && posix.Within(mounts, b.Host) {
			return fmt.Errorf("bind at %s: it would show the workspaces that are mounted in TMPDIR; bind a directory below that", b.Path)
		}
		for _, outer := range s.config.Binds[:i] {
			for at := b.Path; outer.Write && at != outer.Path && posix.Within(at, outer.Path); at = path.Dir(at) {
				info, err := os.Lstat(outer.Host + strings.TrimPrefix(at, outer.Path))
				if err == nil && info.Mode()&fs.ModeSymlink != 0 { // which bubblewrap would follow
					return fmt.Errorf("bind at %s: %s is a symlink; remove that first", b.Path, at)
				}
			}
		}
	}
	return nil
}
