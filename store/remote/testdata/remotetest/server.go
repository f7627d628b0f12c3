// Package remotetest runs a real S3 server on loopback, and a proxy that counts and spoils requests to it.
// A test begins with [New], and any other program with [Start]. It is in testdata because it is cairn's own, and no part of its API.
package remotetest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const region, accessKey = "us-east-1", "tester"

func getenv(name string) string { return os.Getenv(name) } //nolint:forbidigo // only tests and benchmarks get here

// Server is a SeaweedFS server with an empty bucket.
type Server struct {
	Endpoint string // a URL
	Bucket   string
	Client   *minio.Client // for looking at the bucket, or changing it, behind the back of what is tested

	secretKey string
	stop      func()
}

// URL names a prefix of the bucket.
func (s *Server) URL(prefix string) string {
	return "s3://" + s.Bucket + "/" + prefix + "?endpoint=" + s.Endpoint
}

// Environ returns the variables, as NAME=VALUE, that lead a client to the server and to nothing else.
func (s *Server) Environ() []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + s.secretKey,
		"AWS_ENDPOINT_URL=" + s.Endpoint, "AWS_REGION=" + region, "AWS_EC2_METADATA_DISABLED=true",
	}
}

// Getenv looks a name up in [Server.Environ].
func (s *Server) Getenv(name string) string {
	for _, variable := range s.Environ() {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// Close ends the server and removes its files.
func (s *Server) Close() { s.stop() }

// New runs a server until the test ends. The test skips unless $CAIRN_INTEGRATION is set.
// If SeaweedFS is not installed it skips too, or fails when $CI is set.
func New(t testing.TB) *Server {
	t.Helper()
	if getenv("CAIRN_INTEGRATION") == "" {
		t.Skip("starts a server: set CAIRN_INTEGRATION=1, or run make integration")
	}
	s, err := Start(t.Context())
	if errors.Is(err, exec.ErrNotFound) && getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// Start runs $CAIRN_WEED, or weed from PATH, and waits up to two minutes until it takes writes.
// Without the program, the error is [exec.ErrNotFound].
func Start(ctx context.Context) (s *Server, err error) {
	weed, err := exec.LookPath(cmp.Or(getenv("CAIRN_WEED"), "weed"))
	if err == nil {
		weed, err = filepath.Abs(weed)
	}
	if err != nil {
		return nil, fmt.Errorf("SeaweedFS: %w: put weed on PATH or in $CAIRN_WEED, or run make integration", exec.ErrNotFound)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for range 3 { // another process may take one of its ports first
		if s, err = start(ctx, weed); err == nil || ctx.Err() != nil {
			break
		}
	}
	return s, err
}

func start(ctx context.Context, weed string) (_ *Server, err error) {
	ports, err := freePorts(8)
	if err != nil {
		return nil, err
	}
	host, transport := fmt.Sprintf("127.0.0.1:%d", ports[0]), &http.Transport{MaxIdleConnsPerHost: 16}
	s := &Server{Endpoint: "http://" + host, Bucket: "bucket", secretKey: rand.Text()}
	s.Client, err = minio.New(host, &minio.Options{Creds: credentials.NewStaticV4(accessKey, s.secretKey, ""), Region: region, Transport: transport, MaxRetries: 1})
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "cairn-seaweedfs-")
	if err != nil {
		return nil, err
	}
	life, kill := context.WithCancel(context.Background()) // it takes 22 seconds to obey SIGTERM
	cmd := exec.CommandContext(life, weed, "-logtostderr", "server", "-dir="+dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=0", "-s3", "-s3.port.iceberg=0", "-s3.config=s3.json",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock")
	litter := []string{dir}
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
		litter = append(litter, fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, ports[2*i+1])) // no flag moves it
	}
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	endWithParent(cmd)
	running, exited := context.WithCancelCause(context.Background())
	go func() { exited(s.run(cmd)) }()
	s.stop = func() {
		transport.CloseIdleConnections()
		kill()
		<-running.Done()
		for _, path := range litter {
			_ = os.RemoveAll(path)
		}
	}
	for running.Err() == nil && ctx.Err() == nil {
		if err = s.ready(ctx); err == nil {
			return s, nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	defer s.stop()
	log, _ := os.ReadFile(filepath.Join(dir, "log"))
	return nil, fmt.Errorf("SeaweedFS did not start: %w\n%s", cmp.Or(context.Cause(running), err, ctx.Err()), log[max(0, len(log)-4096):])
}

func (s *Server) run(cmd *exec.Cmd) error {
	err := os.WriteFile(filepath.Join(cmd.Dir, "s3.json"), fmt.Appendf(nil, `{"identities": [{"name": "tester",
		"credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "Write", "List"]}]}`, accessKey, s.secretKey), 0o600)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(cmd.Dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	return cmd.Run()
}

func (s *Server) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	_ = s.Client.MakeBucket(ctx, s.Bucket, minio.MakeBucketOptions{}) // an earlier try may have made it
	// Version 4.18 takes one write, and then holds up the rest until it is 15 seconds old.
	for range 2 {
		if _, err := s.Client.PutObject(ctx, s.Bucket, "ready", strings.NewReader("?"), 1, minio.PutObjectOptions{}); err != nil {
			return err
		}
	}
	return s.Client.RemoveObject(ctx, s.Bucket, "ready", minio.RemoveObjectOptions{})
}

// freePorts returns different ports that were free just now.
func freePorts(n int) (ports []int, err error) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		ports = append(ports, l.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
