package nfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	gonfs "github.com/willscott/go-nfs"
	wire "github.com/willscott/go-nfs-client/nfs"
	"github.com/willscott/go-nfs-client/nfs/xdr"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/vfs"
)

// A target is a server without a listener. Its handles differ each time, so an input has stand-ins for them.
type target struct {
	*server
	handles map[string][]byte // by stand-in
	close   func()
}

func standIn(path string) string { return fmt.Sprintf("<handle %-7s>", path) }

func newTarget(t *testing.T, h *host.Host) *target {
	w := must(h.Create(t.Context(), "w", "", nil))
	check(errors.Join(w.SetQuota(vfs.Quota{Bytes: 1 << 20}), w.Mkdir("/d", 0o755), w.WriteFile("/d/f", []byte("text"), 0o644), w.Symlink("d", "/l")))
	exposure := must(w.Expose(t.Context(), nil))
	s := &target{server: must(newServer(w, Options{})), handles: map[string][]byte{}}
	s.fs, s.close = exposure.FS(), func() { check(errors.Join(exposure.Close(), h.Drop("w", &host.DropOptions{Force: true}))) }
	for path, id := range map[string]uint64{"/": rootID, "/d": must(w.Lstat("/d")).Inode, "/d/f": must(w.Lstat("/d/f")).Inode, "/l": must(w.Lstat("/l")).Inode} {
		s.handles[standIn(path)] = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, s.export), id)
	}
	return s
}

// FuzzCalls takes its input as all that a client sends. Another implementation of XDR must be able to read each reply.
func FuzzCalls(f *testing.F) {
	top, dir, file, none := standIn("/"), standIn("/d"), standIn("/d/f"), wire.Sattr3{}
	set := wire.Sattr3{Mode: wire.SetMode{SetIt: true, Mode: 0o4755}, Size: wire.SetSize{SetIt: true, Size: 9}, Mtime: wire.SetTime{SetIt: wire.SetToClientTime}}
	call := func(program, proc uint32, args ...any) []byte {
		record := bytes.NewBuffer(header(program, 3, proc))
		for _, arg := range args {
			check(xdr.Write(record, arg))
		}
		return whole(record.Bytes())
	}
	for proc, args := range [][]any{
		{}, {file}, {file, set, false}, {dir, ".."}, {file, uint32(63)}, {standIn("/l")}, {file, uint64(1), uint32(9)},
		{file, uint64(2), uint32(3), uint32(fileSync), "new"}, {dir, "g", uint32(guarded), set}, {top, "e", none}, {top, "m", none, "d/f"}, {top, "p"},
		{dir, "f"}, {top, "d"}, {dir, "f", top, "l"}, {file, top, "h"}, {top, uint64(0), uint64(0), uint32(200)},
		{dir, cookieOf("f"), uint64(0), uint32(0), uint32(999)}, {top}, {top}, {top}, {file, uint64(0), uint32(0)},
	} {
		f.Add(call(nfsProgram, uint32(proc), args...))
	}
	f.Add(slices.Concat(call(mountProgram, 1, "/d"), encode(8), header(nfsProgram, 3, 0)[:8], whole(header(nfsProgram, 3, 0)[8:]), encode(1<<32-1)))
	var s *target // kept for as long as nothing changes it
	h, made := must(host.OpenMemory(&host.Options{Upkeep: -1})), 0
	defer func() { check(h.Close()) }()
	discard := func() {
		if s != nil {
			s.close()
			s = nil
		}
	}
	defer discard()
	f.Fuzz(func(t *testing.T, sent []byte) {
		if s == nil {
			if made++; made%500 == 0 { // or what was dropped would pile up
				check(h.Close())
				h = must(host.OpenMemory(&host.Options{Upkeep: -1}))
			}
			s = newTarget(t, h)
		}
		for name, handle := range s.handles {
			sent = bytes.ReplaceAll(sent, []byte(name), handle)
		}
		in, changed := bytes.NewReader(sent), false
		for record := readRecord(in); record != nil; record = readRecord(in) {
			reply := s.answer(t.Context(), record)
			if reply == nil {
				break
			}
			changed = checkReply(t, record, reply) || changed
		}
		if check(s.open.closeAll()); changed {
			discard()
		}
	})
}

