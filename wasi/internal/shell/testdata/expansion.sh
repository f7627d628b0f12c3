### splitting by other separators
p() { printf '<%s>' "$@"; echo; }; IFS=,; x=',a,,b,'; p $x; p a${x}b; IFS=', '; x=' a , b ,, c '; p $x; p ""$x""
### quoted and unquoted patterns
p() { printf '<%s>' "$@"; echo; }; x='*.md'; p $x "$x" ${x}x; y='\*.md'; p $y; z='a\b'; p $z; w='[a'; p $w; p \*.md "*".md *".md" R[E]*; v='R\EADME.md'; p $v
### quotes
x=5; echo "$x"'$x'\$x"${x}s" "$x.txt" "$x-a" "$x[0]" "$x:h" $x/ "$1x" "\\$x" "\\\$x" "\`" '\' "a\b" "it's" $'it\'s' "$(echo "a \"b\"")" "${x:+"q w"}" "${x:+\"q\"}" ${x:+-n "$x"}
### dollars and escapes
echo $ "$" a$ $% "a$ b" \$x "\a\$" $"x" $'\x41\u00e9\101\e\'' '!' "a!b" ] [ } a}b = a=b; echo "$$" > /dev/null; echo a\
### backquotes
echo `echo \`echo a\`` `echo '\$x' \\\\` "`echo \"a  b\"`" "$(echo "a  b")" $(< data/words.txt) "$(printf 'a\n\n')" $( ) `echo 'a\nb'` `echo a | sed 's/\(a\)/\1\1/'`
### here-strings
cat <<< ~ ; cat <<< *.md; x='a  b'; cat <<< $x; cat <<<"$x"'y'; cat 3<<< a <&3
### globs
echo * .*; echo */; echo */*/; echo src/*.{go,py}; echo nope*; echo ./*.md ../project/*.md; echo d*/../*.sh; echo src//*.go; echo link*/*; echo [A-Z]* [!a-l]* [^a-z]* [[:upper:]]*
### globstar
shopt -s globstar; echo **/*.go; echo **; echo **/; echo src/**; echo **/lib; echo **/*.py; echo ./**/*.md; echo src/**/
### globstar and directories
shopt -s globstar; echo **/; echo src/**/; echo **/**/*.py; echo nope/**; echo **/lib/*; echo linkdir/**; echo **.md; echo **/.env; echo d*/**/*.md
### glob options
shopt -s nullglob; a=(*.zip); echo ${#a[@]}; shopt -s dotglob nocaseglob; echo *; echo read*; shopt -u nullglob; shopt -s failglob; echo *.zip; echo no
### names with brackets
d=docs; rm "$d"/my*; touch 'a[1].txt' 'a1.txt' '*'; f='a[1].txt'; echo $f "$f" a\[1\].txt 'a['*; mkdir '[id]'; touch '[id]/x'; d='[id]'; echo "$d"/* \[id\]/* [id]/*; echo [ ] [] [!] a[ [a/b]
### globs and dots
touch .a ..b; echo .*; echo .[!.]* ..?*; echo [.]a ?a *a; shopt -s dotglob; echo .* ; echo src/.*; echo */.
### order of matches
touch -- -rf B a _c é Z1 z; echo *; echo [a-z] [A-Z]*; echo data/dang* data/*g/ link*/ README.md/*
### GLOBIGNORE
GLOBIGNORE='README.md:*.sh:src/m*'; echo * src/*; unset GLOBIGNORE; echo *
### parentheses with and without extglob
x='f(a) g(b)'; echo "${x#*(}" "${x%%(*}" "${x//*(a)/_}" "${x//[()]/}" "${x##*\(}" "${x%)*}"; x="$x $x $x $x $x"; echo "${x#*(}" "${x%%(*}" "${x//[()]/}" "${x##*(}" "${x%)*}" "${x//(a)/_}"; y='!(src)'; echo $y; shopt -s extglob; echo "${x//[()]/}" "${x%%(*}"; echo $y
### braces
echo {a,b}{1..3} {01..10..3} {a..e} {5..1} {a} {} a{,b} {a,b{c,d}} "{a,b}" \{a,b} {a\,b,c} {1..$x} {a,"b c"} {-2..2} x{a..3} ${x:-{a,b}} {a,b}$x
### quoted patterns and ampersands
x='a*b'; p='*'; echo "${x//$p/-}" "${x//"$p"/-}" "${x#"a*"}" "${x#'a*'}" "${x/\*/'q'}" "${x/a/"&"}" "${x/a/&&}" "${x/a/\&}"; r='x&y\&z\\w'; echo "${x/a/$r}" "${x/a/"$r"}"
### replacing quotes
x='a b"c'"'d"; echo "${x// /\\ }" "${x//\"/\\\"}" "${x//\'/\'\\\'\'}" "${x//'"'/}" "${x//$'\n'/ }" ${x//[\"\']/} "${x// /$'\t'}"
### braces in operands
x='a{b}c'; echo ${x//\{/[} "${x//\}/]}" "${x//[{\}]/}" "${u:-{\}}" "${u:-{}}" ${u:-a\ b} "${u:-'a'}" "${u:-"a b"}" "${u:-\a}" "${u:-$'a\tb'}"
### anchored replacement
x=/a/b; echo ${x/#\//} ${x////_} ${x//\/} "${x/"/a"/c}" ${x/#/p} ${x/%/s} ${x/} ${x//a} ${x/a/b/c} ${x/#~/x}
### replacing slashes
x=/a/b; echo ${x////_} ${x///} ${x//} "${x////\\/}" ${x///a/c}; a=(a/b); echo ${a[@]////-}; e=; echo "${x//$e/q}" "${e/#/p}" "${e//*/z}" "${x//*/z}" "${x/%}"
### trimming
x='  a b  '; y="${x#"${x%%[![:space:]]*}"}"; y="${y%"${y##*[![:space:]]}"}"; echo "[$y]"; z='a\b'; echo "${z//\\//}" "${z//\\/\\\\}"
### indirection
x=abc; n=x; echo ${!n} ${!n:-d} ${!n^^}; a=(1 2); n='a[@]'; printf '<%s>' "${!n}"; set -- p q; i=2; echo ${!i} ${!#} ${#@} ${#} ${#1} ${@:$#}; xa=1; echo ${!x*}
### substrings
x=abcdef; o=1; echo ${x:o:2} ${x:$o} ${x:o+1:o*2} ${x:${#x}-1} ${x:0:-1} ${x:10} ${x: -10} "${x:1:0}" ${x:0:1}${x:(-1)} ${x:o>0?1:2}
### defaults
x=; echo ${x:-a} ${x-b} ${x:+c} ${x+d} ${y:=e} $y ${z=f} ${10} $10 ${x:-${y:-g}} ${x:--n} ${x:-a#b} ${x:-*.md} "${x:-*.md}"
### required parameter
: ${x:?must}; echo no
### bytes that are not UTF-8
x=$(cat data/latin1.txt); echo "${x//a/b}" ${#x} "${x:3:1}" "${x%%$'\n'*}" "${x//$'\xe9'/e}" "${x//[^a-z]/_}"; [[ $x == caf?* ]] && echo y
### nocasematch
shopt -s nocasematch; [[ ABC == a* ]] && echo y; case A in a) echo y;; esac; [[ A =~ a ]] && echo y; x=Ab; echo ${x/a/c} ${x#a}
### operators on arrays
a=(a.c b.c 'c d.c'); printf '<%s>' "${a[@]%.c}" "${a[@]/#/-I}" "${a[@]:1}" "${a[@]: -1}" "${a[-1]}" "${#a[1]}" "${!a[@]}" "${a[@]^}" "${a[*]@Q}"; unset 'a[1]'; echo ${!a[@]} "${a[@]:2}" ; a+=(z); declare -p a; unset a[0]; unset 'a[-1]'; declare -p a
### subscripts
a=(1 2 3); i=1; echo ${a[i]} ${a[i+1]} ${a[$i-1]} ${a[${#a[@]}-1]} $a $a[1] ${a[ 1 ]} ${a[$((i))]}; a[i++]=x; a[ i ]=y; echo ${a[@]} $i; a=z; echo ${a[@]}; echo ${a[@]:i:1} ${a[@]:$i-1:i}
### copying arrays
a=(a b c); a=("${a[@]:1}" "${a[0]}"); echo ${a[@]}; a=("${a[@]/b}"); echo ${#a[@]}; s=x; s+=(y); echo ${s[@]}; echo ${a[@]:5} "${a[@]:3}" "${a[@]: -9}"; e=(); echo "${e[@]:1}" "${e[-1]}"; IFS=$'\n'; b=($(ls docs)); echo ${#b[@]}; echo "${b[*]}"
### slices with gaps
a=([5]=a [9]=b [10]=c); echo ${a[@]:0:2} ${a[@]:6} ${a[@]: -2} ${a[@]:9:1}
### array literals
a=(1 2) ; b=("${a[@]}" 3); b+=4; echo ${b[@]}; c=([2]=x y [0]=z); declare -p c; d=($(echo a b) *.md {1,2}); declare -p d; e=([ab].txt); declare -p e
### array over several lines
a=(
  one # c
  "two three"
  # d
  k=v
)
declare -p a
### elements with equals signs and brackets
k=a; a=("$k"=1 ${k}=2 -D"$k"="x y" [A-Z]*.md [[:upper:]]a* =); declare -p a
### keys with dots and slashes
declare -A m; m[a.b]=1; m[src/x.go]=2; m[a-b]=3; echo ${m[a.b]} ${m[src/x.go]} ${m[a-b]}
### keys in a literal
declare -A m=([.txt]=1 [/a/b]=2 [--flag]=3 [a:b]=4 [a@b.c]=5 [1.2.3]=6 [*.go]=7); declare -p m
### keys that look like arithmetic
declare -A m; m[foo-]=1; m[a,b]=2; m[x:y]=3; m[08]=1; declare -p m
### keys made of variables
declare -A m; i=1; j=2; m[$i,$j]=x; m[$i:$j]=y; m[$i/$j.txt]=z; m[$i $j]=w; declare -p m
### keys with spaces
declare -A m; k='a b'; m[$k]=1; m["x y"]=2; ((m[$k]++)); ((m["x y"]+=3)); echo $((m[$k]+1)); unset "m[$k]"; declare -p m;  unset 'm[x y]'; declare -p m
### keys with quotes
declare -A m; for k in "it's" 'a"b' 'a]b' '$x' '*' '@' 'a\b'; do m[$k]=1; m[$k]=$(( ${m[$k]} + 1 )); done; for k in "${!m[@]}"; do echo "$k ${m[$k]}"; done; k="it's"; unset 'm[$k]'; echo ${#m[@]}
### whether a key is set
declare -A m; m[a]=1; [[ -v m[a] ]] && echo y; [[ -v m[b] ]] || echo n; k=a; [[ -v m[$k] ]] && echo y;  [[ -v "m[$k]" ]] && echo y; [ "${m[b]+x}" ] || echo n
### keys in a here-document
declare -A m=(
  [.js]="JavaScript" # c
  [.py]=Python
  ["a b"]=x
)
cat <<EOF
${m[.js]} [a.b] $((1 ${op:-+} 2))
EOF
### operator in a variable
op=+; a=1; b=2; echo $(( a $op b ))
### substitutions in arithmetic
echo $(( $(wc -l < README.md) + 1 )) $(( `echo 2` * "3" )) $(( ${#HOME} > 0 )) $(( (1+2)*(3) )) $((  $(echo " 4 ") ))
### bad arithmetic that never runs
echo a
if false; then echo $((1.5 * 2)) $((1 +)); fi
echo b
### let
let i=1+2 j=i*2; let "k = i + j" i++; let 'z=0'; echo $? $i $j $k; let i+=1; let i--; let x=(1+2)*3; echo $i $x
### arithmetic commands
((x=5, y=x*2)); ((x>3 && y<20)) && echo y; (( x++ )); ((--y)); echo $x $y; (( $x == 6 )); echo $?; ((z)); echo $?; v=x; (($v++)); (( $v = 2 )); echo $x; (( x = x > 1 ? 7 : 8 )); echo $x; ((x<<=1)); echo $x
### numbers
echo $((2147483647+1)) $((9223372036854775807+1)) $((1/3*3)) $((5>3?5:3)) $((RANDOM%1)) $((16#ff)) $((2#101)) $((x=3,x*=2)) $((++x)) $((x--)) $(( x > 1 && x < 9 )) $((-1>>1)) $((a[1]+1)) $((+5)); n=' 5 '; echo $((n+1)); n=09; echo $((n)); echo no
### status of assignments
a=1 > f; echo $a; > g; b=$(exit 3); echo $?; $u; echo $?; $(exit 4); echo $?; false; c=1; echo $?; false; d=$?; echo $d
### assignments
x=1; x=2 y=$x; echo $y; x+=3; echo $x; export x+=4; echo $x; unset x y; x=a=b; echo $x; x=#; echo $x; x=\ ; echo "[$x]"; x=*; echo "$x"; x=a\;b; echo $x
### all the parameters
p() { printf '<%s>' "$#" "$@"; echo; }; set -- 'a b' '' c; p $@; p "$@"; p "$*"; p "x$@y"; p "${@:2}" "${@: -1}"
set --; a=(); p "$@"; p "$*"; p "${a[@]}"; p ${a[@]+"${a[@]}"}; p "${x:-$@}"; p ${x:+"a"}; p "${x:+a}"
### parts of a path
f=a/b.c/d.tar.gz; echo ${f##*/} ${f%/*} ${f%%.*} ${f#*.} ${f//[a-c]/} ${f//\//_} ${#f} ${f::-3} ${f^^} ~/a "~" ~+ x=~/a --d=~/a
### classes in a long text
x='Ünïcode and ASCII, in a text of more than 32 bytes: déjà'; echo "${x//[^[:alpha:]]/_}" "${x##*[[:upper:]]}"
### quotes in an extended glob
shopt -s extglob
k=README.md; echo !("$k"|d*); echo !('run.sh'|$k); echo docs/!("my notes.txt") src/!(*_test).go

### classes in short and long texts
for x in 'né_e: 1' "$(printf 'né_e: 1%.0s' 1 2 3 4 5 6)"; do
  echo "${x//[![:ascii:]]/?}" "${x//[[:word:]]/w}" "${x//[:alpha:]/-}"
done

### the length of a reference to no elements
declare -n r='none[@]'; echo ${#r}
