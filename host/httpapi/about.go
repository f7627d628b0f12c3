package httpapi

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cairn/cairn/host"
)

type health struct {
	Status string `json:"status"`
}

func (s *Server) addAbout() {
	addJSON(s, operation{id: "health", route: "GET /healthz", summary: "200 while the store takes writes, and otherwise 503"},
		func(*request, *struct{}) (health, error) {
			if s.host.Err() != nil {
				return health{}, problem(http.StatusServiceUnavailable, "the store takes no more writes until it is opened again")
			}
			return health{"ok"}, nil
		})
	addRaw(s, operation{id: "metrics", route: "GET /metrics", right: host.RightMetrics, gives: "text/plain", summary: "Metrics for Prometheus"},
		func(r *request, _ *struct{}) error {
			promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}).ServeHTTP(r.w, r.Request)
			return nil
		})
	var document []byte
	addRaw(s, operation{id: "openapi", route: "GET /openapi.json", gives: "application/json", summary: "This document"},
		func(r *request, _ *struct{}) error {
			r.w.Header().Set("Content-Type", "application/json")
			_, err := r.w.Write(document)
			return err
		})
	document, _ = json.Marshal(s.api.OpenAPI()) // it is plain data
	s.mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) {
		requestOf(r.Context()).fail(problem(http.StatusNotFound, "there is no %.10s %.200q; /openapi.json has the routes", r.Method, r.URL.Path))
	})
}

// metrics name no workspace and no token, so their number is fixed.
type metrics struct {
	registry        *prometheus.Registry
	requests, calls *prometheus.CounterVec
	seconds         *prometheus.HistogramVec
	inFlight        prometheus.Gauge
}

func newMetrics(h *host.Host) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "cairn_http_requests_total", Help: "Requests answered."}, []string{"operation", "code"}),
		calls:    prometheus.NewCounterVec(prometheus.CounterOpts{Name: "cairn_tool_calls_total", Help: "Tool calls, over MCP too."}, []string{"tool", "outcome"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "cairn_http_request_duration_seconds", Help: "Time to answer.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 11),
		}, []string{"operation"}),
		inFlight: prometheus.NewGauge(prometheus.GaugeOpts{Name: "cairn_http_requests_in_flight", Help: "Requests in progress, streams too."}),
	}
	workspaces := prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "cairn_workspaces", Help: "Workspaces in the store."}, func() float64 {
		names, _ := h.List() // health tells of a store that has failed
		return float64(len(names))
	})
	m.registry.MustRegister(m.requests, m.calls, m.seconds, m.inFlight, workspaces,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) begin() (end func(operation string, status int)) {
	start := time.Now()
	m.inFlight.Inc()
	return func(operation string, status int) {
		m.inFlight.Dec()
		m.requests.WithLabelValues(operation, strconv.Itoa(status)).Inc()
		m.seconds.WithLabelValues(operation).Observe(time.Since(start).Seconds())
	}
}

func (m *metrics) called(tool string, err error) {
	outcome := "ok"
	if err != nil {
		outcome = "error"
	}
	m.calls.WithLabelValues(cmp.Or(knownTool(tool), "unknown"), outcome).Inc()
}
