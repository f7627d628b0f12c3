### pretty printing
jq . package.json data/users.json; jq < package.json; echo '[[],{},[{}],null]' | jq .
### layout
jq -c . package.json; jq --tab .scripts package.json; jq --indent 4 .scripts package.json; jq -S . package.json
### raw output
jq -r '.[] | .name, .id, .tags' data/users.json; jq -j '.[].name' data/users.json; jq -a '.[2].name, "😀"' data/users.json
### editing a file keeps its order
jq '.version = "2.0.0" | .scripts.lint = "eslint" | .author.name = "me" | .dependencies.lodash //= "4"' package.json > new.json
jq '.dependencies += {zod: "3", axios: "2"} | del(.scripts.test) | .files[1] = "dist" | .name |= ascii_upcase' package.json > other.json
### construction
jq -c '.[] | {name, id, first: .tags[0], "a b": 1, (.name): 2, "k\(.id)": 3}' data/users.json
jq -nc '{b: (1, 2), a: (3, 4)}, {z: 1, y: 2, z: 3}, (1 as $x | {$x, a: 2})'
### entries
jq -c 'keys, keys_unsorted, [.[]], (.scripts | to_entries), with_entries(select(.key != "version") | .key |= "_" + .)' package.json
jq -nc '[{name: "z", value: 1}, {key: "a", value: false}] | from_entries'
### merging
jq -c '{z: 0} + ., . + {b: 1, a: 2, name: 3}, . * {scripts: {z: 1, a: 2}}, ([.scripts, null, .dependencies] | add)' package.json
jq -sc '.[0] * .[1][0]' package.json data/users.json
### objects as text
jq '.scripts | tojson, tostring, @json, @text, "is \(.)", @base64, @html "<\(.)>", (tojson | fromjson), join(" "), flatten' package.json
### going through a tree
jq -c '[paths], [paths(scalars)], [..], [tostream], fromstream(tostream), walk(if type == "string" then length else . end)' package.json
### paths
jq -c 'setpath(["z", "y"]; 1), delpaths([["scripts", "test"], ["name"]]), getpath(["scripts", "build"], ["no", "such"]), [path(.scripts[])]' package.json
### updating many places
jq -c '.[].seen = true, (.[] | select(.id == 2) | .name) = "Rob", (.. | numbers) |= . + 1, .[0] |= map_values(tostring), .[].tags += ["x"]' data/users.json
### an update may repeat what it has changed
jq -nc '{z: {a: 1}} | (.z.a, .z, .z.x.a) |= if type == "object" then {x: ., y: .} else 5 end'
### deleting
jq -c 'del(.[] | select(.active)), del(.[0].tags[0], .[1], .[2].id), del(.. | .tags?), del(.[1:]), del(.[9]), del(.[0].no.such), del(.)' data/users.json
### slices
jq -nc '[1, 2, 3] | .[1:], .[:-1], .[1:] = [9], (.[1:] |= map(. + 1)), .[5] = 1, .[-1] = 0, .[1:][0] = 7, del(.[1:][0]), ("héllo" | .[1:3])'
### sorting and grouping
jq -c 'sort_by(-.id), group_by(.active), unique_by(.active), min_by(.id), reverse, INDEX(.name), (map({(.name): .id}) | reverse | add)' data/users.json
### order does not matter to comparison
jq -nc '{b: 1, a: 2} as $x | {a: 2, b: 1} as $y | $x == $y, ([$x, $y] | unique | length), ([$x] - [$y]), ($x | length, contains($y), has("a"))'
### reduce
jq -c 'reduce .[] as $u ({}; .[$u.tags[]] += [$u.name]), reduce reverse[] as $u ({}; . + {($u.name): $u.id}), reduce .[] as $u (0; . + $u.id)' data/users.json
### reduce changes nothing that is shared
jq -nc '[[1], {a: 1}] as [$l, $o] | reduce (2, 3) as $x ($l; . + [$x]), reduce ("c", "b") as $k ($o; .[$k] = 1), $l, $o'
jq -nc 'reduce (1, 2, 3) as $x ({}; .["k\($x)"] = .), reduce (1, 2, 3) as $x ([]; . + [.]), reduce (1, 2, 3) as $x ({}; .a += (1, 2))'
jq -nc 'reduce ("x", "y") as $k ({a: {n: 0}}; (.a.n, .[$k]) = .a), [foreach ("b", "a") as $k ({}; .[$k] = 1)]'
### arithmetic
jq -nc '[(1, 2) + (10, 20)], "a,b" / ",", "ab" * 2, [1, 2] - [1], null + 1, -5 % 3, 1 / 3, 10 / 2, 0.1 + 0.2, 1 / 100000, 1 / 10000, (10 | sqrt), nan'
### tables
jq -r '.[] | [.id, .name, .active, null, .id / 4, "a\t\"b"] | @csv, @tsv, @sh, join("|")' data/users.json
### strings
jq -nc '"héllo wörld" | length, utf8bytelength, split(" "), ltrimstr("hé"), rtrimstr("ld"), startswith("h"), @uri, (@base64 | @base64d), ("12" | tonumber)'
### escapes
printf '%s\n' '"\u0000\u001f\u007f \"\\\/\b\f\n\r\t \u00e9 \ud83d\ude00"' | jq .; printf '"caf\xe9 ok"' | jq .
### regular expressions
jq -nc '"Démo 12-3" | test("^d"; "i"), test("\\d -"; "x"), match("(?<n>\\d+)-(\\d)"), capture("(?<z>\\w+) (?<a>.)"), [scan("\\d+")], [scan("(.)(\\d)")], [splits("[ -]")]'
jq -nc '"Démo 12-3" | sub("\\d"; "#"), gsub("(?<d>\\d)"; "<\(.d)>"), gsub("\\W"; "_"), gsub("(?<=-)3"; "4"), gsub("[[:upper:]]"; "*"), sub("x"; "y")'
### dates
jq -nc '1700000000 | todate, gmtime, (gmtime | mktime), strftime("%A %B %e %j"), strflocaltime("%H:%M"), ("2024-03-01T10:00:00Z" | fromdate)'
### control
jq -c 'def twice(f): f | f; (.[0] as {$name, tags: [$t]} | [$name, $t]), (1 | twice(. * 3)), [limit(2; .[].id)], first(.[].name), any(.id > 2), all(.active)' data/users.json
jq -nc '[label $out | 1, 2, break $out, 3], (try error({b: 1, a: 2}) catch .), [1 | .a?, .[]?, .[0]?], ["s" | .[0]?], ({k: "b", a: {b: 1}} | .a[.k]?)'
### a program may redefine built-ins
jq -c 'def map(f): 1; def first(f): 2; def last(f): 3; map(.), (.name |= "x").name, with_entries(.).version, reduce 1 as $x ([]; . + [$x])' package.json
### variables
jq -nc --arg b 1 --argjson a '{"z":1,"y":2}' --slurpfile p package.json --rawfile r .gitignore '$b, $a, $p[0].scripts, $r, $ARGS.named.a'
jq -nc '$ARGS.positional' --args a 'b c'; jq -nc '$ARGS.positional' --jsonargs 1 '{"b":1,"a":2}'; GREETING=hi jq -n 'env.GREETING, $ENV.GREETING, env.UNSET'
### a program from a file
printf '# names\n.[]\n| .name\n' > names.jq; jq -r -f names.jq data/users.json; jq -rf names.jq < data/users.json
### several texts
printf '1 2\n[3]{"a":\n4}"x"null' | jq -c .; printf '1 2' | jq -sc .; jq -sc . data/empty.txt; jq . data/empty.txt
### raw input
jq -R . data/crlf.txt; jq -Rs . data/no-newline.txt; jq -Rnc '[inputs | split(",")] | .[1:] | map({name: .[0], age: (.[1] | tonumber)})' data/people.csv
### inputs
printf '1\n2\n3\n4\n' | jq -c '[., input]'; printf '1\n2\n' | jq -n 'reduce inputs as $x (0; . + $x)'; jq -c '[input_filename, type]' package.json data/users.json
### streaming
jq -c --stream . package.json; echo '[[],{}] 1' | jq -c --stream .; jq -nc --stream 'fromstream(1 | truncate_stream(inputs))' data/users.json
### sequences
jq -nc --seq '[1], {}'
### a byte order mark
printf '\xef\xbb\xbf{"b":1,\r\n"a":2}\r\n' > marked.json; jq -c . marked.json
### exit status
jq -e .name package.json; echo $?; jq -e .nothing package.json; echo $?; jq -ne 'true, false'; echo $?; jq -ne empty; echo $?
### errors
for program in '.nothing[]' '.name + 1' '.name | keys' 'error("boom")' 'error({b: 1, a: 2})' '.name[0]' 'reduce 1 as $x ([]; . + $x)'; do
  jq ".version, ($program)" package.json 2>/dev/null; echo $?
