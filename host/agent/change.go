package agent

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/internal/textfile"
	"github.com/cairn/cairn/vfs"
)

type writeArgs struct {
	FilePath  string `json:"file_path" jsonschema:"the file's path, from /"`
	Content   string `json:"content" jsonschema:"all of its new text"`
	IfVersion string `json:"if_version,omitempty" jsonschema:"write only if the file still has this version, or with 'absent', does not exist"`
}

type fileData struct {
	Path    string `json:"path"`
	Version string `json:"version,omitempty"`
}

func unlessEmpty(version string) *string {
	if version == "" {
		return nil
	}
	return &version
}

func (c *call) writeFile(args writeArgs) (string, fileData, error) {
	at, err := c.path(args.FilePath)
	if err != nil {
		return "", fileData{}, err
	}
	lost, odd := c.lostForm(at, args.Content), c.oddName(at)
	done, err := c.Do(c.ctx, host.Op{Op: "write", Path: at, Content: &args.Content, IfVersion: unlessEmpty(args.IfVersion)})
	text := fmt.Sprintf("Wrote %s to %s; version %s\n", plural(len(args.Content), "byte", "bytes"), clip(show(at), 500), done.Version)
	if lost != "" {
		text += fmt.Sprintf("It had %s, and now is exactly as given; edit_file would have kept that.\n", lost)
	}
	return text + odd + outside(done), fileData{show(at), done.Version}, err
}

