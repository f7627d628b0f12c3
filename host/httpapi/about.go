package httpapi

import (
	"encoding/json"
	"net/http"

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
