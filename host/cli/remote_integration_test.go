package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/cairn/cairn/store/remote"
	"github.com/cairn/cairn/store/remote/testdata/remotetest"
)

// rough spoils about one request in five.
var rough = remotetest.Faults{Seed: 1, Delay: 20 * time.Millisecond, Slow: 4, Busy: 12, CutBefore: 24, CutAfter: 24, CutWithin: 24}

func TestIntegrationRemotes(t *testing.T) {
	if os.Getenv("CAIRN_INTEGRATION") != "" {
		var guest sync.WaitGroup
		guest.Go(func() { compiled() }) // while the server starts
		t.Cleanup(guest.Wait)
	}
	server := remotetest.New(t)
	for _, test := range []struct {
		name string
		run  func(*gate)
	}{
		{"GoTree", theGoTreeGoesRound}, {"Race", oneOfTwoPushesWins}, {"KilledPush", aKilledPushHarmsNothing}, {"KilledPull", aKilledPullResumes},
		{"Offline", whatIsCachedReadsOffline}, {"Unconditional", aServerWithoutConditionsIsRefused}, {"Key", aKeyHidesEverything},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			test.run(newGate(t, server))
		})
	}
}

// writeNoise makes a file in the user's folder that does not compress.
func (u *user) writeNoise(name string, size int) []byte {
	var seed [32]byte
	copy(seed[:], name)
	noise := make([]byte, size)
	must(rand.NewChaCha8(seed).Read(noise))
	check(os.WriteFile(filepath.Join(u.dir, name), noise, 0o600))
	return noise
}

func (u *user) output(script string) string {
	u.Helper()
	var said bytes.Buffer
	cmd := u.shell(script)
	cmd.Stderr = &said
	got, err := cmd.Output()
	if err != nil {
		u.Fatalf("%s: %v\n%s%s", script, err, got, &said)
	}
	return string(got)
}

func theGoTreeGoesRound(g *gate) {
	a, b := g.user("go"), g.user("go")
	src := must(filepath.EvalSymlinks(strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output()))) + "/src"))
	g.SetFaults(rough)
	a.output("cairn create main --from '" + src + "' && cairn push main $R/main")
	pushed := g.Reset().Up

	b.output("cairn pull $R/main task --lazy")
	precompile(b.store)
	b.want(string(must(os.ReadFile(src+"/net/http/server.go")))+"\n",
		"cairn run task '"+probe()+"' -- read net/http/server.go then write net/http/new.txt hello then rename fmt/print.go fmt/moved.go then remove io/pipe.go")
	b.output("cairn push task $R/main")
	if lazy := g.Reset(); lazy.Up+lazy.Down > pushed/10 {
		b.Errorf("the lazy store's traffic was %+v, where the tree took %d bytes", lazy, pushed)
	}

	a.output("echo mine | cairn write main os/mine.txt")
	a.says(1, "pull and merge", "cairn push main $R/main")
	a.output("cairn pull $R/main main && cairn push main $R/main")
	a.want("R\t/fmt/print.go\t/fmt/moved.go\nD\t/io/pipe.go\nA\t/net/http/new.txt\nA\t/os/mine.txt\n", "cairn diff main --name-status")
	b.output("cairn pull $R/main task")
	check(g.SetOffline(true))
	const sum = " tree.tar && cksum <tree.tar"
	b.want(a.output("cairn export main"+sum), "cairn export task"+sum)
}

func oneOfTwoPushesWins(g *gate) {
	users := []*user{g.gatedUser("race"), g.gatedUser("race")}
	users[0].output("cairn create w && cairn push w $R/main && echo 0 | cairn write w 0")
	users[1].output("cairn pull $R/main w && echo 1 | cairn write w 1")
	g.pair(point{method: "PUT", key: "names"}) // so both have read the name before either writes it
	var statuses [2]int
	var said [2][]byte
	var pushes sync.WaitGroup
	for i, u := range users {
		pushes.Go(func() {
			var err error
			said[i], err = u.shell("cairn push w $R/main").CombinedOutput()
			statuses[i] = statusOf(err)
		})
	}
	pushes.Wait()
	lost := statuses[1]
	if statuses != [2]int{0, 1} && statuses != [2]int{1, 0} || !bytes.Contains(said[lost], []byte("pull and merge")) {
		g.t.Fatalf("the pushes ended with %v, and said %q", statuses, said)
	}
	loser, winner := users[lost], users[1-lost]
	loser.want(fmt.Sprintln(1-lost), "cairn pull $R/main look && cairn ls look")
	loser.output("cairn pull $R/main w && cairn push w $R/main")
	winner.output("cairn pull $R/main w")
	winner.want("0\n1\n", "cairn cat w 0 && cairn cat w 1")
}

