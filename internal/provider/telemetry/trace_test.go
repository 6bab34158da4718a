package telemetry

import "testing"

func TestOTLPProtocol(t *testing.T) {
	const endpoint, exporter, protocol = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_TRACES_EXPORTER", "OTEL_EXPORTER_OTLP_PROTOCOL"
	type env = map[string]string
	cases := map[string]struct {
		env     env
		want    string
		wantErr bool
	}{
		"Unset":       {},
		"Endpoint":    {env: env{endpoint: "http://collector"}, want: protocolHTTP},
		"Exporter":    {env: env{exporter: "OTLP ", protocol: "GRPC"}, want: protocolGRPC},
		"TracesWin":   {env: env{exporter: "otlp", protocol: "grpc", "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL": protocolHTTP}, want: protocolHTTP},
		"None":        {env: env{endpoint: "http://collector", exporter: "none"}},
		"Disabled":    {env: env{endpoint: "http://collector", "OTEL_SDK_DISABLED": "True"}},
		"JSON":        {env: env{exporter: "otlp", protocol: "http/json"}, wantErr: true},
		"OtherSystem": {env: env{exporter: "zipkin"}, wantErr: true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := otlpProtocol(func(name string) string { return tc.env[name] })
			if got != tc.want || (err != nil) != tc.wantErr {
				t.Errorf("want %q, an error %t; got %q, %v", tc.want, tc.wantErr, got, err)
			}
		})
	}
}
