package agent_test

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"pgregory.net/rapid"

	"github.com/cairn/cairn/host/agent"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line overrides it

func TestFilesAsTheyAreSaved(t *testing.T) {
	for _, c := range []struct {
		name       string
		codec      encoding.Encoding
		word, next string
	}{
		{"", unicode.UTF8, "café", "thé"},
		{"UTF-8 with BOM", unicode.UTF8BOM, "café", "thé"},
		{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "上 😀", "下"}, // its first has a newline's byte
		{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "café", "thé"},
		{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "café", "thé"},
		{"UTF-32LE", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "café", "😀"},
		{"Windows-1252", charmap.Windows1252, "café – 5 €", "Größe"},
		{"Windows-1252", charmap.ISO8859_1, "informação", "ações"},
		{"Windows-1251", charmap.Windows1251, "Отчет по продажам за первый квартал", "Итого"},
		{"GBK", simplifiedchinese.GBK, "华东区销售报表", "总计"},
		{"Shift_JIS", japanese.ShiftJIS, "売上の表です", "ソフト"}, // two of these end in a backslash's byte
		{"EUC-KR", korean.EUCKR, "안녕하세요 매출 보고서입니다", "합계"},
		{"Big5", traditionalchinese.Big5, "華東區的銷售報表與許功蓋", "總計"},
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			if end == "\r" && strings.HasPrefix(c.name, "UTF") {
				continue
			}
			t.Run(fmt.Sprintf("%s %q", c.name, end), func(t *testing.T) {
				saved := func(text string) string {
					return must(c.codec.NewEncoder().String(strings.ReplaceAll(text, "\n", end)))
				}
				d := newDesk(t, "f.csv", saved("id;name\n1;"+c.word+"\n2;x\n"))
				d.ok("read_file", args{"file_path": "f.csv"}, "lines 1-3 of 3", c.name, "\n     1\tid;name\n     2\t1;"+c.word+"\n     3\t2;x\n")
				d.ok("grep", args{"pattern": c.word}, "/f.csv:2:1;"+c.word+"\n")
				d.ok("grep", args{"pattern": "^id.*e$", "regex": true}, "/f.csv:1:id;name\n")
				d.fails("edit_file", edit("f.csv", `\`, "/"), "not in it")
				d.ok("edit_file", edit("f.csv", c.word+"\n2;x", c.word+"\n2;"+c.next+"\n3;y"), "line 2")
				d.holds("f.csv", saved("id;name\n1;"+c.word+"\n2;"+c.next+"\n3;y\n"))
			})
		}
	}
}

func TestAccentsThatAreHardToSee(t *testing.T) {
	d := newDesk(t, "late.csv", strings.Repeat("1,Smith\n", 9000)+"2,M\xfcller\n", "dos.csv", "Gr\x94\xe1e;M\x81ller\n", "nfd", "cafe\u0301\n")
	d.ok("grep", args{"pattern": "Müller"}, "/late.csv:9001:2,Müller")
	d.ok("read_file", args{"file_path": "late.csv", "offset": -1}, "2,Müller")
	d.ok("read_file", args{"file_path": "dos.csv"}, "Windows-1252")
	d.fails("edit_file", edit("nfd", "café", "x"), "accents", `cafe\u0301`)
}

func TestEdits(t *testing.T) {
	for _, c := range []struct{ file, from, to, want string }{
		{"a\r\nb\r\nc\r\n", "a\nb", "a\nB", "a\r\nB\r\nc\r\n"},
		{"a\r\nb\r\n", "a\r\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"},
		{"a\r\nb\nc\r\nd", "a\nb\nc", "a\nb\nnew\nc!", "a\r\nb\nnew\r\nc!\r\nd"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a\r\nb\n", "a\r\n", "a\n", "a\nb\n"},
		{"a\nb\n", "a\r\nb", "a\r\nB", "a\nB\n"},
		{"\ufeffhello", "hello", "bye", "\ufeffbye"},
		{"\ufeffhello", "\ufeffhello", "bye", "\ufeffbye"},
		{"caf\xe9\nx\n", "x", "y", "caf\xe9\ny\n"},
		{"é é \xff x", "x", "ü", "é é \xff ü"},
		{"é", "é", "è", "è"},
	} {
		d := newDesk(t, "f", c.file)
		d.ok("edit_file", edit("f", c.from, c.to))
		d.holds("f", c.want)
	}
}

func TestBadEditsChangeNothing(t *testing.T) {
	const text = "func main() {\n\tprintln(total)\n\tprintln(total)\n\treturn nil\n}\naaa\n"
	d := newDesk(t, "f", text, "latin", "caf\xe9\n", "gbk", must(simplifiedchinese.GBK.NewEncoder().String("华东区销售报表\n")))
	d.fails("edit_file", edit("f", "", "x"), "empty")
	d.fails("edit_file", edit("f", "total", "sum"), "2 times, at lines 2, 3")
	d.fails("edit_file", edit("f", "aa", "b"), "overlapping")
	d.fails("edit_file", edit("f", "    return nil\n}", "x"), "white space", "     4\t\treturn nil\n     5\t}")
	d.fails("edit_file", edit("f", "func mian() {", "x"), "     1\tfunc main() {")
	d.fails("edit_file", args{"file_path": "f", "old_string": "nil"}, "new_string is missing")
	d.fails("edit_file", args{"file_path": "f", "old_string": "nil", "new_string": "", "if_version": "0"}, "conflict")
	d.fails("edit_file", args{"file_path": "f", "old_string": "nil", "new_string": "", "ifVersion": "0"}, "no parameter")
	d.fails("edit_file", edit("latin", "caf", "茶"), "Windows-1252")
	d.fails("edit_file", edit("gbk", "东区", "西\ue500"), `GBK, which has no '\ue500'`)
	if must(d.w.Modified()) {
		t.Error("it changed")
	}
	d.ok("edit_file", args{"path": "f", "old_string": "total", "new_string": "sum", "replace_all": "true", "if_version": nil}, "2 replacements")
}

func TestPagingSkipsNothingAndAgreesWithGrep(t *testing.T) {
	base := newDesk(t)
	d := base.with(&agent.Options{MaxResult: 2 << 10})
	rapid.Check(t, func(r *rapid.T) {
		text := "start"
		for range rapid.IntRange(0, 12).Draw(r, "lines") {
			text += strings.Repeat(rapid.SampledFrom([]string{"a", "é", "😀", "word "}).Draw(r, "unit"), rapid.SampledFrom([]int{0, 1, 300, 441, 1500, 9000}).Draw(r, "size"))
			text += rapid.SampledFrom([]string{"\n", "\r\n", "needle\n", ""}).Draw(r, "end")
		}
		codec := rapid.SampledFrom([]encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}).Draw(r, "encoding")
		check(d.w.WriteFile("f", must(codec.NewEncoder().Bytes([]byte(text))), 0o644))
		got, limit := "", rapid.IntRange(1, 5).Draw(r, "limit")
		for next := (args{"file_path": "f", "limit": limit}); next != nil; {
			result, page := d.call("read_file", next)
			if len(result.Text) > 2<<10 || page["start_line"] != float64(1+strings.Count(got, "\n")) {
				r.Fatalf("after %d bytes: %q", len(got), result.Text)
			}
			switch got += page["content"].(string); {
			case page["next_byte_offset"] != nil:
				next["byte_offset"] = page["next_byte_offset"]
			case page["next_offset"] != nil:
				next["offset"], next["byte_offset"] = page["next_offset"], nil
			default:
				next = nil
			}
		}
		if got != text {
			r.Fatalf("read %d bytes of %d", len(got), len(text))
		}
		matches, lines := base.ok("grep", args{"pattern": "needle"})["matches"].([]any), strings.Split(text, "\n")
		for _, m := range matches {
			if m := m.(args); !strings.HasSuffix(lines[int(m["line"].(float64))-1], "needle") || !strings.Contains(m["text"].(string), "needle") {
				r.Fatalf("%v", m)
			}
		}
		if len(matches) != strings.Count(text, "needle") {
			r.Fatalf("%d matches", len(matches))
		}
	})
}

func TestReading(t *testing.T) {
	var picture bytes.Buffer
	check(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	d := newDesk(t, "n", strings.Repeat("line\n", 250)+"last", "long", strings.Repeat("x", 1<<20), "empty", "", "p.png", picture.String(), "bin", "a\x00\x01\x02b", "gif.txt", "GIF89a is a format")
	d.ok("read_file", args{"file_path": "n"}, "lines 1-100 of 251; next offset=100")
	d.ok("read_file", args{"file_path": "n", "offset": -2}, "lines 250-251 of 251; version", "   251\tlast\n")
	d.ok("read_file", args{"file_path": "n", "offset": -999, "limit": "1"}, "lines 1-1 ")
	d.fails("read_file", args{"file_path": "n", "offset": 251}, "251 lines")
	d.fails("read_file", args{"file_path": "/"}, "is a directory")
	d.ok("read_file", args{"file_path": "long"}, "goes on at byte_offset=", "!results")
	d.ok("read_file", args{"file_path": "long", "byte_offset": 1<<20 - 2}, "     1\txx\n", "!goes on")
	d.ok("read_file", args{"file_path": "empty"}, "empty")
	d.ok("read_file", args{"file_path": "bin"}, "not text")
	d.ok("read_file", args{"file_path": "bin", "byte_offset": 0}, "a\x00")
	d.ok("read_file", args{"file_path": "gif.txt"}, "\tGIF89a")
	if result, _ := d.call("read_file", args{"file_path": "p.png"}); result.Image == nil || !bytes.Equal(result.Image.Data, picture.Bytes()) || result.Image.MIMEType != "image/png" {
		t.Errorf("%+v", result)
	}
	d.ok("read_many", args{"paths": []string{"long", "n", "nope", "p.png", "long"}}, "goes on at", "   251\tlast\n", "Error: /nope: no such", "read_file shows it")
}
