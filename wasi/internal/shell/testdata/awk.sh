### fields
printf '  a b\tc  \n\nd\n' | awk '{print NF ":" $1 ":" $NF ":" $(NF+2) ":" $0 ":"}'
echo 'a b c d' | awk '{i=1; print $(NF-1), $NF-1, $++i, $i++, i, $(1+1)}'
### sum and average
printf 'a 1 2.5\nb 2 1e2\nc x -.25z\n' | awk '{s+=$3; n++} END {print s, s/n, NR, $0}'
awk '{s+=$1} END {print s, s+0, NR}' </dev/null
### count by key
printf 'b\na\nb\nc\nb\n' | awk '{c[$1]++} END {for (k in c) print c[k], k}' | sort
### drop repeated lines
printf 'b\na\nb\n01\n1\n1.0\na' | awk '!seen[$0]++'
### join two files
printf '1 one\n2 two\n' >k; printf '2 x\n3 y\n1 z\n' >v
awk 'NR==FNR {m[$1]=$2; next} $1 in m {print FILENAME, FNR, NR, $2, m[$1]}' k v
awk 'NR==FNR {m[$1]; next} !($1 in m)' k v
### field separators
echo 'a:b::c:' | awk -F: '{print NF, $3, $4}'
printf 'a b\tc\n' | awk -F'\t' '{print $1}'
echo 'a|b.c' | awk -F'|' '{print $2}'; echo 'a|b.c' | awk -F. '{print $2}'
echo 'a, b,c ,  d' | awk -F' *, *' '{print $2 $3 $4}'
echo ' [x] [y]' | awk -F'[][]' '{print NF, $2, $4}'
echo ' a  b' | awk -F'[ ]' '{print NF}'; echo 'a→b' | awk --field-separator=→ '{print $2}'
echo 'héy' | awk -v FS= '{print NF, $2}'; echo abc | awk -F'x*' '{print NF}'
echo 'a\b' | awk -F'\\' '{print $2}'; echo 'a|b' | awk -F'\|' '{print $2}'
### a new FS is for the next record
printf 'a:b c\nd:e f\n' | awk '{FS=":"; print $1}'
echo 'a:b c' | awk '{FS=":"; $0=$0; print $1}'
### assign to fields
echo 'a  b c' | awk -v OFS=- '{print; $1=$1; print; $5="e"; print; print NF; NF=2; print; NF++; print; $0="x y"; print $2}'
echo 'a b c' | awk '{$2=""; print; print NF; $0=$0; print NF; $1=0.1+0.2; $2+=3; print}'
echo 'a b c' | awk '{$1=$1; OFS="-"; print; $1=$1; print; NF=0; print "[" $0 "]"}'
### patterns and ranges
printf '%s\n' a START b END c START END d START e >f
awk '/START/,/END/' f; awk 'NR==2, NR==2 {print NR}' f
awk '/END/ {f=0} f; /START/ {f=1}' f; awk 'NR%4==1 && !/c/ || $0 ~ "^d"' f
### numbers and strings compare
echo '10 9 abc 1e1 010 0x10 +10 10x .' | awk '{print ($1>$2), ($1>"9"), ($3>$1), ($1==$4), ($1==$5), ($6==16), ($7==10), ($8==10), ($9==0), ($20==0)}'
awk 'BEGIN {print (x==0), (x==""), ("10"<"9"), (10<9), ("a"<"B"), (1=="1.0"), (2<"10")}'
awk -v n=10 -v s=' 1 ' 'BEGIN {print (n>9), (n"">9), (s==1)}'
### truth
printf '0\n0.0\n\n a\n1\n 0 \n' | awk '$0 {print NR}'
awk 'BEGIN {print !"0", !0, !"", !x, !"a", 1 && "", 0 || "a"}'
### arithmetic
awk 'BEGIN {print 7/2, 7%3, -7%3, 7.5%2, 2^10, 2**3**2, -2^2, 2^-1, 1-1-1, !1+1, - -1, +"3x", int(-3.9), int("4.5kg")}'
awk 'BEGIN {x=5; x+=2; x-=1; x*=3; x/=4; x%=3; x^=2; x**=2; print x; y=z=2; print y++ + ++z, y--, --z}'
awk 'BEGIN {print sqrt(2), exp(1), log(10), sin(1), cos(1), atan2(0,-1)}'
### how numbers print
awk 'BEGIN {print 1e6, 1234567.8, 0.00001234, 2^31, 2^53, 2^63, -2^63, 1e30, 1/3, 100000.5, -0, 011, 0x1f, 1.50, .5e1}'
awk 'BEGIN {OFMT="%.2f"; CONVFMT="%.3f"; x=3.14159; a[x]; print x, x "", 3; for (k in a) print k}'
awk 'BEGIN {print -log(0), log(0), "+inf"+0, "inf"+0, "nancy"+0, "0x1A"+0, "1e"+0, "1e+2x"+0, "12345678901234567890"+0}'
### concatenation binds loosely
awk 'BEGIN {print 1 " " 2+3, 1 -1, 1 " " -1, 2 3*4, "a" (1<2), "n" ++n, (1)(2); x = "a" "b" == "ab"; print x}'
### conditional
awk 'BEGIN {for (i=0; i<3; i++) print i==0 ? "zero" : i==1 ? "one" : "many"; 1 ? a=1 : b=2; print a, b; print (2>1 ? "y" : "n")}'
### printf of integers
awk 'BEGIN {printf "%d|%5d|%-5d|%05d|%+d|% d|%.3d|%8.3d|%i|%d|%d|%ld\n", 3.9, 42, 42, -42, 1, 1, 7, -7, "12x", -0.5, 1e20, 5}'
awk 'BEGIN {printf "%x|%X|%#x|%o|%#o|%u|%08x|%x|%\047d|%%\n", 255, 255, 255, 8, 8, 3, 255, -1, 1234567}'
### printf of fractions
awk 'BEGIN {printf "%f|%.2f|%8.1f|%-8.1f|%08.2f|%+.0f|%.0f|%e|%.2E|%g|%g|%G|%.10g|%#g|%5.1f%%\n", 1, 2.675, 3.14, 3.14, -3.14, 2.5, 3.5, 12345.678, 0.00012, 1e6, 100000, 1e-10, 1/3, 1, 99.95}'
### printf of text
awk 'BEGIN {printf "%s|%5s|%-5s|%.2s|%5.1s|%c%c%c|%*s|%-*s|%.*f|%s|%z\n", "a", "é", "日本", "éèê", "xyz", 65, "hello", 233, 3, "a", 3, "b", 1, 2.55, 1/4}'
echo 66 | awk '{printf("%c %s\n", $1, sprintf("%03d-%s", $1, "x")); printf "%2$s %1$s\n", "a", "b"; printf "100%\n"}'
### printf runs out of arguments
awk 'BEGIN {printf "%d %s\n", 1}'
### print forms
awk 'BEGIN {print("a", "b"); print("a")("b"); print; OFS="-"; ORS="|\n"; print 1, 2; print (1, 2) in a; print(1 > 2)}'
### escapes in strings
awk 'BEGIN {print "a\tb\\c\"d\101\x42\033[0m"; print "x\.y\.z"}'
awk -v 's=a\tb\\n' 'BEGIN {print s}'
### substr index and length
awk 'BEGIN {s="hello"; print substr(s,2), substr(s,2,2), substr(s,0,2), substr(s,-1,3), substr(s,4,9), substr(s,9) "|", substr(s,2,-1) "|", substr(s,1.5,2.5), substr(12345,2,2)}'
echo 'naïve 日本語' | awk '{print length, length(), length($2), length(1000), substr($2,2,1), index($0,"本"), index($0,"z"), toupper($1), tolower("ÀB")}'
printf 'abc\nabcdef\n' | awk 'length > 3'
### walk a long string
awk 'BEGIN {for (i=0; i<200; i++) s = s "aé" i; for (i=length(s); i>0; i-=7) r = r substr(s,i,2); for (i=1; i<=length(s); i+=9) r = r substr(s,i,1); print r}'
### strings that share a start
awk 'BEGIN {s=sprintf("%300s",""); a=s "a"; b=a "b"; c=a "c"; d=b "d"; e=b b; print substr(a,301), substr(b,301), substr(c,301), substr(d,301), length(e)}'
### split
awk 'BEGIN {print split(" a b  c ", p), p[1] p[3]; print split("a:b", p, ":"), length(p), (3 in p); print split("", p), length(p)
print split("a1b22c", p, /[0-9]+/, s), p[3], s[1], s[2], length(s); print split("abc", p, ""), p[2]; print split("a.b", p, "."), split("a.b", p, /./)
split("10 9", p); print (p[1] > p[2]); split(" a  b ", p, " ", s); print length(s), "[" s[0] s[1] s[2] "]"; split("x,y", p, ",", s); print s[1]}'
### sub and gsub
echo 'foo bar foo' | awk '{print sub(/foo/, "[&]"), $0; print gsub(/o/, "0"), $0, NF; gsub(/ /, ""); print NF}'
echo ' a , b ' | awk -F, '{gsub(/^ +| +$/, "", $2); print; print sub(/z/, "", $1)}'
awk 'BEGIN {s="abc"; gsub(/x*/, "-", s); print s; s="abc"; gsub(/b*/, "-", s); print s; s="aaa"; gsub(/^a/, "", s); print s; s="ab"; gsub(//, ".", s); print s; s="a.b"; gsub("\\.", "\\&", s); print s}'
awk 'BEGIN {s="a"; sub(/a/, "\\\\&|\\&|\\\\\\&|\\q|\\\\|\\\\\\\\", s); print s; m["k"]="x\"y"; gsub(/"/, "\\\"", m["k"]); print m["k"]}'
### gensub
echo 'ab cd ef' | awk '{print gensub(/(.)(.)/, "\\2\\1", "g", $1 $2); print gensub(/[a-z]+/, "<&>", 2); print gensub(/(x)?b/, "[\\1\\0\\&]", "G"); print gensub(/z/, "", 1); print gensub(/a/, "b", "x"); print}'
### match
echo 'é key=val;' | awk '{print match($0, /[a-z]+=/), RSTART, RLENGTH; print match($0, "z"), RSTART, RLENGTH}
match($0, /(\w+)=(\w+)(x)?/, m) {print m[0], m[1], m[2], m[2, "start"], m[2, "length"], (3 in m), length(m)}'
echo 'a1 b22 c333' | awk '{while (match($0, /[0-9]+/)) {print substr($0, RSTART, RLENGTH); $0 = substr($0, RSTART+RLENGTH)}}'
### regexp syntax
printf '%s\n' a/b a=b aab 'x y' 'a]' 'a+b' foobar >f
awk '/a\/b/' f; awk '/[/]/' f; awk '/=/' f; awk '/^a{2}b$/' f; awk '/[[:space:]]/' f; awk '/[]]/' f; awk '/a\+/' f
awk '/\<y\>/ || /\yfoo\B/' f; awk -v re='^a.b$' '$0 !~ re {n++} END {print n}' f; awk '{n += /a/} END {print n / 2 / 1}' f; awk '/a\=b/' f
### IGNORECASE
printf 'Error\nERROR x\nok\n' | awk 'BEGIN {IGNORECASE=1} /error/ {print ($1=="error"), index($0,"RR"), gsub(/r/,"_"), $0}'
echo aXb | gawk -v IGNORECASE=1 '{print /x/; IGNORECASE=0; print /x/}'
### arrays
awk 'BEGIN {a["x"]; a[1]=1; a["1"]++; a[01]++; a["01"]; a[-1]; print length(a), a[1], ("x" in a), ("y" in a), length(a); delete a["x"]; delete a["no"]; print length(a); delete a; print length(a)}'
awk 'BEGIN {a[3]; a[1000]; a[1]; a[20]; a[0]; for (k in a) printf "%s ", k; for (k in a) delete a[k]; print length(a)}'
### several subscripts
awk 'BEGIN {a[1,"x"]=5; print ((1,"x") in a), ((2,"x") in a); for (k in a) {split(k, p, SUBSEP); print p[1], p[2]}; delete a[1,"x"]; SUBSEP=":"; a[2,3]; for (k in a) print k}'
### arrays of arrays
printf 'a x 1\na y 2\nb x 3\na x 4\n' | awk '{t[$1][$2]+=$3} END {for (i in t) for (j in t[i]) print i, j, t[i][j], length(t[i]); print isarray(t["a"]), ("y" in t["b"]); delete t["a"]["x"]; split("p q", t["c"]); print length(t["a"]), t["c"][2]}' | sort
### sorted_in
for order in ind_str_asc ind_str_desc ind_num_asc ind_num_desc val_num_asc val_num_desc val_str_asc val_type_asc; do
  awk -v o="@$order" 'BEGIN {a["b"]=10; a["a"]=9; a[10]="x"; a[9]=9; a["c"]=-1; PROCINFO["sorted_in"]=o; for (k in a) printf "%s ", k; print ""}'