// lostForm names what a file has that new content lacks, and that a model will not have seen.
func (c *call) lostForm(path, content string) string {
	f, err := c.Unlogged().OpenFile(path, vfs.OpenPeek, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	head, _ := readPart(f, 0, textfile.HeadSize)
	switch e := textfile.DetectStart(head, len(head) < textfile.HeadSize); {
	case e.IsBinary(head):
	case !e.IsUTF8() || e.BOM > 0 && !strings.HasPrefix(content, "\ufeff"):
		return "the encoding " + e.String()
	case bytes.Contains(head, []byte("\r\n")) && strings.Contains(content, "\n") && !strings.Contains(content, "\r\n"):
		return "CRLF line ends"
	}
	return ""
}

func outside(done host.OpResult) string {
	if done.Outside == "" {
		return ""
	}
	return "That changed " + clip(show(done.Outside), 300) + ", which diff, undo and snapshots leave out.\n"
}

// oddName says so if a new file's path was probably meant as another.
func (c *call) oddName(at string) string {
	if _, err := c.Unlogged().Lstat(at); err == nil {
		return ""
	} else if strings.Contains(at, `\`) || strings.HasPrefix(at, "/~/") {
		return "Here a backslash or a ~ is only a part of a name; paths use slashes, and start at /.\n"
	}
	for _, twin := range []string{norm.NFD.String(at), norm.NFC.String(at)} {
		if _, err := c.Unlogged().Lstat(twin); err == nil {
			return fmt.Sprintf("That is a new file, beside one whose accents are spelt another way: %+.300q.\n", twin)
		}
	}
	return ""
}

type editArgs struct {
	FilePath   string `json:"file_path" jsonschema:"the file's path, from /"`
	OldString  string `json:"old_string" jsonschema:"the text to replace, exactly as it is"`
	NewString  string `json:"new_string" jsonschema:"what to put in its place"`
	ReplaceAll bool   `json:"replace_all,omitempty" jsonschema:"replace it wherever it is"`
	IfVersion  string `json:"if_version,omitempty" jsonschema:"edit only if the file still has this version"`
}

type editData struct {
	fileData
	Replacements int `json:"replacements"`
	Line         int `json:"line" jsonschema:"where the first was"`
}

func (c *call) editFile(args editArgs) (string, editData, error) {
	at, err := c.path(args.FilePath)
	switch {
	case err != nil:
		return "", editData{}, err
	case args.OldString == "":
		return "", editData{}, invalid("old_string is empty; write_file makes a file or replaces all of one")
	case args.OldString == args.NewString:
		return "", editData{}, invalid("old_string and new_string are the same")
	}
	done, err := c.Do(c.ctx, host.Op{
		Op: "edit", Path: at, OldString: args.OldString, NewString: &args.NewString, ReplaceAll: args.ReplaceAll, IfVersion: unlessEmpty(args.IfVersion),
	})
	text := fmt.Sprintf("Edited %s: %s, from line %d", clip(show(at), 500), plural(done.Replaced, "replacement", "replacements"), done.Line)
	if done.Encoding != "UTF-8" {
		text += "; kept as " + done.Encoding
	}
	return text + "; version " + done.Version + "\n" + outside(done), editData{fileData{show(at), done.Version}, done.Replaced, done.Line}, err
}

type deleteArgs struct {
	FilePath string `json:"file_path" jsonschema:"the path of a file or a directory"`
}

func (c *call) delete(args deleteArgs) (string, fileData, error) {
	at, err := c.path(args.FilePath)
	if err != nil {
		return "", fileData{}, err
	}
	done, err := c.Do(c.ctx, host.Op{Op: "delete", Path: at})
	return "Deleted " + clip(show(at), 500) + "\n" + outside(done), fileData{Path: show(at)}, err
}

type moveArgs struct {
	Source      string `json:"source" jsonschema:"the path that it has"`
	Destination string `json:"destination" jsonschema:"its whole new path, or a directory's with a final slash"`
	Overwrite   bool   `json:"overwrite,omitempty" jsonschema:"replace a file that is there"`
}

func (c *call) move(args moveArgs) (string, fileData, error) {
	from, errFrom := c.path(args.Source)
	to, errTo := c.path(args.Destination)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return "", fileData{}, err
	}
	if strings.HasSuffix(to, "/") {
		if info, _ := c.Unlogged().Stat(to); info.IsDir() || !strings.HasSuffix(from, "/") {
			to += path.Base(from)
		}
	}
	done, err := c.Do(c.ctx, host.Op{Op: "move", Path: from, To: to, Overwrite: args.Overwrite})
	return fmt.Sprintf("Moved %s to %s\n%s", clip(show(from), 500), clip(show(to), 500), outside(done)), fileData{show(to), done.Version}, err
}

// A plan is kept as JSON for [host.ReadPlan], whose errors say more.
type plan []byte

func (p *plan) UnmarshalJSON(data []byte) error {
	*p = bytes.Clone(data)
	return nil
}

func planSchema() *jsonschema.Schema {
	of := func(kind, description string) *jsonschema.Schema {
		return &jsonschema.Schema{Type: kind, Description: description}
	}
	op := &jsonschema.Schema{Type: "object", Required: []string{"op", "path"}, Properties: map[string]*jsonschema.Schema{
		"op":             {Type: "string", Enum: []any{"write", "edit", "move", "delete", "mkdir", "check"}},
		"path":           of("string", ""),
		"if_version":     of("string", "the version that path must have before the plan, or 'absent'; check does nothing else"),
		"content":        of("string", "for write"),
		"content_base64": of("string", "for write, in place of content"),
		"mode":           of("string", "for write: permissions in octal, such as 755"),
		"old_string":     of("string", "for edit"),
		"new_string":     of("string", "for edit"),
		"replace_all":    of("boolean", "for edit"),
		"to":             of("string", "for move"),
		"overwrite":      of("boolean", "for move"),
	}}
	return &jsonschema.Schema{Type: "object", Required: []string{"ops"}, Properties: map[string]*jsonschema.Schema{
		"ops":             {Type: "array", Items: op},
		"idempotency_key": of("string", "a plan that is sent again with the same key is not applied twice"),
	}}
}

type transactionArgs struct {
	Plan plan `json:"plan" jsonschema:"the changes to make"`
}

type transactionData struct {
	Files    []fileData `json:"files" jsonschema:"for each op"`
	Repeated bool       `json:"repeated" jsonschema:"its key had been used, so nothing was done again"`
	cut
}

func (c *call) transaction(args transactionArgs) (text string, d transactionData, err error) {
	plan, err := host.ReadPlan(bytes.NewReader(args.Plan))
	if err != nil {
		return "", d, invalid("%v; an op has op, path and if_version, and as it needs, content, old_string, new_string, replace_all, to and overwrite", err)
	}
	for i := range plan.Ops {
		for _, at := range []*string{&plan.Ops[i].Path, &plan.Ops[i].To} {
			if *at == "" {
				continue
			}
			if *at, err = c.path(*at); err != nil {
				return "", d, fmt.Errorf("op %d: %w", i+1, err)
			}
		}
	}
	result, err := c.Batch(c.ctx, plan)
	if err != nil {
		return "", d, fmt.Errorf("nothing was changed: %w", err)
	}
	out := output[fileData]{call: c}
	for i, op := range plan.Ops {
		at := show(cmp.Or(op.To, op.Path))
		out.add(fileData{at, result.Versions[i]}, op.Op+" "+at+"; version "+result.Versions[i])
	}
	text, d.Files, d.cut = out.finish("read a file for its version")
	if d.Repeated = result.Repeated; d.Repeated {
		return "This plan was applied before, and was not applied again:\n" + text, d, nil
	}
	return "Did " + plural(len(plan.Ops), "op", "ops") + ":\n" + text, d, nil
}