// results are those of each procedure in RFC 1813, when it succeeds and when it fails.
func results(proc uint32) (ok, failed []any) {
	attr, wcc, word, long, data := new(wire.PostOpAttr), new(wire.WccData), new(uint32), new(uint64), new([]byte)
	made := []any{new(wire.PostOpFH3), attr, wcc}
	entries := func(fields ...any) func(io.Reader) error {
		return func(r io.Reader) error {
			for must(xdr.ReadUint32(r)) != 0 {
				for _, field := range fields {
					check(xdr.Read(r, field))
				}
			}
			return nil
		}
	}
	both := [][2][]any{
		gonfs.NFSProcedureGetAttr:     {{new(wire.Fattr)}, nil},
		gonfs.NFSProcedureSetAttr:     {{wcc}, {wcc}},
		gonfs.NFSProcedureLookup:      {{data, attr, attr}, {attr}},
		gonfs.NFSProcedureAccess:      {{attr, word}, {attr}},
		gonfs.NFSProcedureReadlink:    {{attr, data}, {attr}},
		gonfs.NFSProcedureRead:        {{attr, word, new(bool), data}, {attr}},
		gonfs.NFSProcedureWrite:       {{wcc, word, word, long}, {wcc}},
		gonfs.NFSProcedureCreate:      {made, {wcc}},
		gonfs.NFSProcedureMkDir:       {made, {wcc}},
		gonfs.NFSProcedureSymlink:     {made, {wcc}},
		gonfs.NFSProcedureMkNod:       {made, {wcc}},
		gonfs.NFSProcedureRemove:      {{wcc}, {wcc}},
		gonfs.NFSProcedureRmDir:       {{wcc}, {wcc}},
		gonfs.NFSProcedureRename:      {{wcc, wcc}, {wcc, wcc}},
		gonfs.NFSProcedureLink:        {{attr, wcc}, {attr, wcc}},
		gonfs.NFSProcedureReadDir:     {{attr, long, entries(long, data, long), new(bool)}, {attr}},
		gonfs.NFSProcedureReadDirPlus: {{attr, long, entries(new(wire.EntryPlus)), new(bool)}, {attr}},
		gonfs.NFSProcedureFSStat:      {{attr, new([6]uint64), word}, {attr}},
		gonfs.NFSProcedureFSInfo:      {{new(wire.FSInfo)}, {attr}},
		gonfs.NFSProcedurePathConf:    {{attr, word, word, new([4]bool)}, {attr}},
		gonfs.NFSProcedureCommit:      {{wcc, long}, {wcc}},
	}[proc]
	return both[0], both[1]
}

// checkReply reports whether the call may have changed a file.
func checkReply(t *testing.T, record, reply []byte) (changed bool) {
	word := func(of []byte, i int) uint32 { return binary.BigEndian.Uint32(of[4*i:]) }
	if len(reply)%4 != 0 || len(reply) > maxRecord || word(reply, 0) != lastFragment|uint32(len(reply)-4) || word(reply, 1) != word(record, 0) {
		t.Fatalf("%x is no reply to %x", reply, record)
	}
	program, proc := word(record, 3), word(record, 5)
	if word(reply, 3) == accepted && word(reply, 6) == systemError {
		t.Fatalf("procedure %d panicked", proc)
	} else if word(reply, 3) == denied || word(reply, 6) != 0 || program != nfsProgram || proc == 0 {
		return false
	}
	status := gonfs.NFSStatus(word(reply, 7))
	fields, failed := results(proc)
	if status != gonfs.NFSStatusOk {
		fields = failed
	}
	r := bytes.NewReader(reply[32:])
	for _, field := range fields {
		if read, ok := field.(func(io.Reader) error); ok {
			check(read(r))
		} else {
			check(xdr.Read(r, field))
		}
	}
	if r.Len() > 0 || status == gonfs.NFSStatusIO {
		t.Fatalf("procedure %d: status %d, and %d bytes after its results", proc, status, r.Len())
	}
	p := gonfs.NFSProcedure(proc)
	makes := p >= gonfs.NFSProcedureCreate && p <= gonfs.NFSProcedureSymlink && status != gonfs.NFSStatusBadHandle && status != gonfs.NFSStatusStale
	return makes || status == gonfs.NFSStatusOk && (p == gonfs.NFSProcedureSetAttr || p >= gonfs.NFSProcedureWrite && p <= gonfs.NFSProcedureLink)
}