func aKilledPushHarmsNothing(g *gate) {
	const size, pack = 14 << 20, 4 << 20
	u := g.gatedUser("killed")
	u.writeNoise("noise", size)
	u.output("cairn create w && echo old | cairn write w f && cairn snapshot w old && cairn import w noise /noise && cairn stop")
	for i, test := range []struct {
		at   point
		left int64 // the most that the next push may send
	}{
		{point{method: "PUT", key: "packs"}, size + pack},
		{point{method: "PUT", key: "packs", answered: 1}, size - pack/4},
		{point{method: "PUT", key: "packs", answered: 3, arrives: true}, pack + pack/4},
		{point{method: "PUT", key: "names"}, pack / 4},
		{point{method: "PUT", key: "names", arrives: true}, 0},
	} {
		url := g.at(fmt.Sprint("killed/", i))
		cairn := func(args string) string { return "cairn --no-daemon " + strings.ReplaceAll(args, "URL", url) }
		u.output(cairn("push w@old URL/main"))
		before := u.output(cairn("remote list URL --json"))
		g.kill(u, test.at, "push", "w", url+"/main")
		u.says(0, "no damage", cairn("remote check URL --read-data"))
		if moved := u.output(cairn("remote list URL --json")) != before; moved != (test.left == 0) {
			u.Errorf("killed at %+v: whether the name moved is %v", test.at, moved)
		}
		var sent remote.Sent
		if check(json.Unmarshal([]byte(u.output(cairn("push w URL/main --json"))), &sent)); sent.Bytes > test.left {
			u.Errorf("killed at %+v: the next push sent %d bytes, want at most %d", test.at, sent.Bytes, test.left)
		}
		u.says(0, "no damage", cairn("remote check URL --read-data"))
		other := g.user("")
		other.want("", cairn("pull URL/main w && ")+cairn("cat w noise | cmp - '"+u.dir+"/noise'"))
	}
}

func aKilledPullResumes(g *gate) {
	// By its 11th pack, a pull has finished with a batch of 32 MiB, of which up to 24 may still be in memory.
	const size, kept = 52 << 20, 6 << 20
	a, b := g.user("resumed"), g.gatedUser("resumed")
	a.writeNoise("noise", size)
	a.output("cairn create w && cairn import w noise /noise && cairn push w $R/main")
	g.kill(b, point{method: "GET", key: "packs", answered: 10, large: true}, "pull", g.at("resumed/main"), "w")
	b.want("", "cairn list --json")
	b.output("cairn gc")
	g.Reset()
	b.output("cairn pull $R/main w")
	if fetched := g.Reset().Down; fetched > size-kept {
		b.Errorf("the second pull fetched %d bytes of %d", fetched, size)
	}
	check(g.SetOffline(true))
	b.want("", "cairn cat w noise | cmp - '"+a.dir+"/noise'")
}

func whatIsCachedReadsOffline(g *gate) {
	a, b := g.user("offline"), g.user("offline")
	a.writeNoise("read", 1<<20)
	a.writeNoise("unread", 8<<20)
	a.output("cairn create w && cairn import w read /read && cairn import w unread /unread && cairn push w $R/main")
	compare := func(name string) string { return fmt.Sprintf("cairn cat w %s | cmp - '%s/%[1]s'", name, a.dir) }
	b.want("", "cairn pull $R/main w --lazy && "+compare("read"))
	check(g.SetOffline(true))
	b.want("", "echo mine | cairn write w new")
	for range 2 { // the second time with a new store process
		b.want("", compare("read"))
		b.want("mine\n", "cairn cat w new")
		b.says(2, "it is not cached, and the remote that it was pulled from is unavailable", "cairn cat w unread >/dev/null")
		b.want("", "cairn stop")
	}
	check(g.SetOffline(false))
	b.want("", compare("unread"))
}

// objects returns the keys and the bytes of all below a prefix.
func (g *gate) objects(prefix string) (all []byte) {
	for o := range g.Client.ListObjects(g.t.Context(), g.Bucket, minio.ListObjectsOptions{Prefix: prefix + "/", Recursive: true}) {
		check(o.Err)
		body := must(g.Client.GetObject(g.t.Context(), g.Bucket, o.Key, minio.GetObjectOptions{}))
		all = append(append(all, o.Key...), must(io.ReadAll(body))...)
		check(body.Close())
	}
	return all
}

func aServerWithoutConditionsIsRefused(g *gate) {
	u := g.user("careless")
	u.output("cairn create w && cairn push w $R/main && echo new | cairn write w f")
	before := g.objects("careless")
	g.SetFaults(remotetest.Faults{DropConditions: 1})
	for _, verb := range []string{"push w $R/main", "push w $R/other", "push w $R-new/main", "remote rm $R/main"} {
		u.says(2, "ignores conditional writes", "cairn "+verb)
	}
	if !bytes.Equal(g.objects("careless"), before) {
		u.Error("the remote has changed")
	}
}

func aKeyHidesEverything(g *gate) {
	a, b := g.user("sealed"), g.user("sealed")
	g.SetFaults(rough)
	noise := a.writeNoise("noise", 100<<10)
	// Names are noise too, so that compression hides none of them.
	name, file, label := "q7zk2vxw9", "Jx8Qm3ZkW", "b4yh6tgd1"
	a.output(fmt.Sprintf(`cairn remote key key && cairn create w && cairn import w noise /%s && cairn snapshot w %s &&
		cairn push w $R/%s --key-file key && cairn push w $R-not/%[3]s`, file, label, name))
	sealed, plain := g.objects("sealed"), g.objects("sealed-not")
	for _, secret := range []string{name, file, label, string(noise[:16]), string(noise[len(noise)-16:])} {
		if with, without := bytes.Contains(sealed, []byte(secret)), bytes.Contains(plain, []byte(secret)); with || !without {
			a.Errorf("%q is in the bucket with a key: %v, and without one: %v", secret, with, without)
		}
	}
	b.says(2, "the key is wrong or missing", "cairn pull $R/"+name+" w")
	b.says(2, "the key is wrong or missing", "cairn remote key other && cairn pull $R/"+name+" w --key-file other")
	b.want("", fmt.Sprintf("cairn pull $R/%s w --lazy --key-file '%s/key' && cairn stop && cairn cat w@%s %s | cmp - '%[2]s/noise'", name, a.dir, label, file))
}