done
jq '.nothing[]' package.json; echo 1 | jq 'error("boom")'; jq -n '1 + "a"'
### bad input
for text in '{"a":' '[1,]' '{"a":1,}' '{a:1}' "{'a':1}" '[1 2]' '"open' 'tru' '1 ]' '<html>' '{"a" 1}' '"\x"'; do
  echo "$text" | jq -c . 2>/dev/null || echo refused
done
### bad usage
for args in '.[ package.json' 'nothing package.json' '$x package.json' '. missing.json' '--bogus .' '-n --arg a' '-n --argjson a { .' '-f missing.jq'; do
  jq $args 2>/dev/null; echo $?
done
### debug and halt
jq -n '{b: 1, a: 2} | debug | .a'; jq -n '"bye\n" | halt_error(3)'; echo $?; jq -n '{b: 1, a: 2} | halt_error'; echo $?; jq -n '1, halt, 2'
### many objects
jq -nc '[range(5000) | {z: ., y: {b: 1, a: 2}}] | map(.x = 1) | map(keys_unsorted + (.y | keys_unsorted)) | unique'
### a program may give its functions any name
jq -nc 'def _format(f): "<" + f + ">"; def _tostring: "mine"; [_format("a"), _tostring, "\(1)", ("a" | @base64)]'
jq -nc 'def _object(f): 0; def _iterate: 0; def _editor: 0; def _set(a; b; c): 0; {b: [1, 2]} | .a = 3 | [.b[], .]'
jq -nc 'def f($_sliceable; _editor): [1, 2] | .[1:], (.[0] |= _editor), _sliceable; f(3; 4)'
for name in _keys_unsorted _editor _add_objects '_object(1)'; do jq -n "[] | $name" 2>/dev/null; echo $?; done