done
awk 'function by(i, x, j, y) {return length(x)-length(y)} BEGIN {split("ccc a bb", a); PROCINFO["sorted_in"]="by"; for (k in a) print a[k]}'
### asort and asorti
awk 'BEGIN {split("10 b 9 a 1.5", a); n=asort(a, b); for (i=1; i<=n; i++) print b[i], a[i]; asort(a, a, "@val_num_desc"); print a[1]
m["z"]; m[10]; m[9]; n=asorti(m, k); print k[1], k[2], k[3]; asorti(m); print m[3]}'
### loops
awk 'BEGIN {for (i=0; i<5; i++) {if (i==1) continue; if (i==3) break; print i}; while (j<2) print "w" j++; do print "d"; while (0); for (;;) if (++k>2) break; print k; for (i=0; i<3; i++); print i}'
### switch
printf '1\nb\nzed\n-2\nq\n' | awk '{switch ($1) {case 1: print "one"; break; case "b": print "b"; case /^z/: print "z"; break; default: print "other"; case -2: print "last"}}'
### layout of a program
cat >p.awk <<'END'
#!/usr/bin/awk -f
# a comment
function max(a,
             b)
{
    return a > b ? a : b   # another
}
BEGIN { x = 1 + \
        2 ; ; }
$1 > 1 &&
$1 < 4 {
    if ($1 == 2)
        print "two",
              "#"
    else if ($1 == 3) { print "three" }

    else
        print "never"
    do {
        n++
    } while (n < 2)
}
END { if (x) print max(x, n); else print "no" }
END
printf '1\n2\n3\n' | awk -f p.awk
### functions
awk 'function fib(n) {return n<2 ? n : fib(n-1)+fib(n-2)} function set(x) {x=1} func none() {} BEGIN {set(y); print fib(15), y "|" none() "|"}'
awk 'function fill(a, n,  i) {for (i=1; i<=n; i++) a[i]=i} function via(b) {fill(b, 3)} function own(  t) {via(t); t[9]; return length(t)} BEGIN {via(g); print length(g), own(), own(), i}'
awk 'function deep(n) {return n ? 1+deep(n-1) : 0} BEGIN {print deep(5000)}'
### next and exit
printf '1\n2\n3\n4\n' >f
awk 'NR==1 {next} NR==3 {exit 3} {print} END {print "end", NR}' f; echo $?
awk 'function skip() {next} function die() {exit 4} NR==1 {skip()} NR==3 {print "x" die()} 1; END {exit}' f; echo $?
awk 'BEGIN {exit} {print} END {print "end"; exit 256+7; print "no"}' f
### nextfile BEGINFILE and ENDFILE
printf '1\n2\n' >a; printf '3\n4\n' >b; : >e
awk '{print FILENAME, $0, ARGIND; nextfile}' a e b
awk 'BEGINFILE {if (ERRNO) {print ERRNO; nextfile}; print "<" FILENAME} ENDFILE {print FNR ">"}' a nope e
### operands
echo 1 >a; echo 2 | awk '{print x, $0, FILENAME} END {print x}' x=p a x=q - x=r
awk 'BEGIN {for (i=1; i<ARGC; i++) print i, ARGV[i]}' -x 'b c'
awk -- 'BEGIN {ARGV[1]=""; ARGV[ARGC++]="a"} 1' nope
echo a:b | awk '{print $2}' FS=:
### several sources
echo 'function twice(x) {return 2*x}' >lib.awk; echo 'BEGIN {print twice(n)}' >main.awk
awk -v n=2 -f lib.awk -f main.awk; gawk -f lib.awk -e 'BEGIN {print twice(4)}'; awk '' nope
### ENVIRON
N=10 awk 'BEGIN {print ENVIRON["N"], (ENVIRON["N"]>9), ("NOPE" in ENVIRON); ENVIRON["M"]="m"; system("echo $N $M")}'
### getline from the main input
printf 'a 1\nb 2 x\nc 3\nd\n' | awk 'NR==1 {getline; print NR, NF, $1; getline line; print NR, $1, line; next} {print getline, $0}'
printf 'h\n1\n' | awk 'BEGIN {getline header} {print header, $0}'
### getline from a file
printf 'a b\nc\n' >f
awk 'BEGIN {while ((getline line < "f") > 0) print line, NR; close("f"); getline < "f"; print $2, NF; getline a[1] < "f"; print a[1]; print (getline x < "nope"), ERRNO; print (getline x < ".")}'
echo in | awk 'BEGIN {getline x < "-"; print x}'; echo in | awk 'BEGIN {while (getline x < "/dev/stdin" > 0) print x}'
### getline from a command
awk 'BEGIN {c="echo a b; echo c; exit 3"; c | getline; print $2, NR; while (c | getline x > 0) print x; print close(c); "echo " "z" | getline y; print y; print close("no")}'
### print to files
printf 'a 1\nb 2\na 3\n' | awk '{print $2 > $1 ".txt"; printf "%s;", $1 >> "log"} END {close("a.txt"); print "again" >> "a.txt"; close("b.txt"); print "anew" > "b.txt"}'
awk 'BEGIN {print "x" > "t"; fflush("t"); getline y < "t"; print y; print 1 > "/dev/null"}'
### print to many files
awk 'BEGIN {for (r=0; r<2; r++) for (i=0; i<40; i++) print r, i > ("out" i)}'
### print to the standard streams
awk 'BEGIN {print "e" > "/dev/stderr"; print "o" > "/dev/stdout"; print "p"; printf "f\n" | "cat >&2"; print fflush(); close("cat >&2"); print fflush("no")}'
### print to a command
printf 'b\nc\na\n' >f
awk 'BEGIN {print "head"} {print | "sort"} END {close("sort"); print "tail"}' f
awk '{print | "sort -r"} END {print "total"}' f
awk 'BEGIN {print "x" | "cat; exit 2"; print close("cat; exit 2")}'
### system
awk 'BEGIN {printf "a"; print "w" > "f"; r = system("cat f; exit 3"); print r}'
### a reader that leaves
awk 'BEGIN {while (1) print "y"}' | head -n 2
yes | awk 'NR==3 {exit} 1'
### paragraphs
printf '\n\na b\nc\n\n\n\nd:e\nf\n' >f
awk -v RS= '{print NR, NF, $NF, length(RT)}' f; awk -v RS= -F: '{print NF}' f; awk 'BEGIN {RS=""; FS="\n"} {print $1}' f
### record separators
printf 'a,b,c\n' | awk -v RS=, '{print NR ":" $0}'
printf 'a\r\nb\nc' | awk -v RS='\r?\n' '{print $0, length(RT)}'
printf 'a1b22c' | awk -v RS='[0-9]+' '{print $0 "<" RT ">"}'
printf 'a b\0c\0' | awk -v RS='\0' '{print NF}'; printf 'a\nb\n' | awk -v RS='^$' '{print NR, length}'
### records across blocks
awk 'BEGIN {for (i=0; i<30000; i++) printf "%d %s\n%s", i, "some text", i%7 ? "" : "\n\n"; printf "%600000s", "end"}' >f
awk '{n+=NF; s+=$1} END {print NR, n, s, length}' f; awk -v RS= '{n+=NF} END {print NR, n}' f; awk -v RS='\n+' '{n+=length(RT)} END {print NR, n}' f; rm f
### FPAT and FIELDWIDTHS
echo 'a,"b,c",,d,' | awk -v FPAT='([^,]*)|("[^"]+")' '{print NF, $2, $4}'
echo 'a,"b,c",,d' | awk -v FPAT='[^,]+|"[^"]+"' '{print NF, $3}'
printf 'abcdéfgh\nab\n' | awk -v FIELDWIDTHS='2 1:2 *' '{print NF, $1, $2, $3}'
awk 'BEGIN {print patsplit("a1b22", p, /[0-9]+/, s), p[2], s[0], s[1]}'
### bytes are kept
printf 'a\377b c\0d\r\n\357\273\277x\nlast' | awk '{print $2, $1; print}'
### bits
awk 'BEGIN {print and(12,10), or(1,2,4), xor(5,1), lshift(1,40), rshift(256,4), compl(0), strtonum("0x1F"), strtonum("017"), strtonum("-1.5")}'
### time
awk 'BEGIN {t=mktime("2024 02 28 25 00 00"); print t, strftime("%F %T %a %j %Z", t), strftime("%H:%M", 3660, 1), mktime("bad"), (systime() > t)}'
### random numbers
awk 'BEGIN {srand(7); a=rand(); b=rand(); print srand(7), (a==rand()), (a!=b), (a>=0 && a<1)}'
### typeof
echo '1 a' | awk '{a[1]; print typeof(1), typeof("1"), typeof($1), typeof($2), typeof(a), typeof(x)}'
### edit in place
printf 'a 1\nb 2\n' >f; echo 'c 3' >g; chmod 750 f
gawk -i inplace 'BEGIN {print "begin"} {print $2, $1} END {print NR}' f g
gawk -i inplace -v inplace::suffix=.bak 'NR>1' f
### syntax errors
awk '{print $1'; echo $?
awk '{print $1 +}'; awk 'BEGIN {x = "abc}'; awk '/abc'; awk 'BEGIN'; awk "BEGIN {print 'a'}"; awk 'BEGIN {substr(1)}'
awk 'BEGIN {return}'; awk 'BEGIN {next}'; awk '/(/'; awk 'BEGIN {print 1/0}'; awk '{in = 1}'; awk 'function f() {} function f() {}'
### errors at run time
echo 'a 0' >f
awk '{print "before"; print "kept" > "out"
print 1/$2} END {print "no"}' f; echo $?
awk 'BEGIN {f(1)}'; awk 'BEGIN {a[1]; a=1}'; awk 'BEGIN {a=1; a[1]}'; awk '{print $(NF-3)}' f; awk '{print $0 ~ "("}' f; awk '{print > $3}' f
awk 'BEGIN {print > "no/such"}'
### files that cannot be read
echo a >f; mkdir sub.d
awk 1 nope f; echo $?; awk 1 f nope; awk 1 sub.d f; awk -f nope
### warnings of arithmetic
awk 'BEGIN {print log(-1), sqrt(-4), exp(1000)}'
### report on a table
awk -F, 'NR>1 {n[$3]++; age[$3]+=$2} END {for (c in n) printf "%-8s %2d %5.1f\n", c, n[c], age[c]/n[c]}' data/people.csv | sort
awk -F, 'NR==1 {for (i=1; i<=NF; i++) col[$i]=i; next} $col["age"]>26 {print $col["name"]}' data/people.csv
awk 'BEGIN {FS=OFS="\t"} $2>max {max=$2; best=$0} {$2=$2/100} 1; END {print best}' data/scores.tsv
### report on logs
awk '$4>=400 {bad++} {bytes+=$NF} END {printf "%d of %d, %.1f KiB\n", bad, NR, bytes/1024}' logs/access.log
awk '$1>="2024-01-16" && $3=="ERROR" {$1=$2=""; sub(/^ +/, ""); print}' logs/app.log
### pieces of source files
awk '/^func /,/^}/ {print FILENAME ":" FNR ": " $0}' src/*.go
awk '/^## /{p=($2=="Usage"); next} p && NF' README.md; awk -F'"' '/"version"/ {print $4}' package.json
awk '{sub(/\r$/, "")} 1' data/crlf.txt data/no-newline.txt data/empty.txt 'docs/my notes.txt'
### the name of a file is worked out before what is printed
awk 'BEGIN {print n++ > ("f" n++)}'
