package httpapi

import (
	"cmp"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/cairn/cairn/host"
)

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
