package cli

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/agent"
)

func (s *mcpServer) instructions(ctx context.Context, a *agent.Agent) (text string) {
	var err error
	ignores := s.options.GitIgnore
	select {
	case <-s.made:
		text, err = a.Instructions(ctx)
		if w, err := s.opened.Workspace(s.name); err == nil {
			ignores = w.Source().GitIgnore
		}
	default:
		text, err = s.earlyInstructions(ctx)
	}
	if err != nil {
		s.say("the guide cannot be read: %v", err)
	}
	if ignores && (s.agent.Guide == "" || err != nil) {
		text += " It is a copy of a project; " + leftOutIgnored + "."
	}
	return text
}

// earlyInstructions cannot wait for the import, so it imports the guide alone, under the same rules.
func (s *mcpServer) earlyInstructions(ctx context.Context) (string, error) {
	h, err := host.OpenMemory(&host.Options{Upkeep: -1})
	if err != nil {
		return "", err
	}
	defer h.Close()
	from, opts := "", host.CreateOptions{Policy: s.options.Policy}
	if s.agent.Guide != "" {
		if info, err := os.Stat(s.from); err != nil || !info.IsDir() {
			return "Read " + inside(s.agent.Guide) + " before anything else.", nil
		}
		from, opts.GitIgnore, opts.Exclude = s.from, s.options.GitIgnore, append(allBut(s.from, s.agent.Guide), s.options.Exclude...)
	}
	if _, err := h.Create(ctx, s.name, from, &opts); err != nil {
		return "", err
	}
	a, err := agent.New(h, s.name, &agent.Options{Guide: s.agent.Guide})
	if err != nil {
		return "", err
	}
	return a.Instructions(ctx)
}

// allBut returns the globs that leave out all of dir but a file, and what that is a symlink to.
func allBut(dir, file string) (globs []string) {
	files := []string{path.Clean("/" + file)}
	top, _ := filepath.EvalSymlinks(dir)
	target, _ := filepath.EvalSymlinks(filepath.Join(dir, files[0]))
	if rest, ok := strings.CutPrefix(target, top+string(filepath.Separator)); ok {
		files = append(files, "/"+filepath.ToSlash(rest))
	}
	for _, at := range files {
		for ; at != "/"; at = path.Dir(at) {
			globs = append(globs, "!"+regexp.MustCompile(`[*?\[\]{}\\]`).ReplaceAllString(at, `\$0`))
		}
	}
	return append([]string{"*"}, globs...)
}
