package httpapi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/host/httpapi/internal/param"
	"github.com/cairn/cairn/host/internal/inner"
	"github.com/cairn/cairn/vfs"
)

const (
	filesRoute = inWorkspace + "/files/{path...}"
	anyBytes   = "application/octet-stream"
)

type downloadInput struct {
	param.File
	Snapshot string `query:"snapshot" doc:"A label or an id, to read the file as it was then"`
	Range    string `header:"Range"`
}

type uploaded struct {
	Path    string `json:"path"`
	Version string `json:"version"`
}

func (s *Server) addFiles() {
	addRaw(s, operation{id: "download", route: "GET " + filesRoute, right: host.RightRead, gives: anyBytes,
		summary: "Download a file, or ranges of it"}, download)
	addJSON(s, operation{id: "upload", route: "PUT " + filesRoute, right: host.RightWrite, takes: anyBytes,
		summary: "Upload a file, all or nothing, making its directories"}, upload)
	addRaw(s, operation{id: "delete-file", route: "DELETE " + filesRoute, right: host.RightWrite, status: http.StatusNoContent,
		summary: "Delete a file, or a directory and all that is in it"}, deleteFile)
	paths := s.api.OpenAPI().Paths // which have no such wildcard
	paths[strings.Replace(filesRoute, "...", "", 1)] = paths[filesRoute]
	delete(paths, filesRoute)
}

func download(r *request, in *downloadInput) error {
	return r.view(func(v *host.View) (err error) {
		files, at := v.Files, "/"+in.Path
		if in.Snapshot != "" {
			if files, err = v.At(in.Snapshot); err != nil {
				return err
			}
		}
		f, err := files.OpenFile(at, vfs.OpenFrozen, 0)
		if err != nil {
			return err
		}
		defer f.Close()
		info, err := f.Stat()
		if info.IsDir() {
			return &fs.PathError{Op: "download", Path: at, Err: syscall.EISDIR}
		} else if err != nil {
			return err
		}
		version, err := vfs.Version(f.Handle())
		if err != nil {
			return err
		}
		// Whatever its name or its bytes, a browser only saves it.
		header := r.w.Header()
		header.Set("Content-Type", anyBytes)
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(at)}))
		header.Set("ETag", etag(version))
		header.Set("Last-Modified", info.ModTime.UTC().Format(http.TimeFormat))
		if err := r.ifMatch(at, version); err != nil {
			return err
		}
		if matches(r.list("If-None-Match"), version, true) {
			header.Del("Last-Modified")
			r.w.WriteHeader(http.StatusNotModified)
			return nil
		}
		if strings.Count(in.Range, ",") >= maxRanges {
			return problem(http.StatusRequestedRangeNotSatisfiable, "a download may have %d ranges", maxRanges)
		}
		r.Header.Del("If-Match") // the library reads both more narrowly
		r.Header.Del("If-None-Match")
		reading, stop := context.WithCancelCause(context.Background())
		defer stop(nil)
		content := &ranged{ResponseWriter: r.w, ctx: r.Context()}
		http.ServeContent(content, r.Request, "", time.Time{}, io.NewSectionReader(stopping{f, stop}, 0, info.Size)) // a time cannot tell two writes in a second apart
		if content.failed != 0 {
			return problem(content.failed, "%s has %d bytes, and not that range", at, info.Size)
		}
		return cmp.Or(context.Cause(reading), content.err)
	})
}

// stopping tells of a read that fails, which the library does not.
type stopping struct {
	io.ReaderAt
	stop context.CancelCauseFunc
}

func (s stopping) ReadAt(p []byte, off int64) (int, error) {
	n, err := s.ReaderAt.ReadAt(p, off)
	if err != nil && !errors.Is(err, io.EOF) {
		s.stop(err)
	}
	return n, err
}

// ranged holds back the plain text of an error, and ends with its request.
type ranged struct {
	http.ResponseWriter
	ctx    context.Context
	failed int
	err    error
}

func (r *ranged) WriteHeader(status int) {
	if status < http.StatusBadRequest {
		r.ResponseWriter.WriteHeader(status)
	} else {
		r.failed = status
	}
}

func (r *ranged) Write(p []byte) (int, error) {
	if r.failed != 0 {
		return len(p), nil
	}
	if r.err = context.Cause(r.ctx); r.err != nil {
		return 0, r.err
	}
	return r.ResponseWriter.Write(p)
}

func upload(r *request, in *param.File) (out uploaded, err error) {
	if r.ContentLength > r.meter.upload {
		return out, &http.MaxBytesError{Limit: r.meter.upload}
	}
	if coding := r.Header.Get("Content-Encoding"); r.Header.Get("Content-Range") != "" || coding != "" && coding != "identity" {
		return out, problem(http.StatusBadRequest, "an upload is the whole file as it is, without Content-Range or Content-Encoding")
	}
	out.Path = "/" + in.Path
	err = r.view(func(v *host.View) (err error) {
		var admit func(string) error
		if r.isConditional() {
			admit = func(version string) error { return r.mayChange(out.Path, version) }
		}
		out.Version, err = v.Put(r.Context(), out.Path, http.MaxBytesReader(nil, r.Body, r.meter.upload), admit)
		return err
	})
	if err == nil {
		r.w.Header().Set("ETag", etag(out.Version))
	}
	return out, err
}

func deleteFile(r *request, in *param.File) error {
	return r.view(func(v *host.View) error {
		op := host.Op{Op: "delete", Path: "/" + in.Path}
		if r.isConditional() {
			version, err := host.Version(inner.ViewOf(v).Unlogged(), op.Path)
			if err == nil {
				err = r.mayChange(op.Path, version)
			}
			if op.IfVersion = &version; err != nil {
				return err
			}
		}
		_, err := v.Do(r.Context(), op)
		if op.IfVersion != nil && statusOf(err) == http.StatusConflict {
			return problem(http.StatusPreconditionFailed, "%v", err)
		}
		return err
	})
}
