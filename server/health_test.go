package server

import (
	"testing"

	health "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/heddle-sm/heddle/fabric"
)

func TestALoadBalancerFindsTheMaster(t *testing.T) {
	r := start(t, line(1))
	client, master := health.NewHealthClient(r.conn), &health.HealthCheckRequest{Service: "heddle.master"}
	watch := must(client.Watch(t.Context(), master))
	must(watch.Recv())
	for _, c := range []struct {
		role  fabric.Role
		probe int
		want  health.HealthCheckResponse_ServingStatus
	}{
		{fabric.Standby, 503, health.HealthCheckResponse_NOT_SERVING},
		{fabric.Master, 200, health.HealthCheckResponse_SERVING},
		{fabric.Observer, 503, health.HealthCheckResponse_NOT_SERVING},
	} {
		r.role.Store(&c.role)
		if code, _ := r.call("GET /masterz", "Host", "192.0.2.1:7420"); code != c.probe {
			t.Errorf("%v: the probe got %d", c.role, code)
		}
		r.expect("GET /readyz", 200)
		checked, err := client.Check(t.Context(), master)
		if checked.GetStatus() != c.want {
			t.Fatalf("%v: %v, %v", c.role, checked, err)
		}
		if watched := must(watch.Recv()); watched.GetStatus() != c.want {
			t.Errorf("%v: a watcher was told %v", c.role, watched)
		}
		if process := must(client.Check(t.Context(), &health.HealthCheckRequest{})); process.GetStatus() != health.HealthCheckResponse_SERVING {
			t.Errorf("%v: the process is %v", c.role, process)
		}
	}
}
