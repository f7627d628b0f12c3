package textfile

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// FuzzText holds paging, searching and editing to what decoding all of a file gives.
func FuzzText(f *testing.F) {
	const text = "id;name\n1;x\r\n2;x\n"
	f.Add([]byte("a\rb\rc\r"), "b\nc", "b\n\nd", false, uint8(0))
	for _, mark := range []string{"\ufeff", "\xff\xfe", "\xfe\xff", "\xff\xfe\x00\x00", "\x00\x00\xfe\xff"} {
		encoded, _ := Detect([]byte(mark)).encode(text + "上😀")
		f.Add([]byte(mark+encoded), "x\n", "😀\n\n", true, uint8(3))
	}
	for i, words := range []string{"안녕하세요 매출 보고서입니다", "华东区销售报表", "売上の表です ソフト", "華東區的銷售報表與許功蓋"} {
		encoded, _ := scripts[i].encode(text + words)
		f.Add([]byte(encoded), words[3:9], words[6:12], false, uint8(1))
	}
	for _, file := range []string{text + "café", text + "caf\xe9", text + "\xce\xf2\xf7\xe5\xf2", "n\x00a\x00m\x00e\x00\n\x00"} {
		f.Add([]byte(file), "name", "é", false, uint8(9))
		f.Add([]byte(file), "id; name", "", false, uint8(9))
	}
	f.Fuzz(func(t *testing.T, file []byte, from, to string, all bool, room uint8) {
		e := Detect(file)
		body := file[e.BOM:]
		text := e.Decode(body)
		checkReading(t, e, file, text, 8+int(room))
		if !utf8.ValidString(from) || !utf8.ValidString(to) {
			return
		}
		edit, err := Replace(file, from, to, all)
		if err != nil {
			return
		}
		done := e.BOM
		for _, s := range edit.Splices {
			if s.Start < done || s.End < s.Start || s.End > len(file) {
				t.Fatalf("the splices are %v", edit.Splices)
			}
			done = s.End
		}
		if again, _ := e.encode(text); again != string(body) { // a stray byte may join what is put beside it
			return
		}
		edited, err := edit.Apply(file, 1<<20)
		if err != nil {
			return
		}
		if e.BOM > 0 {
			from, to = strings.TrimPrefix(from, "\ufeff"), strings.TrimPrefix(to, "\ufeff")
		}
		got := e.Decode(edited[e.BOM:])
		plain := strings.NewReplacer("\r\n", "\n").Replace
		switch {
		case !strings.Contains(text+from+to, "\r"):
			if want := strings.ReplaceAll(text, from, to); got != want || len(edit.Splices) != strings.Count(text, from) {
				t.Fatalf("in %v, got %q, want %q", e, got, want)
			}
		case !strings.Contains(plain(text)+from+to, "\r"):
			if want := strings.ReplaceAll(plain(text), from, to); plain(got) != want {
				t.Fatalf("in %v, got %q, want %q", e, got, want)
			}
		}
	})
}

func checkReading(t *testing.T, e Encoding, file []byte, text string, room int) {
	var paged strings.Builder
	for rest := file[e.BOM:]; len(rest) > 0; {
		page, used := e.DecodeSome(rest, room, true)
		if used == 0 || len(page) > room || !utf8.ValidString(page) {
			t.Fatalf("in %v, a page of %q is %q", e, rest, page)
		}
		paged.WriteString(page)
		rest = rest[used:]
	}
	if utf8.ValidString(text) && paged.String() != text {
		t.Fatalf("in %v, the pages are %q, and the text is %q", e, &paged, text)
	}
	decoder := SearchDecoder(file, false)
	if decoder == nil || len(file) >= 64<<10 || !utf8.ValidString(text) {
		return
	}
	if e.EndsInCR(file) {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if searched, _, err := transform.Bytes(decoder, file); err != nil || !bytes.Equal(searched, []byte(text)) {
		t.Fatalf("in %v, a search sees %q, %v, and a reader %q", e, searched, err, text)
	}
}
